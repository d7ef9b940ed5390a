"""Training one of our enhancers by name, and writing its weights and its loss plot."""

import io
import os
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import torch

from .. import __version__
from ..support.errors import UserError, unknown_name
from ..support.files import write_bytes
from ..support.tensors import pick_device
from . import weights
from .sources import Sources
from .training import History, fit, is_leader, seeded

PRESETS = ("quick", "shipped", "paper")

# Each names a function from a preset and the `Sources` to a network and the phases that train it.
TRAINABLE = {name: f"{__package__}.{name}.recipe:plan" for name in ("dawn", "nai2", "progretinex")}


def train(
    method: str,
    data: str | os.PathLike[str] | None = None,
    *,
    preset: str = "shipped",
    out: str | os.PathLike[str] | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str | torch.device = "auto",
    force: bool = False,
) -> Path:
    """Train into the folder `out`, resuming the same run if it is there, and return the weights' path."""
    if method not in TRAINABLE:
        raise unknown_name("trainable method", method, TRAINABLE)
    if preset not in PRESETS:
        raise unknown_name("preset", preset, PRESETS)
    place = pick_device(device)
    folder = Path(out or f"runs/{method}-{preset}")
    checkpoint, path = folder / "checkpoint.pt", folder / f"{method}.safetensors"
    if path.exists() and not checkpoint.exists() and not force:
        raise UserError(f"{path} exists: choose another --out, or add --force to replace it")
    sources = Sources(data)
    with seeded(seed):
        network, phases = resolve_name(TRAINABLE[method])(preset, sources)
    if steps:
        scale = steps / sum(phase.steps for phase in phases)
        phases = [replace(phase, steps=max(1, round(phase.steps * scale))) for phase in phases]
    identity = {"method": method, "preset": preset, "data": sources.digest(), "version": __version__}
    history = fit(
        network, phases, checkpoint=checkpoint, identity=identity, device=place, seed=seed, force=force, title=method
    )
    if is_leader():
        total = sum(phase.steps for phase in phases)
        record = {"preset": preset, "steps": total, "data": sources.describe(), "seed": seed, "version": __version__}
        weights.save(path, network, method=method, training=record)
        write_bytes(folder / "loss.png", plot_losses(history))
    return path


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
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=110)
    return png.getvalue()
