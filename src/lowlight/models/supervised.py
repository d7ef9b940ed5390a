"""How any network from dark images to bright ones is trained: against the reference, with Adam."""

import functools
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import torch
from torch import nn

from ..methods import importable
from ..ops.networks import call_padded
from ..support.errors import UserError, explain, unknown_name
from ..synth.profiles import CameraLike, load_camera
from ..training.batches import Batch, BatchSource, cropped, one_of, random_crops, synthetic_patches
from ..training.data import TrainingData
from ..training.phases import Objective, Phase, adam
from . import losses

STEPS = {"quick": 500, "shipped": 10_000, "paper": 100_000}

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # of the output and the reference

LOSSES: dict[str, Loss] = {
    "l1": nn.functional.l1_loss,
    "mse": nn.functional.mse_loss,
    "charbonnier": losses.charbonnier,
    "ssim": lambda output, target: 1 - losses.ssim(output, target),
}


def plan(
    network: nn.Module,
    preset: str,
    data: TrainingData,
    *,
    crop: int = 128,
    batch: int = 8,
    lr: float = 2e-4,
    loss: str | Loss = "l1",
    camera: CameraLike | None = None,
) -> tuple[nn.Module, list[Phase]]:
    """On patch sets, pairs, and clean photos that `camera` darkens. Each batch is of one source, drawn evenly."""
    if not any(parameter.requires_grad for parameter in network.parameters()):
        raise UserError(f"{type(network).__name__} has no parameters to train: give a network that has")
    if camera is not None and all(one.is_patch_set or one.is_paired() for one in data.each()):
        raise UserError("`camera` darkens clean photos, and `data` has none: add a folder of them, or leave it out")
    compare, sources = find_loss(loss), [_source(one, crop, camera or "generic") for one in data.each()]

    @functools.cache
    def placed(device: torch.device) -> Loss:
        return compare.to(device) if isinstance(compare, nn.Module) else compare

    def measure(output: torch.Tensor, batch: Batch) -> torch.Tensor:
        with torch.autocast(output.device.type, enabled=False):
            return placed(output.device)(output.float(), batch["clean"].contiguous()).mean()

    def objective(batch: Batch) -> torch.Tensor:
        return measure(call_padded(network, batch["low"]), batch)

    def figures(batch: Batch) -> dict[str, torch.Tensor]:
        output = call_padded(network, batch["low"])
        return {name_loss(loss): measure(output, batch)} | _fidelity(output, batch)

    objectives = [Objective(name_loss(loss), network, objective, adam(lr))]
    return network, [Phase(STEPS[preset], batch, one_of(*sources), objectives, channels_last=False, figures=figures)]


def with_objective(phase: Phase, network: nn.Module, objective: Objective, steps: int) -> Phase:
    """A phase of `plan` under a method's own loss. Its validation then reports that loss, PSNR and SSIM."""

    def figures(batch: Batch) -> dict[str, torch.Tensor]:
        return _fidelity(call_padded(network, batch["low"]), batch)

    return replace(phase, steps=steps, objectives=[objective], channels_last=True, figures=figures)


def _fidelity(output: torch.Tensor, batch: Batch) -> dict[str, torch.Tensor]:
    pair = output.clamp(0, 1), batch["clean"]
    return {"PSNR": losses.psnr(*pair), "SSIM": losses.ssim(*pair)}


def _source(data: TrainingData, crop: int, camera: CameraLike) -> BatchSource:
    if data.is_patch_set:
        return cropped(data.patches(), crop)
    paired = data.is_paired()
    images = data.pairs()[0] if paired else {"low": data.clean_photos()[0]}
    crop = min(crop, *(min(image.shape[:2]) for image in images["low"]))
    if paired:
        return random_crops(images, crop)
    return cropped(synthetic_patches(images["low"], load_camera(camera), crop + crop % 2), crop)


def name_loss(loss: str | Loss) -> str:
    return loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__)


def find_loss(loss: str | Loss) -> Loss:
    """A function as it is; or `module:function`; or a weighted sum of names, such as `l1+0.2*ssim`."""
    if not isinstance(loss, str):
        return loss
    if ":" in loss:
        try:
            with importable(Path.cwd()):
                found = resolve_name(loss)
            return found() if isinstance(found, type) else found
        except Exception as error:  # a user's module may raise anything
            raise UserError(f"the loss {loss} cannot be loaded from here: {explain(error)}") from error
    terms = []
    for term in loss.lower().replace(" ", "").split("+"):
        match = re.fullmatch(r"(?:(\d*\.?\d+(?:e-\d+)?)\*)?(\w+)", term)
        if not match or match[2] not in LOSSES:
            raise unknown_name("loss", term, LOSSES)
        terms.append((float(match[1] or 1), LOSSES[match[2]]))
    return lambda output, target: torch.stack([weight * term(output, target) for weight, term in terms]).sum()
