"""The illumination interpolator (Eq. 5): y = α·u + 1 − α, and the output is u / y."""

import torch
from torch import nn

from ...ops.tiles import tiled
from ..curves import lift
from .modulation import modulated_stack

MAX_LOGIT = 12.0  # keeps the gain finite; it is far past any useful one
LEAST_MEAN = 1e-6  # the same, for a black image


def enhance_by_mean(batch: torch.Tensor) -> torch.Tensor:
    """The paper's training-free "II", with α = 1 − the image's mean."""
    return lift(batch, 1 / batch.mean((1, 2, 3), keepdim=True).clamp_min(LEAST_MEAN))


class Interpolator(nn.Module):
    """Learns one α for each colour channel of an image. Its last ReLU keeps α ≥ 0.5, so it always brightens."""

    def __init__(self) -> None:
        super().__init__()
        self.stack = modulated_stack(half=8, blocks=3)

    def forward(self, u: torch.Tensor) -> torch.Tensor:
        logit = tiled(self.stack, u, tile=256, margin=2).float().mean((2, 3), keepdim=True)
        # α = sigmoid(logit), so 1 / (1 − α) = 1 + exp(logit), which does not lose its digits as α nears 1.
        return lift(u, 1 + logit.clamp_max(MAX_LOGIT).exp())
