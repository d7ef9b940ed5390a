"""NAI2's self-calibrated denoiser (Eq. 4), and the whole network (Eq. 2)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch
from torch import nn

from ...baselines.enhance.sci import SCI
from ...ops.tiles import pad_to_multiple, tiled
from ...training import weights
from .. import gradient
from ..curves import lift, viewing_gain
from ..unet import UNet
from .interpolator import Interpolator
from .modulation import modulated_stack

PAPER_WIDTHS = (64, 128, 256, 512)


def noise_level(x: torch.Tensor) -> torch.Tensor:
    """Eq. 3 at order 1, as N×1×1×1. A single row reads as free of noise."""
    return gradient.estimate(pad_to_multiple(x, 1, at_least=2), order=1).view(-1, 1, 1, 1)


class Denoiser(nn.Module):
    """u = clip(x − v), where a U-Net finds v from x and its noise level. At or under the `gate` level, u = x.

    `lifted` is our addition: the U-Net works on a brightened copy, which a short training run needs. Unless
    it is `informed`, the U-Net is not told the level.
    """

    def __init__(self, widths: Sequence[int], gate: float, lifted: bool, informed: bool = True) -> None:
        super().__init__()
        self.gate, self.lifted, self.informed = gate, lifted, informed
        self.embed = modulated_stack(half=3, blocks=1)
        self.unet = UNet(6, 6, widths)  # as published: three of the outputs are never used

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        level = noise_level(x)
        gain = viewing_gain(x) if self.lifted else torch.ones_like(level)
        # The level's map is constant, so a 5×5 one gives its embedding everywhere but within two pixels of the edge.
        embedding = self.embed((level * gain * self.informed).expand(-1, 3, 5, 5))[..., 2:3, 2:3].float()

        def denoise(piece: torch.Tensor) -> torch.Tensor:
            seen = lift(piece, gain)
            noise = self.unet(torch.cat([seen, embedding.expand_as(seen)], 1))[:, :3]
            return lift((seen - noise).clamp(0, 1), 1 / gain)

        return torch.where(level > self.gate, tiled(denoise, x, tile=640, margin=self.unet.receptive_radius), x)


class Nai2(nn.Module):
    """Denoise, then brighten. The defaults give the paper's 7,704,598 parameters; the keywords give its ablations."""

    def __init__(
        self,
        widths: Sequence[int] = PAPER_WIDTHS,
        gate: float = 0.0,
        lifted: bool = False,
        *,
        denoise: Literal["first", "last", "never"] = "first",
        informed: bool = True,
        sci: bool = False,
    ) -> None:
        super().__init__()
        self.config = {"widths": list(widths), "gate": gate, "lifted": lifted}
        self.config |= {"denoise": denoise, "informed": informed, "sci": sci}
        self.denoise = denoise
        self.denoiser = Denoiser(widths, gate, lifted, informed)
        self.interpolator = SCI() if sci else Interpolator()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        bright = self.interpolator(self.denoiser(x) if self.denoise == "first" else x)
        return self.denoiser(bright) if self.denoise == "last" else bright


def load(path: Path) -> Nai2:
    return weights.restore(path, "nai2", Nai2)
