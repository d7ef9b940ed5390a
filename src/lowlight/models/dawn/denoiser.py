"""`dawn`'s denoiser: a small U-Net at half resolution, which works on a brightened copy of the image."""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import nn
from torch.nn import functional

from ...ops.tiles import pad_to_multiple
from ...support.devices import has_fast_bfloat16
from ..curves import lift
from ..unet import LeanUNet, UNet

TILE = 512
DETAIL_SCALE = 10.0  # noise is small beside the picture


class Denoiser(nn.Module):
    """A lifted image and the gain that lifted it -> the same without noise.

    The U-Net sees each 2×2 cell's detail apart from the local mean. It answers with the share of that detail to remove,
    and a correction, so that smoothing a flat area and keeping an edge are both easy to learn.
    """

    def __init__(self, widths: Sequence[int], body: type[UNet | LeanUNet] = UNet, keep_black: bool = False) -> None:
        super().__init__()
        self.keep_black = keep_black
        self.unet = body(16, 24, widths)
        self.receptive_radius = 2 * self.unet.receptive_radius

    def forward(self, lifted: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
        height, width = lifted.shape[2:]
        cells = _to_cells(pad_to_multiple(lifted, 2))
        mean = _local_mean(sum(cells.split(3, 3)) / 4)  # type: ignore[arg-type]
        detail = cells - torch.cat([mean] * 4, 3)
        # The gain says how far apart the input's grey levels now lie, and roughly how much noise to expect.
        hint = (gain.log() / 2 - 0.75).expand(*mean.shape[:3], 1)
        seen = torch.cat([DETAIL_SCALE * detail, 3 * mean - 1.2, hint], 3)
        correction, share = self.unet(seen.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).split(12, 3)
        cells = torch.addcmul(cells.sub(correction.float(), alpha=1 / DETAIL_SCALE), detail, share.float(), value=-1)
        if self.keep_black:  # its guess at what lies under pure black is faint, but a high gain would show it
            cells = cells * (mean[..., :1] + mean[..., 1:2] + mean[..., 2:]).sign()
        return _from_cells(cells)[..., :height, :width]

    def infer(self, x: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
        """A dark image -> the same, lifted and denoised, in the fastest precision that the device has."""
        with torch.autocast(x.device.type, torch.bfloat16) if has_fast_bfloat16(x.device) else nullcontext():
            return self(lift(x, gain), gain).clamp_(0, 1)


def _to_cells(image: torch.Tensor) -> torch.Tensor:
    """N×3×H×W -> N×H/2×W/2×12. Unlike `pixel_unshuffle`, it moves runs of six values."""
    count, _, height, width = image.shape
    return image.permute(0, 2, 3, 1).reshape(count, height // 2, 2, width // 2, 6).transpose(2, 3).flatten(3)


def _from_cells(cells: torch.Tensor) -> torch.Tensor:
    count, rows, columns, _ = cells.shape
    return cells.unflatten(3, (2, 6)).transpose(2, 3).reshape(count, 2 * rows, 2 * columns, 3).permute(0, 3, 1, 2)


def _local_mean(image: torch.Tensor) -> torch.Tensor:
    """The 3×3 mean of N×H×W×3, as sums of shifted views: pooling is slow on three channels."""
    padded = functional.pad(image.permute(0, 3, 1, 2), (1, 1, 1, 1), "replicate").permute(0, 2, 3, 1)
    rows = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
    return (rows[:, :, :-2] + rows[:, :, 1:-1] + rows[:, :, 2:]) / 9
