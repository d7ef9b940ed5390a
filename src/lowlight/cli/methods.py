"""`toolkit methods`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from .app import app

if TYPE_CHECKING:
    from ..methods import Method


@app.command(epilog="Example: toolkit methods")
def methods() -> None:
    """List every enhancer and noise estimator, with its paper, its licence, its training and whether it is ready."""
    import pandas as pd

    from ..bench.tables import Table, to_text
    from ..methods import ESTIMATORS, enhancers

    enhancing = pd.DataFrame(
        [(method.name, method.paper, method.licence, method.readiness()) for method in enhancers().values()],
        columns=["method", "paper", "licence", "ready"],
    )
    licences = "Our code is under the MIT licence. A method that runs its authors' checkpoint shows that file's."
    print(to_text(Table("Enhancers", enhancing, notes=[licences, *_notes(enhancers().values())])))
    estimating = pd.DataFrame([(one.name, one.paper) for one in ESTIMATORS.values()], columns=["method", "paper"])
    title = "Noise estimators (MIT licence, always ready)"
    print(to_text(Table(title, estimating, notes=_notes(ESTIMATORS.values()))), end="")


def _notes(methods: Iterable["Method"]) -> list[str]:
    """They stand under the table, which they would make too wide for a terminal."""
    notes = []
    for method in methods:
        facts = [method.note] if method.note else []
        if method.trained_on:
            facts.append(f"{'supervised' if method.supervised else 'unsupervised'}, on {', '.join(method.trained_on)}")
        if facts:
            notes.append(f"- {method.name}: {'; '.join(facts)}.")
    return notes
