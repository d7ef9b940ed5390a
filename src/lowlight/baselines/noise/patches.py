"""Second moments of an image's overlapping patches, without ever holding all the patches."""

import torch
from torch.nn import functional

from .planes import chunk_length


def box_sum(plane: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """The sum over every window of this size that lies inside the plane."""
    for axis, size in enumerate((height, width)):
        first, second, *rest = plane.unfold(axis, size, 1).unbind(-1)
        plane = first + second
        for shifted in rest:
            plane += shifted
    return plane


def patch_table(plane: torch.Tensor, side: int) -> torch.Tensor:
    """A view whose row y·W + x is the patch with its corner at (y, x), column by column.

    The rows overlap in memory, so the table takes `side` times the plane's space and each patch is one short copy.
    """
    return torch.stack(plane.unfold(0, side, 1).unbind(-1), -1).flatten().unfold(0, side * side, side)


def chosen_moments(table: torch.Tensor, chosen: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Σz and Σzzᵀ over the chosen rows of a `patch_table`."""
    size = table.shape[1]
    first, second = table.new_zeros(size), table.new_zeros(size, size)
    for rows in chosen.split(chunk_length(table, size)):
        patches = table.index_select(0, rows)
        first += patches.sum(0)
        second.addmm_(patches.T, patches)
    return first, second


def grid_moments(
    image: torch.Tensor, side: int, tops: torch.Tensor, lefts: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Σz and Σzzᵀ over the patches of a C×H×W image at every combination of top and left.

    Block (i, j) of Σzzᵀ pairs the patches' rows i and j. Patches above one another share those image rows, so each
    pair of image rows is multiplied once and then counted wherever it occurs. z runs over row, channel, column.
    Rows are multiplied in the image's precision and added up in double.
    """
    channels, height, _ = image.shape
    size = channels * side
    offsets = torch.arange(side, device=image.device)
    occurs = image.new_zeros(side, height, dtype=torch.float64).scatter_(1, offsets[:, None] + tops, 1)
    first, by_lag = occurs.new_zeros(side, size), occurs.new_zeros(side, side * size * size)
    columns = (offsets[:, None] + lefts).flatten()
    step = 4 * max(side, chunk_length(image, size * len(lefts)))
    for top in range(0, height, step):
        count = min(step, height - top)
        band = image[:, top : top + count + side - 1].transpose(0, 1)
        band = functional.pad(band, (0, 0, 0, 0, 0, count + side - 1 - len(band)))
        strips = band.gather(2, columns.expand(len(band), channels, -1)).view(-1, len(lefts))
        below = strips.unfold(0, side * size, size).mT  # count × (lag, channel, column) × lefts
        first.addmm_(occurs[:, top : top + count], below[:, :size].sum(2).double())
        by_lag.addmm_(occurs[:, top : top + count], (below @ below[:, :size].mT).flatten(1).double())
    second = occurs.new_zeros(side * size, side * size)
    for row, blocks in enumerate(by_lag.view(side, side * size, size)):
        second[row * size :, row * size : (row + 1) * size] = blocks[: (side - row) * size]
    return first.flatten(), second.tril() + second.tril(-1).T


def covariance(first: torch.Tensor, second: torch.Tensor, count: int) -> torch.Tensor:
    """The covariance, with divisor `count`, of vectors with these sums."""
    return second / count - torch.outer(first, first) / count**2
