"""RUAS: Retinex-inspired unrolling with architecture search (Liu, Ma, Zhang, Fan and Luo 2021).

Layers bear the checkpoint's names.
"""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import restore

STAGES, SLOPE = 3, 0.05
WARM_START, DARKEST = 0.5, 1e-3  # the γ of its first guess at the illumination, and the least that is divided by

# What the search put in each slot of a cell, as (kernel size, dilation, residual). The other slots are identities.
Slots = dict[str, tuple[int, int, bool]]
ILLUMINATION: Slots = {
    "c1_r": (1, 1, True), "c2_d": (3, 2, True), "c2_r": (3, 1, False), "c3_d": (3, 1, False), "c4": (3, 1, False),
}  # fmt: skip
DENOISING: Slots = {
    "c1_d": (1, 1, True), "c1_r": (1, 1, True), "c2_d": (3, 2, True), "c3_d": (1, 1, True), "c3_r": (1, 1, True),
}  # fmt: skip


class _Slot(nn.Module):
    def __init__(self, width: int, size: int, dilation: int, residual: bool) -> None:
        super().__init__()
        self.op = nn.Conv2d(width, width, size, padding=size // 2 * dilation, dilation=dilation)
        self.residual = residual

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        result = _mix(self.op, [features]) if self.op.kernel_size == (1, 1) else self.op(features)
        return result.add_(features) if self.residual else result


def _mix(layer: nn.Conv2d, parts: list[torch.Tensor]) -> torch.Tensor:
    """A 1×1 layer on the joined parts. With so few channels, products of matrices are far quicker."""
    assert layer.bias is not None
    result = layer.bias[:, None]
    for weights, part in zip(layer.weight.flatten(1).chunk(len(parts), 1), parts, strict=True):
        result = torch.baddbmm(result, weights.expand(len(part), -1, -1), part.flatten(2))
    return result.unflatten(2, parts[0].shape[2:])


class _Cell(nn.Module):
    def __init__(self, width: int, slots: Slots) -> None:
        super().__init__()
        for name in ("c1_d", "c1_r", "c2_d", "c2_r", "c3_d", "c3_r", "c4"):
            self.add_module(name, _Slot(width, *slots[name]) if name in slots else nn.Identity())
        self.c5 = nn.Conv2d(4 * width, width, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        distilled = []
        for step in ("c1", "c2", "c3"):
            distilled.append(self.get_submodule(f"{step}_d")(features))
            features = functional.leaky_relu_(self.get_submodule(f"{step}_r")(features) + features, SLOPE)
        distilled.append(self.get_submodule("c4")(features))
        return _mix(self.c5, [functional.leaky_relu(part, SLOPE) for part in distilled])


class _Brightener(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.iems = nn.ModuleList(nn.ModuleDict({"cell": _Cell(3, ILLUMINATION)}) for _ in range(STAGES))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        bright = image
        for stage in self.iems:
            padded = functional.pad(bright, (0, 1, 0, 1))
            rows = torch.maximum(padded[:, :, 1:], padded[:, :, :-1])
            guess = torch.maximum(rows[..., 1:], rows[..., :-1]) - WARM_START * (bright - image)
            bright = (image / stage.get_submodule("cell")(guess).sigmoid().clamp(DARKEST, 1)).clamp(0, 1)
        return bright


class _Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 6, 3, padding=1)
        self.nrms = nn.Sequential(*(_Cell(6, DENOISING) for _ in range(STAGES)))
        self.activate = nn.Sequential(nn.Conv2d(6, 3, 3, padding=1))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return image - self.activate(self.nrms(self.stem(image)))


class RUAS(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self, *, denoised: bool) -> None:
        super().__init__()
        self.enhance_net = _Brightener()
        self.denoise_net = _Denoiser() if denoised else nn.Identity()

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.denoise_net(self.enhance_net(image.contiguous()))  # too few channels for channels-last to pay


def load(path: Path, *, denoised: bool = False) -> RUAS:
    """The enhancer, from one of its authors' checkpoints. They run the denoiser only with the one trained on LOL."""
    return restore(RUAS(denoised=denoised), path, "ruas")
