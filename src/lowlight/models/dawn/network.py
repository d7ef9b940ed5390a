"""`dawn` as a whole: choose the tone from a glance at the photo, then denoise and tone it tile by tile."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from ...ops.tiles import tiled
from ...support.tensors import as_floats, as_type
from ...training import weights
from ..curves import viewing_gain
from ..unet import LeanUNet
from .base_layer import centres
from .denoiser import TILE, Denoiser
from .metering import survey
from .policy import Policy
from .version1 import Dawn1

VERSION = 2


class Dawn(nn.Module):
    """N×3×H×W images -> the same, enhanced. The tone is chosen once for each image, so tiles cannot disagree."""

    takes_integers = True  # so a large photo is never held as floats

    def __init__(self, widths: Sequence[int] = (32, 64, 64, 96)) -> None:
        super().__init__()
        self.config = {"widths": list(widths), "version": VERSION}
        self.denoiser = Denoiser(widths, LeanUNet, keep_black=True)
        self.policy = Policy()

    def forward(self, x: torch.Tensor, strength: float = 1.0, shadows: float = 1.0) -> torch.Tensor:
        scene = survey(x)
        choice, gain = self.policy(scene, strength, shadows), viewing_gain(scene.mean(scene.colours))

        def enhance(piece: torch.Tensor, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
            dark = as_floats(piece)
            # The tone works on whole planes, so it wants them apart in memory.
            clean = unlift(self.denoiser.infer(dark, gain).contiguous(), gain, dark.contiguous())
            return as_type(choice.render(clean, rows[0, 0, :, 0], columns[0, 0, 0]), x.dtype)

        rows, columns = (centres(side, x.device) for side in x.shape[2:])
        places = torch.broadcast_tensors(rows.view(1, 1, -1, 1), columns)
        return tiled(enhance, x, *places, tile=TILE, margin=self.denoiser.receptive_radius)


def unlift(lifted: torch.Tensor, gain: torch.Tensor, dark: torch.Tensor) -> torch.Tensor:
    """Undo `lift`. Where it flattened the highlights that would magnify errors, so they come from the `dark` input."""
    divisor = torch.addcmul(gain, lifted, 1 - gain)
    return dark.lerp(lifted / divisor, divisor.square_().div_(gain).clamp_(max=1))


def load(path: Path) -> nn.Module:
    def build(widths: Sequence[int], version: int = 1) -> nn.Module:
        return (Dawn if version == VERSION else Dawn1)(widths)

    return weights.restore(path, "dawn", build)
