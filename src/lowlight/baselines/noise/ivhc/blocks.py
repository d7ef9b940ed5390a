"""IVHC's statistics of each block."""

from dataclasses import dataclass

import numpy as np
import torch

from ..planes import chunk_length, sort

CELLS = 5  # along a block's side
LARGER_CELLS_FROM = 300, 800  # the mean sides, in pixels, from which a cell is 2×2 and 3×3
GOOD_CLUSTER_ONE_IN, GOOD_CLUSTER_MOST = 80, 60  # blocks
MEDIAN_TO_VARIANCE, LEAST_HIGH = 1.1, 1e-5


@dataclass(frozen=True)
class Blocks:
    """One value per block, in raster order."""

    grid: tuple[int, int]
    scale: int  # a block is 5×5 cells of scale×scale pixels
    mean: np.ndarray
    variance: np.ndarray
    low: np.ndarray  # the variance of the cells' means
    high: np.ndarray  # a robust variance from differences between neighbours

    @property
    def low_share(self) -> float:
        """low / variance for white noise."""
        return 1 / self.scale**2

    @property
    def reference_size(self) -> int:
        """The number of blocks in a cluster of a good size."""
        return min(len(self.mean) // GOOD_CLUSTER_ONE_IN, GOOD_CLUSTER_MOST)


def measure_blocks(plane: torch.Tensor) -> Blocks:
    """Tile a single-precision plane from its top left."""
    mean_side = sum(plane.shape) // 2
    scale = 1 + sum(mean_side >= least for least in LARGER_CELLS_FROM)
    side = CELLS * scale
    tiles = plane.unfold(0, side, side).unfold(1, side, side)
    blocks = tiles.flatten(0, 1)
    pixels = blocks.permute(1, 2, 0).contiguous()
    cells = pixels.view(CELLS, scale, CELLS, scale, -1).permute(1, 3, 0, 2, 4).reshape(scale**2, CELLS**2, -1)
    columns = [*_mean_and_variance(pixels.flatten(0, 1)), _mean_and_variance(_running_sum(cells) / scale**2)[1]]
    steps = torch.cat([_median_difference(part) for part in blocks.split(chunk_length(plane, 3 * side**2))])
    mean, variance, low, step = torch.stack([*columns, steps]).double().cpu().numpy()
    high = MEDIAN_TO_VARIANCE * step**2 + LEAST_HIGH
    return Blocks((tiles.shape[0], tiles.shape[1]), scale, mean, variance, low, high)


def _running_sum(terms: torch.Tensor) -> torch.Tensor:
    # One term after another in single precision, as the library adds them. Thresholds follow, and a more accurate
    # sum moves some results by several per cent.
    total = torch.zeros_like(terms[0])
    for term in terms:
        total += term
    return total


def _mean_and_variance(values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    count = len(values)
    mean, mean_square = _running_sum(values) / count, _running_sum(values * values) / count
    return mean, count * (mean_square - mean * mean) / (count - 1)


def _median_difference(blocks: torch.Tensor) -> torch.Tensor:
    pairs = (blocks.diff(dim=2), blocks.diff(dim=1), blocks[:, 1:, 1:] - blocks[:, :-1, :-1])
    ranked = sort(torch.cat([pair.flatten(1) for pair in pairs], 1).abs_())
    count = ranked.shape[1]
    return (ranked[:, (count - 1) // 2] + ranked[:, count // 2]) / 2
