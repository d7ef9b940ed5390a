"""What a finished training tells its user: the loss plot and the held-out figures."""

import numpy as np

from ..support.plots import to_png
from ..training.checkpoints import State

MOST_POINTS = 100
LOG_SCALE_RATIO = 10  # a loss that spans more than this factor is drawn on a logarithmic axis


def plot_losses(state: State) -> bytes:
    """A PNG with a panel for each objective."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5 * len(state.history), 3.4), layout="constrained")
    panels = figure.subplots(1, len(state.history), squeeze=False)[0]
    for axes, (name, points) in zip(panels, state.history.items(), strict=True):
        means = np.array([part.mean(0) for part in np.array_split(np.array(points), min(len(points), MOST_POINTS))])
        axes.plot(*means.T, marker=".", markersize=3, label="training")
        if kept := state.kept.get(name):
            axes.plot(*np.array(state.validation[name]).T, marker=".", label="validation")
            axes.plot(kept["step"], kept["loss"], "ko", fillstyle="none", markersize=9, label="kept")
            axes.legend(frameon=False)
        wide = 0 < LOG_SCALE_RATIO * means[:, 1].min() < means[:, 1].max()
        axes.set(title=f"{name} loss", xlabel="step", yscale="log" if wide else "linear")
        axes.grid(alpha=0.3)
    return to_png(figure, 110)


def describe_validation(state: State) -> list[str]:
    """A line for each objective, on the weights that were kept."""
    lines = []
    for name, kept in state.kept.items():
        figures = ", ".join(
            f"{f'{name} loss' if key == 'loss' else key} {value:.4g}"
            for key, value in kept.items()
            if key not in ("step", "samples")
        )
        lines.append(f"Kept step {kept['step']:,}. On {kept['samples']:,.0f} held-out samples: {figures}.")
    return lines
