"""Training a method or a user's network, and writing its weights and its loss plot."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
from torch import nn

from .. import __version__
from ..methods import ENHANCERS, Method, get_enhancer, importable
from ..methods.loading import build_network
from ..support.devices import announce_device, pick_device
from ..support.errors import UserError, check_names, unknown_name
from ..support.fingerprints import digest
from ..support.outputs import open_folder
from ..support.progress import note
from ..support.tensors import repeatable, seeded
from ..synth.profiles import load_camera
from ..training import weights
from ..training.data import Data, TrainingData, list_sources
from ..training.loop import fit
from ..training.phases import PRESETS, Phase
from ..training.ranks import is_leader
from . import outcome, supervised

Plan = Callable[..., tuple[nn.Module, list[Phase]]]  # of a preset, the data and any options

OPTIONS = ("crop", "batch", "lr", "loss", "camera")


def train(
    method: str | nn.Module | Callable[[], nn.Module],
    data: Data = None,
    *,
    preset: str = "shipped",
    out: str | os.PathLike[str] | None = None,
    steps: int | None = None,
    whole: bool = False,
    bits: int | None = None,
    seed: int = 0,
    device: str | torch.device = "auto",
    deterministic: bool = False,
    force: bool = False,
    **options: Any,
) -> Path:
    """Train an enhancer, as `toolkit train` does.

    It is checked on held-out data as it goes, and the weights with the lowest loss there are kept. They record the
    images that they have seen, so that `benchmark` never scores them on those. The same call resumes a stopped run.

    Args:
        method: A trainable method's name; or a torch module from N×3×H×W dark images on 0..1 to bright ones, which is
            trained in place and left on `device`; or its class, or "module:Class". "module:Class@FILE" fine-tunes.
        data: A dataset's name, a folder, a `Dataset` or a patch set, or a list of them. Test splits are never read.
            By default it is the method's usual set, or "sample" if that is absent.
        preset: "quick" (to try it), "shipped" (as the package's weights were made) or "paper" (meant for a GPU).
        out: The folder for the weights, `loss.png` and the checkpoint. By default `runs/METHOD-PRESET`.
        steps: Scale the preset to about this many steps.
        whole: Train on the validation data too, as papers do, and keep the last weights.
        bits: The depth of samples that lie unscaled in 16-bit files: see `read_image`.
        seed: The same seed gives the same weights; on a GPU, if it is `deterministic`.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        deterministic: Use only the GPU kernels that repeat exactly, which are slower.
        force: Start afresh, replacing whatever is in the way.
        **options: `batch`, the samples in a step on each device. For a module or a supervised baseline also:

            - `crop`: the side of the crops, 128 pixels by default.
            - `lr`: Adam's highest learning rate, 2e-4 by default.
            - `loss`: "l1" (the default), "charbonnier", "mse", "ssim", a sum such as "l1+0.2*ssim", or a function of
              the output and the reference.
            - `camera`: what darkens clean photos, "generic" by default.

    Returns:
        The path of the weights, a `.safetensors` file.

    Raises:
        UserError: The method cannot be trained on this data, `out` holds another run, or the loss stops being finite.

    Examples:
        >>> import lowlight
        >>> import torch
        >>> network = torch.nn.Conv2d(3, 3, 3, padding=1)
        >>> lowlight.train(network, "sample", steps=10, crop=32, out="run").name
        'Conv2d.safetensors'
    """
    _check(preset, steps, options)
    entry, place = _trainable(method), pick_device(device)
    name = entry.name.replace(":", "-") if entry.family else entry.name.rpartition(":")[2]
    sources = TrainingData(list_sources(data), bits, "development" if whole else "train")
    folder = Path(out or f"runs/{name}-{preset}")
    checkpoint, path, plot = folder / "checkpoint.pt", folder / f"{name}.safetensors", folder / "loss.png"
    with (
        open_folder(folder, "train", [path, plot], force=force) if is_leader() else nullcontext() as output,
        importable(entry.home),
    ):
        if output:
            if path.exists() and not checkpoint.exists() and not force:
                raise output.refusal(path, "may be another run's")
            output.claim(path)
            output.claim(plot)
        with seeded(seed):
            network, phases = _plan(entry, preset, sources, options)
        if steps:
            scale = steps / sum(phase.steps for phase in phases)
            phases = [replace(phase, steps=max(1, round(phase.steps * scale))) for phase in phases]
        setattr(network, weights.SEEN, frozenset({*getattr(network, weights.SEEN, ()), *sources.images}))
        identity = {"preset": preset, "method": name, **_plain_options(options), "data": list(sources.read.values())}
        own_code = not entry.family or entry.own_weights or "loss" in options
        foreign = _describe_start(network, options.get("loss")) if own_code else ""
        if output:
            announce_device(device)
        with repeatable() if deterministic else nullcontext():
            state = fit(
                network, phases, checkpoint=checkpoint, identity=identity, device=place, seed=seed, force=force,
                title=name, foreign=foreign,
            )  # fmt: skip
        if output:
            record = {"preset": preset, "steps": state.step, "data": ", ".join(sources.read), "validation": state.kept}
            record |= {"seed": seed, "version": __version__, "options": _plain_options(options)}
            output.write(path, weights.encode(network, method=entry.family or name, training=record))
            output.write(plot, outcome.plot_losses(state))
            for line in outcome.describe_validation(state):
                note(line)
    return path


def _check(preset: str, steps: int | None, options: Mapping[str, Any]) -> None:
    check_names("preset", [preset], PRESETS)
    check_names("option", options, OPTIONS)
    for name, value in {"steps": steps, **options}.items():
        if name in ("steps", "crop", "batch", "lr") and value is not None and not 0 < value < float("inf"):
            raise UserError(f"`{name}` is {value}: it must be above 0")


def _trainable(method: str | nn.Module | Callable[[], nn.Module]) -> Method:
    names = [name for name, one in ENHANCERS.items() if one.recipe or one.network]
    if isinstance(method, str):
        name = method.partition("@")[0]
        if name not in names and (name in ENHANCERS or ":" not in name):
            raise unknown_name("trainable method", name, [*names, "your own module:Class"])
    entry = get_enhancer(method)
    if entry.recipe and entry.own_weights:
        raise UserError(f"{entry.name} has a recipe of its own, which takes no weights: leave {entry.own_weights} out")
    return entry


def _plan(entry: Method, preset: str, data: TrainingData, options: dict[str, Any]) -> tuple[nn.Module, list[Phase]]:
    """The network and its phases, each with the batches that the same plan makes of the held-out data."""
    plan: Plan = resolve_name(entry.recipe) if entry.recipe else partial(supervised.plan, build_network(entry))
    taken = inspect.signature(plan).parameters
    own = {name: value for name, value in options.items() if name in taken}
    if unused := options.keys() - own.keys() - {"batch"}:
        raise UserError(f"{entry.name} has a recipe of its own, which takes no `{min(unused)}`: leave that out")
    network, phases = plan(preset, data, **own)
    phases = [replace(phase, batch_size=options.get("batch", phase.batch_size)) for phase in phases]
    if data.split == "development":
        return network, phases
    try:
        others: Sequence[Phase] = plan(preset, data.held_out(), **own)[1]
    except UserError as error:
        if is_leader():
            note(f"Training without validation, since {error}.")
        return network, phases
    return network, [replace(phase, held_out=other.draw) for phase, other in zip(phases, others, strict=True)]


def _plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options as plain values that tell one run from another."""
    converters: dict[str, Callable] = {"loss": supervised.name_loss, "camera": lambda one: digest(load_camera(one))}
    return {name: converters.get(name, float)(value) for name, value in options.items() if value is not None}


def _describe_start(network: nn.Module, loss: Any) -> str:
    """A digest of a network's first weights, its layers, and as much of its own and its loss's source as is found."""
    sources = [repr(network), weights.content_digest(network)]
    classes = dict.fromkeys(type(part) for part in network.modules() if not type(part).__module__.startswith("torch."))
    for code in [*classes, loss, type(loss)]:
        with suppress(OSError, TypeError):  # it has no file, as in a notebook
            sources.append(inspect.getsource(code))
    return str(digest(sources))
