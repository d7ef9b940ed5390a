"""The reference-free losses of Zero-DCE and SCI, with the weights of their authors' programs. Images are N×3×H×W."""

from itertools import product

import torch
from torch.nn import functional

WELL_EXPOSED = 0.6
SPATIAL_POOL, EXPOSURE_POOL = 4, 16
EXPOSURE_WEIGHT, COLOUR_WEIGHT, SMOOTHNESS_WEIGHT = 10, 5, 200
SCI_FIDELITY_WEIGHT = 1.5


def zerodce_loss(dark: torch.Tensor, bright: torch.Tensor, maps: torch.Tensor) -> torch.Tensor:
    """L_spa + 10·L_exp + 5·L_col + 200·L_tv. `maps` is what should be smooth: the curves, or an illumination."""
    change = functional.avg_pool2d((bright - dark).mean(1, keepdim=True), SPATIAL_POOL)
    framed = functional.pad(change, (1, 1, 1, 1))
    neighbours = (framed[..., :-2, 1:-1], framed[..., 2:, 1:-1], framed[..., 1:-1, :-2], framed[..., 1:-1, 2:])
    spatial = sum((change - neighbour).square().mean() for neighbour in neighbours)
    exposure = (functional.avg_pool2d(bright.mean(1, keepdim=True), EXPOSURE_POOL) - WELL_EXPOSED).square().mean()
    means = bright.mean((2, 3))
    colour = (means - means.roll(1, 1)).square().norm(dim=1).mean()
    roughness = 2 * maps.shape[1] * (maps.diff(dim=2).square().mean() + maps.diff(dim=3).square().mean())
    return spatial + EXPOSURE_WEIGHT * exposure + COLOUR_WEIGHT * colour + SMOOTHNESS_WEIGHT * roughness


def sci_loss(dark: torch.Tensor, illumination: torch.Tensor) -> torch.Tensor:
    """One stage's loss: 1.5·MSE to the input, plus the absolute differences within a 5×5 window.

    The authors weight each difference by exp(−d²/200), for a colour distance d. On 0..1 that is 1, and is left out.
    """
    height, width = dark.shape[2:]
    roughness = illumination.new_zeros(())
    for down, across in product(range(3), range(-2, 3)):
        if (down, across) > (0, 0):  # one of each opposite pair, so it counts twice
            left, right = max(across, 0), max(-across, 0)
            shifted = illumination[..., down:, left : width - right]
            gap = shifted - illumination[..., : height - down, right : width - left]
            roughness = roughness + 2 * gap.abs().sum(1).mean()
    return SCI_FIDELITY_WEIGHT * (illumination - dark).square().mean() + roughness
