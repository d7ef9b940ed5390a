"""One stage of BM3D on one tile: group, transform, shrink, transform back and add up."""

import numpy as np
from numba import njit

from ....support.compiling import compiled
from .blocks import AREA, at_least, cut, full, get, paste, put, total
from .matching import CANDIDATES, SEARCH_RADIUS, STEP, block_distances, cell_distances, choose_group

TINY = 1e-30


@compiled
def filter_tile(
    noisy: np.ndarray,
    pilot: np.ndarray,
    wiener: bool,
    levels: np.ndarray,
    most: int,
    bases: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add each filtered block, weighted, to `sums`, and its weight to `weights` at its top left corner.

    `noisy`, `pilot`, `sums` and `weights` are C×H×W, with SEARCH_RADIUS pixels around the reference blocks. Blocks
    are matched on the pilot's first channel, which is infinite outside the image. `levels` gives each reference block's
    hard threshold or Wiener noise level. `bases` holds the 8×8 transform, its transpose, its inverse and that
    transposed.
    """
    channels, height, stride = noisy.shape
    rows, columns = levels.shape
    guide, corners = pilot.reshape(-1), weights.reshape(-1)
    cells = np.empty((2, columns + 1, CANDIDATES), np.float32)
    upper, lower = cells[0], cells[1]
    distances = np.empty(CANDIDATES, np.float32)
    keys = distances.view(np.int32)
    shortlist, shifts = np.empty(CANDIDATES + 1, np.int32), np.empty(CANDIDATES, np.int64)
    group, model = np.empty((most, AREA), np.float32), np.empty((most, AREA), np.float32)
    spare_mean = np.ones((2, AREA), np.float32)
    spare_mean[0, 0] = 0
    for row in range(-1, rows):
        upper, lower = lower, upper
        for column in range(columns + 1):
            cell_distances(
                guide,
                (SEARCH_RADIUS + (row + 1) * STEP) * stride + SEARCH_RADIUS + column * STEP,
                stride,
                lower[column],
            )
        for column in range(columns if row >= 0 else 0):
            block_distances(upper, lower, column, distances)
            size = choose_group(keys, most, stride, shortlist, shifts)
            variance = levels[row, column] ** 2
            for channel in range(channels):
                at = (channel * height + SEARCH_RADIUS + row * STEP) * stride + SEARCH_RADIUS + column * STEP
                _analyse(noisy, at, stride, shifts, size, bases, group)
                if wiener:
                    _analyse(pilot, at, stride, shifts, size, bases, model)
                kept = _shrink(group, model if wiener else group, size, wiener, variance, spare_mean)
                weight = 1 / (variance * max(kept, 1))
                _synthesise(group, size, bases, weight, sums, at, stride, shifts)
                for member in range(size):
                    corners[at + shifts[member]] += weight


@njit
def _analyse(
    image: np.ndarray, at: int, stride: int, shifts: np.ndarray, size: int, bases: np.ndarray, group: np.ndarray
) -> None:
    left, right = get(bases, 0), get(bases, 1)
    for member in range(size):
        put(group, member, left @ cut(image, at + shifts[member], stride) @ right)
    span = 1
    while span < size:
        _haar_level(group, size, span)
        span *= 2


@njit
def _synthesise(
    group: np.ndarray,
    size: int,
    bases: np.ndarray,
    weight: float,
    sums: np.ndarray,
    at: int,
    stride: int,
    shifts: np.ndarray,
) -> None:
    span = size // 2
    while span:
        _haar_level(group, size, span)
        span //= 2
    left, right = get(bases, 2) * full(weight), get(bases, 3)
    for member in range(size):
        corner = at + shifts[member]
        paste(sums, corner, stride, cut(sums, corner, stride) + left @ get(group, member) @ right)


@njit
def _haar_level(group: np.ndarray, size: int, span: int) -> None:
    """One level of the orthonormal Haar transform across the group. It is its own inverse."""
    scale = full(0.5**0.5)
    for member in range(0, size, 2 * span):
        first, second = get(group, member) * scale, get(group, member + span) * scale
        put(group, member, first + second)
        put(group, member + span, first - second)


@njit
def _shrink(
    group: np.ndarray, model: np.ndarray, size: int, wiener: bool, variance: float, spare_mean: np.ndarray
) -> float:
    """Scale the coefficients by gains read from `model`, and return the sum of the squared gains.

    The group's mean is never shrunk, which would darken the shadows.
    """
    kept = full(0.0)
    for member in range(size):
        power = get(model, member) * get(model, member)
        noise = get(spare_mean, min(member, 1)) * full(variance)
        gain = power / (power + noise + full(TINY)) if wiener else at_least(power, noise)
        put(group, member, get(group, member) * gain)
        kept = kept + gain * gain
    return total(kept)
