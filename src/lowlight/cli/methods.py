"""`toolkit methods`."""

from .app import app


@app.command(epilog="Example: toolkit methods")
def methods() -> None:
    """List every enhancer and noise estimator, with its paper, its licence, its training and whether it is ready."""
    import pandas as pd

    from ..bench.tables import Table, to_text
    from ..methods import ESTIMATORS, enhancers

    enhancing = []
    for m in enhancers().values():
        trained = f"{'supervised' if m.supervised else 'unsupervised'}, on {', '.join(m.trained_on)}"
        enhancing.append((m.name, m.paper, m.licence, m.readiness(), trained if m.trained_on else "", m.note))
    estimating = [(m.name, m.paper, m.note) for m in ESTIMATORS.values()]
    licences = "Our code is under the MIT licence. A method that runs its authors' checkpoint shows that file's."
    columns = ["method", "paper", "licence", "ready", "trained", "note"]
    print(to_text(Table("Enhancers", pd.DataFrame(enhancing, columns=columns), notes=[licences])))
    estimators = pd.DataFrame(estimating, columns=["method", "paper", "note"])
    print(to_text(Table("Noise estimators (MIT licence, always ready)", estimators)), end="")
