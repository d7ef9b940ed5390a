"""Training a method or a user's network, and writing its weights and its loss plot."""

import os
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch

from .. import __version__
from ..datasets import Source
from ..methods import ENHANCERS
from ..support.errors import UserError, unknown_name
from ..support.outputs import open_folder
from ..support.plots import to_png
from ..support.tensors import pick_device, seeded
from ..synth import PatchSet
from ..training import weights
from ..training.data import TrainingData
from ..training.loop import PRESETS, History, fit, is_leader
from . import supervised


def train(
    method: str | torch.nn.Module,
    data: Source | PatchSet | None = None,
    *,
    preset: str = "shipped",
    out: str | os.PathLike[str] | None = None,
    steps: int | None = None,
    bits: int | None = None,
    seed: int = 0,
    device: str | torch.device = "auto",
    force: bool = False,
    **options: Any,
) -> Path:
    """Train an enhancer, and return the path of its weights, which record the images that they have seen.

    Args:
        method: The name of a trainable method, or a module from N×3×H×W dark images on 0..1 to bright ones. A module
            is trained in place, with an L1 loss, and is left on `device`.
        data: A dataset's name, a folder, a Dataset or a patch set. A name or folder gives its training split.
        preset: "quick", "shipped" or "paper".
        out: The folder for the weights, `loss.png` and the checkpoint; by default `runs/METHOD-PRESET`. The same run
            of a named method is resumed there.
        steps: Scale the preset to about this many steps.
        bits: The depth of samples that lie unscaled in 16-bit files: see `read_image`.
        seed: The same seed gives the same weights.
        device: "auto", "cpu", "cuda" or "cuda:N".
        force: Start afresh, replacing whatever is in the way.
        options: For a module: `crop` (128), `batch` (8) and `lr` (2e-4).
    """
    identity: dict[str, Any] = {"preset": preset}
    if isinstance(method, torch.nn.Module):
        name, plan = type(method).__name__, partial(supervised.plan, method)
        identity |= {"network": None, **options}  # what a user's code depends on is unknown
    elif method in (trainable := [name for name, one in ENHANCERS.items() if one.recipe or one.network]):
        entry = ENHANCERS[method]
        name, plan = entry.family, resolve_name(entry.recipe) if entry.recipe else partial(_plan_plainly, entry.network)
    else:
        raise unknown_name("trainable method", str(method), trainable)
    if preset not in PRESETS:
        raise unknown_name("preset", preset, PRESETS)
    if steps is not None and steps < 1:
        raise UserError(f"`steps` is {steps}: it must be at least 1")
    place, sources = pick_device(device), TrainingData(data, bits)
    folder = Path(out or f"runs/{name}-{preset}")
    checkpoint, path, plot = folder / "checkpoint.pt", folder / f"{name}.safetensors", folder / "loss.png"
    with open_folder(folder, "train", [path, plot], force=force) if is_leader() else nullcontext() as output:
        if output:
            if path.exists() and not checkpoint.exists() and not force:
                raise output.refusal(path, "may be another run's")
            output.claim(path)
            output.claim(plot)
        with seeded(seed):
            network, phases = plan(preset, sources, **options)
        if steps:
            scale = steps / sum(phase.steps for phase in phases)
            phases = [replace(phase, steps=max(1, round(phase.steps * scale))) for phase in phases]
        setattr(network, weights.SEEN, frozenset({*getattr(network, weights.SEEN, ()), *sources.images}))
        identity |= {"method": name, "data": list(sources.read.values())}
        history = fit(
            network, phases, checkpoint=checkpoint, identity=identity, device=place, seed=seed, force=force, title=name
        )
        if output:
            record = {"preset": preset, "steps": sum(phase.steps for phase in phases), "data": ", ".join(sources.read)}
            record |= {"seed": seed, "version": __version__}
            output.write(path, weights.encode(network, method=name, training=record))
            output.write(plot, plot_losses(history))
    return path


def _plan_plainly(network: str, preset: str, data: TrainingData, **options: Any) -> Any:
    return supervised.plan(resolve_name(network)(), preset, data, **options)


def plot_losses(history: History) -> bytes:
    """A PNG with a panel for each objective."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5 * len(history), 3.4), layout="constrained")
    for axes, (name, points) in zip(figure.subplots(1, len(history), squeeze=False)[0], history.items(), strict=True):
        means = np.array([part.mean(0) for part in np.array_split(np.array(points), min(len(points), 100))])
        axes.plot(*means.T, marker=".", markersize=3)
        wide = 0 < 10 * means[:, 1].min() < means[:, 1].max()
        axes.set(title=f"{name} loss", xlabel="step", yscale="log" if wide else "linear")
        axes.grid(alpha=0.3)
    return to_png(figure, 110)
