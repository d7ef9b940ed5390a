"""What the stages share.

A tile is a patch with a margin. Its planes are flat arrays, a row every `stride` entries, so that each stage is one
long loop that the compiler vectorises. Indices are unsigned for the same reason. What a filter leaves in the margin is
finite, and is never used. There is no fast-math, so the result does not depend on the processor.
"""

import numpy as np
from numba import njit
from numpy import float32 as f32
from numpy import uint64 as u64

from ...support.compiling import copy_items

stage = njit(error_model="numpy")
inline = njit(error_model="numpy", inline="always")

ZERO, QUARTER, HALF, ONE, TWO = f32(0), f32(0.25), f32(0.5), f32(1), f32(2)


@inline
def pick(site: np.uint8, red: f32, green: f32, blue: f32) -> f32:
    """Sites are 0 red, 1 green beside red, 2 green beside blue, 3 blue."""
    return red if site == 0 else blue if site == 3 else green


@inline
def white_of(levels: np.ndarray) -> f32:
    return f32((1 << 8 * levels.itemsize) - 1)


@inline
def clip(x: f32) -> f32:
    return min(max(x, ZERO), ONE)


@stage
def mix_colours(planes: np.ndarray, size: int, matrix: tuple) -> None:
    """Multiply each pixel by a 3×3 matrix, given as nine numbers."""
    r, g, b = planes[0], planes[1], planes[2]
    m0, m1, m2, m3, m4, m5, m6, m7, m8 = matrix
    for i in range(u64(size)):
        x, y, z = r[i], g[i], b[i]
        r[i], g[i], b[i] = m0 * x + m1 * y + m2 * z, m3 * x + m4 * y + m5 * z, m6 * x + m7 * y + m8 * z


@stage
def crop(source: np.ndarray, start: int, stride: int, rows: int, columns: int, target: np.ndarray, place: int) -> None:
    """Copy a window that begins at `start` in one array to consecutive entries from `place` in another."""
    for row in range(rows):
        copy_items(source, start + row * stride, target, place + row * columns, columns)
