"""Second moments of an image's overlapping patches, without ever holding all the patches."""

from collections.abc import Callable, Sequence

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


def patch_map(plane: torch.Tensor, side: int, measure: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
    """A flat array whose item y·W + x is the measure of the patch with its corner at (y, x), or infinity if none is.

    `measure` takes some of the plane's rows to a value for each of their patches. It may leave out the last columns.
    """
    values = plane.new_full((len(plane) - side + 1, plane.shape[1]), torch.inf)
    for top, band in _bands(plane, side):
        found = measure(band)
        values[top : top + len(found), : found.shape[1]] = found
    return values.flatten()


def chosen_moments(
    plane: torch.Tensor, side: int, choices: Sequence[torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    """Σz and Σzzᵀ over each choice of patches, whose places in a `patch_map` must rise. z runs over column, row."""
    size, width, bands = side * side, plane.shape[1], _bands(plane, side)
    first, second = plane.new_zeros(len(choices), size), plane.new_zeros(len(choices), size, size)
    starts = torch.tensor([top * width for top, _ in bands[1:]], dtype=torch.int64, device=plane.device)
    by_band = zip(*(one.tensor_split(torch.searchsorted(one, starts).tolist()) for one in choices), strict=True)
    for (top, band), parts in zip(bands, by_band, strict=True):
        # Row y·W + x of this view is a patch. The rows overlap in memory, so each patch is one short copy.
        table = band.unfold(0, side, 1).flatten().unfold(0, size, side)
        for sums, products, places in zip(first, second, parts, strict=True):
            for rows in (places - top * width).split(chunk_length(table, size)):
                patches = table.index_select(0, rows)
                sums += patches.sum(0)
                products.addmm_(patches.T, patches)
    return first, second


def _bands(plane: torch.Tensor, side: int) -> list[tuple[int, torch.Tensor]]:
    """Overlapping runs of rows that fit the cache, each with its top. Every patch lies in just one."""
    step = max(side, chunk_length(plane, plane.shape[1]))
    return [(top, plane[top : top + step + side - 1]) for top in range(0, len(plane) - side + 1, step)]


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
        by_lag.addmm_(occurs[:, top : top + count], (below[:, :size] @ below.mT).mT.flatten(1).double())
    second = occurs.new_zeros(side * size, side * size)
    for row, blocks in enumerate(by_lag.view(side, side * size, size)):
        second[row * size :, row * size : (row + 1) * size] = blocks[: (side - row) * size]
    return first.flatten(), second.tril() + second.tril(-1).T


def covariance(first: torch.Tensor, second: torch.Tensor, count: int) -> torch.Tensor:
    """The covariance, with divisor `count`, of vectors with these sums."""
    return second / count - torch.outer(first, first) / count**2
