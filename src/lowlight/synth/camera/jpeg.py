"""What baseline JPEG with 4:2:0 colour does to pixels. No file is made, which would take several times as long.

All blocks of a picture are transformed at once, from an array that is laid out as [row][column][block].
"""

from functools import lru_cache

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from ...support.compiling import copy_items
from .planes import HALF, ONE, QUARTER, ZERO, inline, stage, white_of

# The quantisation steps at quality 50: tables K.1 and K.2 of ITU-T T.81.
LUMA_STEPS = np.array(
    [
        [16, 11, 10, 16, 24, 40, 51, 61],
        [12, 12, 14, 19, 26, 58, 60, 55],
        [14, 13, 16, 24, 40, 57, 69, 56],
        [14, 17, 22, 29, 51, 87, 80, 62],
        [18, 22, 37, 56, 68, 109, 103, 77],
        [24, 35, 55, 64, 81, 104, 113, 92],
        [49, 64, 78, 87, 103, 121, 120, 101],
        [72, 92, 95, 98, 112, 100, 103, 99],
    ]
)
CHROMA_STEPS = np.pad(
    [[17, 18, 24, 47], [18, 21, 26, 66], [24, 26, 56, 99], [47, 66, 99, 99]], (0, 4), constant_values=99
)
_k = np.arange(8)
COSINES = (np.cos(np.pi / 8 * _k[:, None] * (_k + 0.5)) * np.where(_k, 0.5, 8**-0.5)[:, None]).astype(f32)
_INVERSE = COSINES.T.copy()
Blocks = tuple[np.ndarray, np.ndarray, np.ndarray]


@lru_cache(4)
def lay_out_blocks(height: int, width: int) -> Blocks:
    """Where each entry of the blocks comes from in the Y, Cb and Cr planes, the reverse, and each entry's step."""
    half = (height + 1) // 2, (width + 1) // 2
    sources, owns, steps, start = [], [], [], 0
    for shape, table in ((height, width), LUMA_STEPS), (half, CHROMA_STEPS), (half, CHROMA_STEPS):
        numbers = start + np.arange(shape[0] * shape[1], dtype=np.uint32).reshape(shape)
        padding = (0, -shape[0] % 8), (0, -shape[1] % 8)
        sources.append(_by_block(np.pad(numbers, padding, "edge")))
        owns.append(_by_block(np.pad(np.ones(shape, bool), padding)))
        steps.append(np.broadcast_to(table.T[..., None], sources[-1].shape))
        start += numbers.size
    source, own, step = (np.concatenate(parts, 2).ravel() for parts in (sources, owns, steps))
    place = np.empty(start, np.uint32)
    place[source[own]] = np.flatnonzero(own)
    return source, place, step.astype(f32)


def _by_block(plane: np.ndarray) -> np.ndarray:
    return plane.reshape(len(plane) // 8, 8, -1, 8).transpose(1, 3, 0, 2).reshape(8, 8, -1)


@stage
def compress(levels: np.ndarray, quality: f32, blocks: Blocks, planes: np.ndarray, spare: np.ndarray) -> None:
    """Compress and decompress H×3W levels in place."""
    (source, place, steps), height, width = blocks, levels.shape[0], levels.shape[1] // 3
    white, flat, size = white_of(levels), levels.reshape(-1), height * width
    samples, a, b, chroma = spare[0], spare[1], spare[2], (len(place) - size) // 2
    _to_ycbcr(flat, f32(255) / white, samples, planes[1], planes[2])
    for c in range(2):
        _halve(planes[1 + c], height, width, samples[size + c * chroma :])
    for i in range(len(source)):
        a[i] = samples[source[i]]
    _transform(a, COSINES, len(source), b)
    percent = np.floor(f32(5000) / quality) if quality < 50 else f32(200) - f32(2) * quality  # as libjpeg scales
    for i in range(len(source)):
        step = min(max(np.floor((steps[i] * percent + f32(50.5)) * f32(0.01)), ONE), f32(255))
        a[i] = np.copysign(np.floor(abs(b[i]) / step + f32(0.5001)), b[i]) * step
    _transform(a, _INVERSE, len(source), b)
    for i in range(len(source)):
        b[i] = _byte(b[i] + f32(128)) - f32(128)
    for i in range(len(place)):
        samples[i] = b[place[i]]
    for c in range(2):
        _double(samples[size + c * chroma :], height, width, a, planes[1 + c])
    _to_rgb(samples, planes[1], planes[2], white / f32(255), flat)


@inline
def _byte(x: f32) -> f32:
    return min(max(np.floor(x + HALF), ZERO), f32(255))


@stage
def _to_ycbcr(flat: np.ndarray, scale: f32, y: np.ndarray, cb: np.ndarray, cr: np.ndarray) -> None:
    """All three are centred on zero."""
    for i in range(u64(len(flat) // 3)):
        k = u64(3) * i
        r, g, b = scale * f32(flat[k]), scale * f32(flat[k + u64(1)]), scale * f32(flat[k + u64(2)])
        luma = f32(0.299) * r + f32(0.587) * g + f32(0.114) * b
        y[i], cb[i], cr[i] = (
            np.rint(luma) - f32(128),
            np.rint((b - luma) * f32(1 / 1.772)),
            np.rint((r - luma) * f32(1 / 1.402)),
        )


@stage
def _to_rgb(y: np.ndarray, cb: np.ndarray, cr: np.ndarray, scale: f32, flat: np.ndarray) -> None:
    for i in range(u64(len(flat) // 3)):
        luma, k = y[i] + f32(128), u64(3) * i
        flat[k] = np.int32(scale * _byte(luma + f32(1.402) * cr[i]))
        flat[k + u64(1)] = np.int32(scale * _byte(luma - f32(0.344136) * cb[i] - f32(0.714136) * cr[i]))
        flat[k + u64(2)] = np.int32(scale * _byte(luma + f32(1.772) * cb[i]))


@stage
def _halve(plane: np.ndarray, height: int, width: int, out: np.ndarray) -> None:
    columns = (width + 1) // 2
    for row in range((height + 1) // 2):
        top, bottom = u64(2 * row * width), u64(min(2 * row + 1, height - 1) * width)
        for x in range(columns):
            left, right = u64(2 * x), u64(min(2 * x + 1, width - 1))
            total = plane[top + left] + plane[top + right] + plane[bottom + left] + plane[bottom + right]
            out[u64(row * columns + x)] = np.rint(QUARTER * total)


@stage
def _double(half: np.ndarray, height: int, width: int, wide: np.ndarray, out: np.ndarray) -> None:
    """Bilinear enlargement, as decoders do it."""
    rows, columns = (height + 1) // 2, (width + 1) // 2
    for row in range(rows):
        start, first = row * columns, row * width
        before = here = half[u64(start)]
        for x in range(columns):  # an odd width writes one entry too many, which the next row replaces
            after = half[u64(start + min(x + 1, columns - 1))]
            wide[u64(first + 2 * x)] = here + QUARTER * (before - here)
            wide[u64(first + 2 * x + 1)] = here + QUARTER * (after - here)
            before, here = here, after
    for row in range(height):
        other = min(max(row // 2 + 2 * (row % 2) - 1, 0), rows - 1)
        near, far, place = u64(row // 2 * width), u64(other * width), u64(row * width)
        for x in range(u64(width)):
            out[place + x] = np.rint(f32(0.75) * wide[near + x] + QUARTER * wide[far + x])


@stage
def _transform(a: np.ndarray, matrix: np.ndarray, size: int, b: np.ndarray) -> None:
    """Apply the matrix along both axes of each block, from `a` to `b`. The axes change places, and `a` is spoilt."""
    count = size // 64
    _combine_rows(a, matrix, size // 8, b)
    for row in range(8):
        for column in range(8):
            copy_items(b, (8 * row + column) * count, a, (8 * column + row) * count, count)
    _combine_rows(a, matrix, size // 8, b)


@stage
def _combine_rows(rows: np.ndarray, matrix: np.ndarray, length: int, out: np.ndarray) -> None:
    for k in range(8):
        place = u64(k * length)
        weights = (
            matrix[k, 0], matrix[k, 1], matrix[k, 2], matrix[k, 3],
            matrix[k, 4], matrix[k, 5], matrix[k, 6], matrix[k, 7],
        )  # fmt: skip
        for i in range(u64(length)):
            total = ZERO
            for j in range(8):
                total += weights[j] * rows[u64(j * length) + i]
            out[place + i] = total
