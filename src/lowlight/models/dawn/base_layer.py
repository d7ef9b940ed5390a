"""The brightness of each pixel's surroundings on its own side of any edge: a bilateral grid (Chen et al. 2007).

A gain that follows this base layer opens the shadows and keeps their texture, and leaves no halo along a skyline.
"""

import torch
from torch.nn import functional

from .metering import Scene

NODES, LEVELS = 12, 16  # of the grid: on each side of the photo, and from black to white
SPATIAL_SIGMA, RANGE_SIGMA = 0.07, 0.08  # as shares of a side, and of white
OWN_WEIGHT = 0.01  # a brightness that hardly occurs nearby is its own base


def build_grid(scene: Scene, brightness: torch.Tensor) -> torch.Tensor:
    """N×NODES×LEVELS×NODES, by row, brightness and column, from the N×1×H×W `brightness` of the scene's cells."""
    device = brightness.device
    levels = torch.linspace(0, 1, LEVELS, device=device)[:, None, None]
    down, across = (
        _gaussian(torch.linspace(0, 1, NODES, device=device)[:, None] - centres(n, device), SPATIAL_SIGMA)
        for n in brightness.shape[2:]
    )
    near = _gaussian(brightness - levels, RANGE_SIGMA) * scene.weights / (2 * torch.pi * SPATIAL_SIGMA**2)
    total, weight = down @ torch.stack([near * brightness, near]) @ across.T
    return ((total + OWN_WEIGHT * levels) / (weight + OWN_WEIGHT)).transpose(1, 2).contiguous()


def slice_grid(grid: torch.Tensor, brightness: torch.Tensor, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    """The base layer of a window's N×1×H×W `brightness`. Its rows and columns are among the photo's `centres`."""
    count, _, _, width = brightness.shape
    # Each row gets its own table, since sampling in two dimensions is many times faster than in three.
    shares = (1 - (rows[:, None] * (NODES - 1) - torch.arange(NODES, device=grid.device)).abs()).clamp(min=0)
    tables = (shares @ grid.flatten(2)).view(-1, 1, LEVELS, NODES)
    places = torch.view_as_real(torch.complex(2 * columns - 1, (2 * brightness - 1).reshape(-1, 1, width)))
    return functional.grid_sample(tables, places, "bilinear", "border", align_corners=True).view(count, 1, -1, width)


def centres(count: int, device: torch.device) -> torch.Tensor:
    """Where this many pixels lie along a side, from 0 to 1."""
    return (torch.arange(count, device=device) + 0.5) / count


def _gaussian(distance: torch.Tensor, sigma: float) -> torch.Tensor:
    return (distance.square() / (-2 * sigma**2)).clamp_(min=-20).exp_()  # denormal numbers are slow
