"""`dawn` as a whole: denoise, then choose and apply the tone."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import torch
from torch import nn

from ...ops.tiles import tiled
from ...support.devices import has_fast_bfloat16
from ...training import weights
from ..curves import lift, viewing_gain
from . import tone
from .denoiser import Denoiser

TILE = 768


class Dawn(nn.Module):
    """N×3×H×W on 0..1 -> the same, enhanced. The exposure is chosen once per image, so tiles cannot disagree."""

    def __init__(self, widths: Sequence[int] = (32, 48, 64)) -> None:
        super().__init__()
        self.config = {"widths": list(widths)}
        self.denoiser = Denoiser(widths)
        self.tone = tone.ToneHead()

    def forward(self, x: torch.Tensor, strength: float = 1.0) -> torch.Tensor:
        gain = viewing_gain(x)

        def denoise(piece: torch.Tensor) -> torch.Tensor:
            with torch.autocast(x.device.type, torch.bfloat16) if has_fast_bfloat16(x.device) else nullcontext():
                lifted = self.denoiser(lift(piece, gain), gain).clamp_(0, 1)
            # Where the lift flattens the highlights, undoing it would magnify the network's errors by as much.
            slope = gain / (piece * (gain - 1)).add_(1).square_()
            return piece.lerp(lift(lifted, 1 / gain), slope.clamp_(max=1))

        clean = tiled(denoise, x, tile=TILE, margin=self.denoiser.receptive_radius)
        settings = tone.keep_grey(self.tone.choose(clean, strength), x)
        lamps = tone.large_lamps(x)
        # Small tiles stay in the cache through the curve's many passes.
        return tiled(lambda piece: tone.apply(piece, settings, lamps), clean, tile=256, margin=0)


def load(path: Path) -> Dawn:
    return weights.restore(path, "dawn", Dawn)
