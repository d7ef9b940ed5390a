"""What a finished training tells its user: the loss plot, the held-out figures, and how to benchmark it."""

import shlex
from pathlib import Path

import numpy as np

from ..datasets import Dataset, load_dataset
from ..methods import Method
from ..support.errors import UserError
from ..support.plots import to_png
from ..training.checkpoints import State
from ..training.data import TrainingData

MOST_POINTS = 100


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
        wide = 0 < 10 * means[:, 1].min() < means[:, 1].max()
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


def next_steps(method: Method, weights: Path, data: TrainingData) -> list[str]:
    """The commands that score these weights on data that they have not seen."""
    if not (method.family or method.home):
        return ['To benchmark it: lowlight.benchmark(DATASETS, {"ours": network, "dawn": "dawn"})']
    tests = [str(one.sources[0]) for one in data.each() if one.sources and _has_test_split(one)]
    dataset = ["--dataset", ",".join(tests)] if tests else []
    commands = [["llie", *dataset, "--methods", f"ours={method.name}@{weights},dawn"]]
    if method.family == "progretinex":
        commands.append(["noise-est", *dataset, "--methods", f"ours=nmnet@{weights},adaptive"])
    return [f"To benchmark it: {shlex.join(['toolkit', 'bench', *command])}" for command in commands]


def _has_test_split(data: TrainingData) -> bool:
    """Whether this one source has test pairs that are not its training or validation pairs."""
    (source,) = data.sources
    if isinstance(source, Dataset):
        return False
    try:
        return data.is_patch_set or (
            (test := load_dataset(source)).paired and not set(test.files) & set(load_dataset(source, "train").files)
        )
    except UserError:
        return False
