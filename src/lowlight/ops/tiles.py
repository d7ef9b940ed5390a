"""Running a convolutional network over a large image in bounded memory, with no seams."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch.nn import functional

from ..support.devices import free_memory
from ..support.errors import out_of_memory

BYTES_PER_PIXEL = 4096  # a thousand planes of features at once, which few networks pass
MOST_PIXELS = 2**31 // 512  # some CUDA kernels index with 32 bits, and features may have this many planes
FINEST = 8  # a tile shrinks to this fraction of its side on a CPU, which must still be a multiple of any stride
SMALLEST_BUDGET = 32**2


@dataclass
class _Budget:
    pixels: int | None = None  # at once. With None, tiles keep the side that suits a processor's cache.
    used: bool = False  # whether anything was tiled, so that a smaller budget could help


_budget: ContextVar[_Budget] = ContextVar("budget")


def within_memory(function: Callable[[torch.Tensor], torch.Tensor], batch: torch.Tensor) -> torch.Tensor:
    """`function(batch)`, with any tiles as large as a GPU's memory allows.

    If memory runs out, the images go one by one, and then in ever smaller tiles.
    """
    free = free_memory(batch.device)
    budget = _Budget(None if free is None else min(free // BYTES_PER_PIXEL, MOST_PIXELS))
    token = _budget.set(budget)
    try:
        while True:
            try:
                return function(batch)
            except Exception as error:
                pixels = batch[:, 0].numel()
                budget.pixels = min(budget.pixels or pixels, pixels) // 4
                if not out_of_memory(error) or not (
                    len(batch) > 1 or (budget.used and budget.pixels >= SMALLEST_BUDGET)
                ):
                    raise
            if len(batch) > 1:
                return torch.cat([within_memory(function, image) for image in batch.split(1)])
    finally:
        _budget.reset(token)


def tiled(
    function: Callable[..., torch.Tensor], batch: torch.Tensor, *beside: torch.Tensor, tile: int, margin: int
) -> torch.Tensor:
    """`function(batch, *beside)`, all of one height and width, computed on overlapping tiles.

    The result is that of one call when `margin` covers the function's receptive radius, and `tile` and `margin` are
    multiples of its total stride. `tile` suits a processor's cache; `within_memory` sets it for other devices.
    """
    height, width = batch.shape[2:]
    (budget := _budget.get(_Budget())).used = True
    if budget.pixels is not None:
        step, side = max(tile // FINEST, 1), math.isqrt(budget.pixels // len(batch)) - 2 * margin
        tile = max(step, (min(side, tile) if batch.is_cpu else side) // step * step)
    if height * width <= (tile + 2 * margin) ** 2:
        return function(batch, *beside)
    result = None
    for (rows, y), (columns, x) in product(_cuts(height, tile, margin), _cuts(width, tile, margin)):
        piece = function(*(whole[..., rows, columns] for whole in (batch, *beside)))
        if result is None:
            result = _whole_like(piece, height, width)
        # Its far margins are written too, and then covered by the next tiles.
        result[..., y : rows.stop, x : columns.stop] = piece[..., y - rows.start :, x - columns.start :]
    assert result is not None
    return result


def _whole_like(piece: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """An empty tensor with the piece's channels, type and layout."""
    count, channels = piece.shape[:2]
    size = count * channels * height * width
    # NumPy asks for huge pages and torch does not. Faulting in small ones can take longer than a layer.
    flat = torch.from_numpy(np.empty(size * piece.itemsize, np.uint8)) if piece.is_cpu else piece.new_empty(size)
    if piece.stride(1) == 1:
        return flat.view(piece.dtype).view(count, height, width, channels).permute(0, 3, 1, 2)
    return flat.view(piece.dtype).view(count, channels, height, width)


def _cuts(length: int, tile: int, margin: int) -> list[tuple[slice, int]]:
    """Each tile with its margins, and where it starts without them. A margin that reaches the edge needs no more."""
    starts = range(0, max(length - margin, 1), tile)
    return [(slice(max(start - margin, 0), start + tile + margin), start) for start in starts]


def pad_to_multiple(batch: torch.Tensor, multiple: int, *, at_least: int = 1) -> torch.Tensor:
    """Extend the bottom and right edges, by mirroring where the image is large enough for that."""
    height, width = batch.shape[2:]
    below, right = (-(-max(side, at_least) // multiple) * multiple - side for side in (height, width))
    if not below and not right:
        return batch
    if below >= height or right >= width:
        return functional.pad(batch, (0, right, 0, below), "replicate")
    for axis, extra in (2, below), (3, right):  # torch's own mirroring is ten times as slow on channels last
        if extra:
            batch = torch.cat([batch, batch.narrow(axis, -extra - 1, extra).flip(axis)], axis)
    return batch
