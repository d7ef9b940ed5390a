"""NM-Net as a noise estimator."""

from pathlib import Path

import torch
from torch import nn

from ...baselines.noise.planes import require_side
from ...training import weights
from .network import PATCH, ProgressiveNet, estimate_cells


class NoiseEstimator(nn.Module):
    """N×C×H×W -> N levels: the root mean square of the last round's estimates, over the whole 32×32 cells."""

    def __init__(self, network: ProgressiveNet) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        require_side(batch, PATCH, "nmnet")
        levels = estimate_cells(self.network, batch.float().expand(-1, 3, -1, -1))[:, 1].clamp(min=0)
        # The network has never seen a picture without noise, so it would read a little into a constant one.
        varies = (batch != batch[:, :, :1, :1]).flatten(1).any(1)
        return (levels.square().mean((1, 2)).sqrt() * varies).to(batch.dtype)


def load(path: Path) -> NoiseEstimator:
    return NoiseEstimator(weights.restore(path, "progretinex", ProgressiveNet))
