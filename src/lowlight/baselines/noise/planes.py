"""What the estimators share: size checks, working channel by channel, and working in bands that fit the cache."""

from collections.abc import Callable

import numpy as np
import torch

from ...support.errors import UserError


def require_side(batch: torch.Tensor, side: int, method: str) -> None:
    """Refuse images that are too small for a method."""
    height, width = batch.shape[2:]
    if min(height, width) < side:
        raise UserError(f"{method} needs at least {side}×{side} pixels, and the image is {width}×{height}")


def mean_over_channels(batch: torch.Tensor, level: Callable[[torch.Tensor], float]) -> torch.Tensor:
    """Apply a one-plane method, which works on the 0–255 scale in double precision, and average each image's levels."""
    levels = [[level(_grey_levels(plane)) / 255 for plane in image] for image in batch]
    return batch.new_tensor(levels).mean(1)


def _grey_levels(plane: torch.Tensor) -> torch.Tensor:
    # Scaled before it is widened: in the plane's own precision, 8-bit values come back as exact integers.
    return (plane * 255).double().contiguous()


def chunk_length(like: torch.Tensor, values_each: int) -> int:
    """How many items to handle at a time: what a CPU's cache holds, or enough to keep a GPU busy."""
    budget = 2**19 if like.is_cpu else 2**28
    return max(1, budget // (like.element_size() * values_each))


def mean_absolute(batch: torch.Tensor, response: Callable[[torch.Tensor], torch.Tensor], overlap: int) -> torch.Tensor:
    """Each image's mean of |response|, for a filter that spans `overlap` + 1 rows."""
    rows = batch.shape[2] - overlap
    step = max(8, chunk_length(batch, batch[:, :, 0].numel()))
    total = batch.new_zeros(len(batch))
    for top in range(0, rows, step):
        band = response(batch[:, :, top : top + step + overlap])
        total = total + band.abs_().sum((1, 2, 3))
    return total / (rows * band.shape[1] * band.shape[3])


def sort(values: torch.Tensor) -> torch.Tensor:
    """Sort along the last axis. On a CPU, NumPy's vectorised sort is many times quicker than torch's."""
    return torch.from_numpy(np.sort(values.numpy())) if values.is_cpu else values.sort().values


def argsort(values: torch.Tensor) -> torch.Tensor:
    """The order that `sort` gives."""
    return torch.from_numpy(np.argsort(values.numpy())) if values.is_cpu else values.argsort()
