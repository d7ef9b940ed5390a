"""`toolkit methods`."""

from .app import app


@app.command(epilog="Example: toolkit methods")
def methods() -> None:
    """List every enhancer and noise estimator, with its paper, its licence and whether it is ready."""
    import pandas as pd

    from ..bench.tables import Table, to_text
    from ..methods import ESTIMATORS, enhancers

    enhancing = [(m.name, m.paper, m.licence, m.readiness(), m.note) for m in enhancers().values()]
    estimating = [(m.name, m.paper, m.note) for m in ESTIMATORS.values()]
    licences = "Our code is under the MIT licence. A method that runs its authors' checkpoint shows that file's."
    columns = ["method", "paper", "licence", "ready", "note"]
    print(to_text(Table("Enhancers", pd.DataFrame(enhancing, columns=columns), notes=[licences])))
    estimators = pd.DataFrame(estimating, columns=["method", "paper", "note"])
    print(to_text(Table("Noise estimators (MIT licence, always ready)", estimators)), end="")
