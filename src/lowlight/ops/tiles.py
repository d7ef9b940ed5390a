"""Running a convolutional network over a large image in bounded memory, with no seams."""

from collections.abc import Callable

import torch
from torch.nn import functional


def tiled(
    function: Callable[[torch.Tensor], torch.Tensor], batch: torch.Tensor, *, tile: int, margin: int
) -> torch.Tensor:
    """`function(batch)` for a function that keeps the shape, computed on overlapping tiles.

    The result is that of one call when `margin` covers the function's receptive radius, and `tile` and `margin` are
    multiples of its total stride.
    """
    height, width = batch.shape[2:]
    if height * width <= (tile + 2 * margin) ** 2:
        return function(batch)
    result = torch.empty_like(batch)
    for y in range(0, height, tile):
        for x in range(0, width, tile):
            top, left = max(y - margin, 0), max(x - margin, 0)
            piece = function(batch[..., top : y + tile + margin, left : x + tile + margin])
            result[..., y : y + tile, x : x + tile] = piece[..., y - top :, x - left :][..., :tile, :tile]
    return result


def pad_to_multiple(batch: torch.Tensor, multiple: int, *, at_least: int = 1) -> torch.Tensor:
    """Extend the bottom and right edges, by mirroring where the image is large enough for that."""
    height, width = batch.shape[2:]
    below, right = (-(-max(side, at_least) // multiple) * multiple - side for side in (height, width))
    if not below and not right:
        return batch
    return functional.pad(batch, (0, right, 0, below), "reflect" if below < height and right < width else "replicate")
