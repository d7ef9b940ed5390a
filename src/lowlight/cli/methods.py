"""`toolkit methods`."""

from importlib.util import find_spec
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

    enhancing = [(m.name, m.paper, m.licence, _ready(m), _training(m), m.note) for m in enhancers().values()]
    estimating = [(m.name, m.paper, m.note) for m in ESTIMATORS.values()]
    licences = "Our code is under the MIT licence. A method that runs its authors' checkpoint shows that file's."
    columns = ["method", "paper", "licence", "ready", "trained", "note"]
    supervision = "Supervised weights were trained against references, and unsupervised ones without."
    print(to_text(Table("Enhancers", pd.DataFrame(enhancing, columns=columns), notes=[licences, supervision])))
    estimators = pd.DataFrame(estimating, columns=["method", "paper", "note"])
    print(to_text(Table("Noise estimators (MIT licence, always ready)", estimators)), end="")


def _ready(method: "Method") -> str:
    if "from_spandrel" in str(method.target) and not find_spec("spandrel"):
        return "no: pip install 'lowlight-toolkit[models]'"
    return method.readiness()


def _training(method: "Method") -> str:
    if not method.trained_on:
        return ""
    return f"{'supervised' if method.supervised else 'unsupervised'}, on {', '.join(method.trained_on)}"
