"""Cutting tiles from a photo, and the maps of a tile's sites that the stages read."""

from functools import lru_cache

import numpy as np

from ...support.compiling import compiled, copy_items

# The margin, then for each entry: its site in each Bayer pattern, its place in the random streams, its column, y and x.
Layout = tuple[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@lru_cache(4)
def lay_out(height: int, width: int, margin: int, least_margin: int) -> Layout:
    """Margins are even, so a pattern starts at the patch's corner. A wider margin leaves the patch's noise as it is."""
    ys, xs = (axis.ravel() for axis in np.mgrid[-margin : height + margin, -margin : width + margin].astype(np.int32))
    sites = np.array([2 * ((ys + y) % 2) + (xs + x) % 2 for y in (0, 1) for x in (0, 1)], np.uint8)
    columns = xs + least_margin
    positions = (ys + least_margin) * (width + 2 * least_margin) + columns
    return margin, sites, positions.astype(np.uint32), columns.astype(np.uint32), ys.astype("f4"), xs.astype("f4")


@compiled
def cut_tiles(photo: np.ndarray, ys: np.ndarray, xs: np.ndarray, tiles: np.ndarray) -> None:
    """Fill tiles (N×h×3w) from a photo (H×3W) at these corners, mirroring at the photo's edges."""

    def mirror(index: int, size: int) -> int:
        while size > 1 and not 0 <= index < size:
            index = -index if index < 0 else 2 * (size - 1) - index
        return index if size > 1 else 0

    height, width, columns = photo.shape[0], photo.shape[1] // 3, tiles.shape[2] // 3
    for n in range(len(tiles)):
        left, right = max(0, -xs[n]), min(columns, width - xs[n])
        for row in range(tiles.shape[1]):
            y, place = mirror(ys[n] + row, height), columns * (n * tiles.shape[1] + row)
            copy_items(photo, 3 * (y * width + xs[n] + left), tiles, 3 * (place + left), 3 * (right - left))
            for outside in range(columns - (right - left)):
                column = outside if outside < left else outside + right - left
                for c in range(3):
                    tiles[n, row, 3 * column + c] = photo[y, 3 * mirror(xs[n] + column, width) + c]
