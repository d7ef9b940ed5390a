"""Finding the blocks that look most like a reference block.

Reference blocks lie every 4 pixels, so each is made of four 4×4 cells, and a cell's distances serve four blocks.
The 32×32 search window is held as 4×4 blocks of displacements.
"""

import numpy as np
from numba import njit

from .blocks import AREA, SIDE, cut, full, get, put

STEP = SIDE // 2
SEARCH_RADIUS = 16  # displacements run from −SEARCH_RADIUS to SEARCH_RADIUS − 1
PARTS = 2 * SEARCH_RADIUS // SIDE
CANDIDATES = PARTS * PARTS * AREA
ITSELF = (PARTS // 2 * PARTS + PARTS // 2) * AREA
INDEX_MASK = CANDIDATES - 1
INFINITY = int(np.float32(np.inf).view(np.int32))


@njit
def cell_distances(guide: np.ndarray, at: int, stride: int, distances: np.ndarray) -> None:
    """The sums of squared differences between the cell at `at` of the flat image `guide` and every displaced cell."""
    for part in range(PARTS * PARTS):
        shift = (part // PARTS * SIDE - SEARCH_RADIUS) * stride + part % PARTS * SIDE - SEARCH_RADIUS
        squares = full(0.0)
        for y in range(STEP):
            for x in range(STEP):
                pixel = at + y * stride + x
                difference = cut(guide, pixel + shift, stride) - full(guide[pixel])
                squares = squares + difference * difference
        put(distances, part, squares)


@njit
def block_distances(upper: np.ndarray, lower: np.ndarray, column: int, distances: np.ndarray) -> None:
    """Add up the four cells of the block in this column, from two rows of `cell_distances`."""
    for part in range(PARTS * PARTS):
        left, right = column * PARTS * PARTS + part, (column + 1) * PARTS * PARTS + part
        put(distances, part, get(upper, left) + get(upper, right) + get(lower, left) + get(lower, right))


@njit
def choose_group(keys: np.ndarray, most: int, stride: int, shortlist: np.ndarray, shifts: np.ndarray) -> int:
    """Put the nearest candidates' displacements in `shifts`, nearest first, and count them: a power of two.

    `keys` are float32 distances read as int32, which keeps their order. A candidate's number replaces
    the lowest bits, so no two keys are equal and one comparison sorts both.
    """
    for index in range(CANDIDATES):
        keys[index] = (keys[index] | INDEX_MASK) + 1 + index
    keys[ITSELF] = ITSELF
    # Counting is vectorised and sorting is not, so first bisect for a bound that few more than `most` are under.
    low, high, count = 0, INFINITY, _count_below(keys, CANDIDATES, INFINITY)
    while count > most + most // 2:
        middle = (low + high) // 2
        below = _count_below(keys, CANDIDATES, middle)
        if below < most:
            low = middle
        else:
            high, count = middle, below
    filled = np.uint64(0)
    for index in range(CANDIDATES):
        shortlist[filled] = keys[index]
        filled += np.uint64(keys[index] < high)
    for place in range(count):
        part, lane = divmod(shortlist[place] & INDEX_MASK, AREA)
        y, x = part // PARTS * SIDE + lane // SIDE - SEARCH_RADIUS, part % PARTS * SIDE + lane % SIDE - SEARCH_RADIUS
        shifts[_count_below(shortlist, count, shortlist[place])] = y * stride + x
    size = most
    while size > count:
        size //= 2
    return size


@njit
def _count_below(keys: np.ndarray, length: int, bound: int) -> int:
    count, narrow = np.int32(0), np.int32(bound)
    for index in range(length):
        count = np.int32(count + (keys[index] < narrow))
    return int(count)
