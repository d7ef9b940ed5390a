"""From a displayed photo to the light that falls on the sensor."""

import math

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from ...support.compiling import copy_items
from . import margins
from .planes import HALF, ONE, ZERO, inline, stage

VEIL = 0.18  # light that is scattered over the whole frame is the scene's mean: mid grey
BURNT_FROM = 0.75  # of white: above this, a displayed photo is taken to have lost its highlights

radii = stage(margins.radii)


@inline
def level_index(level: int, scale: f32) -> u32:
    return u32(f32(level) * scale + HALF)


@stage
def undo_response(
    tile: np.ndarray, border: int, inverse: np.ndarray, scale: f32, table: np.ndarray, scene: np.ndarray
) -> None:
    """Linear planes from a tile (H×3W), less its outer `border`. `inverse` is read at `scale` times a level."""
    rows, columns = tile.shape[0] - 2 * border, tile.shape[1] // 3 - 2 * border
    r, g, b = scene[0], scene[1], scene[2]
    for level in range(len(table)):
        table[level] = inverse[level_index(level, scale)]
    for row in range(rows):
        y, place = u64(row + border), u64(row * columns)
        for x in range(u64(columns)):
            i, k = place + x, u64(3) * (x + u64(border))
            red, green, blue = tile[y, k], tile[y, k + u64(1)], tile[y, k + u64(2)]
            if tile.itemsize == 1:
                r[i], g[i], b[i] = table[red], table[green], table[blue]
            else:
                r[i], g[i] = inverse[level_index(red, scale)], inverse[level_index(green, scale)]
                b[i] = inverse[level_index(blue, scale)]


@stage
def guess_highlights(scene: np.ndarray, size: int, brightest: f32) -> None:
    """Make what is burnt out up to `brightest` times as bright as white."""
    r, g, b = scene[0], scene[1], scene[2]
    for i in range(u64(size)):
        burnt = max((r[i] + g[i] + b[i] - f32(3 * BURNT_FROM)) * f32(1 / (3 - 3 * BURNT_FROM)), ZERO)
        gain = ONE + (brightest - ONE) * burnt * burnt * burnt
        r[i], g[i], b[i] = gain * r[i], gain * g[i], gain * b[i]


@stage
def restore_highlights(scene: np.ndarray, headroom: np.ndarray, border: int) -> None:
    """Multiply by what a linear source (H×3W) had above white."""
    rows, columns = headroom.shape[0] - 2 * border, headroom.shape[1] // 3 - 2 * border
    for row in range(rows):
        for x in range(columns):
            for c in range(3):
                scene[c, row * columns + x] *= headroom[row + border, 3 * (x + border) + c]


@stage
def _convolve(source: np.ndarray, start: int, end: int, step: int, taps: np.ndarray, out: np.ndarray) -> None:
    """A symmetric filter along rows (`step` 1) or columns (`step` the stride). `taps` runs outward from the centre."""
    first, count, centre = u64(start), u64(end - start), taps[0]
    for j in range(count):
        out[first + j] = centre * source[first + j]
    for k in range(1, len(taps), 2):  # two pairs a pass halves the stores
        last = min(k + 1, len(taps) - 1)
        _add_pairs(source, start, end - start, k * step, last * step, taps[k], taps[last] * f32(last > k), out)


@stage
def _add_pairs(
    source: np.ndarray, start: int, count: int, near: int, far: int, inner: f32, outer: f32, out: np.ndarray
) -> None:
    a, b, c, d, here = u64(start - near), u64(start + near), u64(start - far), u64(start + far), u64(start)
    for j in range(u64(count)):
        out[here + j] += inner * (source[a + j] + source[b + j]) + outer * (source[c + j] + source[d + j])


@stage
def gaussian_blur(
    scene: np.ndarray, size: int, stride: int, sigma: f32, radius: int, share: f32, spare: np.ndarray
) -> None:
    """Spread `share` of each pixel's light into a Gaussian."""
    taps, total = spare[2, : radius + 1], -1.0
    for k in range(radius + 1):
        taps[k] = math.exp(-0.5 * (k / sigma) ** 2)
        total += 2 * taps[k]
    for k in range(radius + 1):
        taps[k] /= total
    start, end, down, across = radius * stride, size - radius * stride, spare[0], spare[1]
    for c in range(3):
        plane = scene[c]
        _convolve(plane, start, end, stride, taps, down)
        _convolve(down, start + radius, end - radius, 1, taps, plane if share == ONE else across)
        if share < ONE:
            for i in range(u64(start + radius), u64(end - radius)):
                plane[i] += share * (across[i] - plane[i])


@stage
def motion_blur(
    scene: np.ndarray, size: int, stride: int, length: f32, radius: int, angle: f32, total: np.ndarray
) -> None:
    """The mean of bilinear samples along a line through each pixel. It is centred, so nothing moves."""
    edge, samples = radius * (stride + 1), math.ceil(length) + 1
    count, one, s = u64(size - 2 * edge), u64(1), u64(stride)
    for c in range(3):
        plane = scene[c]
        for j in range(count):
            total[j] = ZERO
        for sample in range(samples):
            along = length * (sample / (samples - 1) - 0.5)
            y, x = along * math.sin(angle), along * math.cos(angle)
            first = u64(edge + math.floor(y) * stride + math.floor(x))
            down, right, weight = f32(y - math.floor(y)), f32(x - math.floor(x)), f32(1 / samples)
            for j in range(count):
                i = first + j
                top = plane[i] + right * (plane[i + one] - plane[i])
                bottom = plane[i + s] + right * (plane[i + s + one] - plane[i + s])
                total[j] += weight * max(top + down * (bottom - top), ZERO)
        copy_items(total, 0, plane, edge, size - 2 * edge)


@stage
def expose(scene: np.ndarray, p: np.void, ys: np.ndarray, xs: np.ndarray) -> None:
    """Add the veil, and scale the light by the exposure, its colour, and its fall away from a lamp."""
    clear, veil = ONE - p["veil"], p["veil"] * f32(VEIL)
    exposure, falloff, y, x = p["exposure"], p["falloff"], p["lamp_y"], p["lamp_x"]
    r, g, b, red, blue = scene[0], scene[1], scene[2], p["tint_red"], p["tint_blue"]
    for i in range(len(ys)):
        gain = exposure / (ONE + falloff * ((ys[i] - y) * (ys[i] - y) + (xs[i] - x) * (xs[i] - x)))
        r[i] = gain * red * (clear * r[i] + veil)
        g[i] = gain * (clear * g[i] + veil)
        b[i] = gain * blue * (clear * b[i] + veil)
