"""From a Bayer frame to displayed levels."""

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from .planes import HALF, QUARTER, clip, inline, pick, stage

COARSE_LUMA = f32(0.25)  # luma's threshold at the second scale, over that at the first


@stage
def demosaic(frame: np.ndarray, sites: np.ndarray, stride: int, k: f32, rgb: np.ndarray) -> None:
    """Bilinear interpolation plus `k` times Malvar, He and Cutler's gradient correction."""
    r, g, b = rgb[0], rgb[1], rgb[2]
    s, one, two = u64(stride), u64(1), u64(2)
    for j in range(len(sites) - 4 * stride - 4):
        i = u64(j) + two * s + two
        centre, site = frame[i], sites[i]
        across, down = frame[i - one] + frame[i + one], frame[i - s] + frame[i + s]
        corners = frame[i - s - one] + frame[i - s + one] + frame[i + s - one] + frame[i + s + one]
        far_across, far_down = frame[i - two] + frame[i + two], frame[i - two * s] + frame[i + two * s]
        laplacian = k * (f32(4) * centre - far_across - far_down)
        green = f32(1 / 4) * (across + down) + f32(1 / 8) * laplacian
        opposite = f32(1 / 4) * corners + f32(3 / 16) * laplacian
        in_row = HALF * across + k * f32(1 / 8) * (f32(5) * centre - corners - far_across + HALF * far_down)
        in_column = HALF * down + k * f32(1 / 8) * (f32(5) * centre - corners - far_down + HALF * far_across)
        r[i] = pick(site, centre, in_row if site == 1 else in_column, opposite)
        g[i] = pick(site, green, centre, green)
        b[i] = pick(site, opposite, in_column if site == 1 else in_row, centre)


@stage
def to_luma_and_chroma(planes: np.ndarray, size: int) -> None:
    """Of √L, in which shot noise is the same at every brightness."""
    r, g, b = planes[0], planes[1], planes[2]
    for i in range(u64(size)):
        red, green, blue = np.sqrt(clip(r[i])), np.sqrt(clip(g[i])), np.sqrt(clip(b[i]))
        luma = QUARTER * (red + blue) + HALF * green
        r[i], g[i], b[i] = luma, red - luma, blue - luma


@stage
def from_luma_and_chroma(planes: np.ndarray, size: int) -> None:
    r, g, b = planes[0], planes[1], planes[2]
    for i in range(u64(size)):
        red, green, blue = clip(r[i] + g[i]), clip(r[i] - HALF * (g[i] + b[i])), clip(r[i] + b[i])
        r[i], g[i], b[i] = red * red, green * green, blue * blue


@stage
def _smooth(plane: np.ndarray, size: int, stride: int, gap: int, out: np.ndarray) -> None:
    """The 3×3 binomial filter, with its taps `gap` apart."""
    d, s, edge = u64(gap), u64(gap * stride), gap * (stride + 1)
    for j in range(u64(size - 2 * edge)):
        i = j + u64(edge)
        corners = plane[i - s - d] + plane[i - s + d] + plane[i + s - d] + plane[i + s + d]
        sides = plane[i - s] + plane[i + s] + plane[i - d] + plane[i + d]
        out[i] = f32(1 / 16) * corners + f32(1 / 8) * sides + QUARTER * plane[i]


@inline
def _core(detail: f32, threshold_squared: f32) -> f32:
    return detail * (detail * detail / (detail * detail + threshold_squared + f32(1e-20)))


@stage
def reduce_noise(planes: np.ndarray, p: np.void, size: int, stride: int, spare: np.ndarray) -> None:
    """Coring at two scales: detail that is small beside the noise is dropped, and edges are kept."""
    fine, coarse, variance = spare[0], spare[1], spare[2]
    shot, sigma_c, edge = p["sigma_s"] * p["sigma_s"], p["sigma_c"], 3 * (stride + 1)
    for c in range(3):
        plane, strength = planes[c], p["chroma_denoise"] if c else p["luma_denoise"]
        _smooth(plane, size, stride, 1, fine)
        if c == 0:  # the variance of √L, which stays finite at black
            for i in range(u64(edge), u64(size - edge)):
                variance[i] = QUARTER * (shot + sigma_c * sigma_c / (fine[i] * fine[i] + sigma_c + f32(1e-20)))
        if strength:
            _smooth(fine, size, stride, 2, coarse)
            first = strength * strength
            second = first if c else first * COARSE_LUMA * COARSE_LUMA
            for i in range(u64(edge), u64(size - edge)):
                kept = _core(plane[i] - fine[i], first * variance[i]) + _core(fine[i] - coarse[i], second * variance[i])
                plane[i] = coarse[i] + kept


@stage
def sharpen(luma: np.ndarray, amount: f32, size: int, stride: int, spare: np.ndarray) -> None:
    """An unsharp mask."""
    _smooth(luma, size, stride, 1, spare)
    for i in range(u64(stride + 1), u64(size - stride - 1)):
        luma[i] += amount * (luma[i] - spare[i])


@stage
def respond(planes: np.ndarray, table: np.ndarray, margin: int, steps: np.ndarray, out: np.ndarray) -> None:
    """Clip, apply the response curve (tabulated against √L), drop the margin and interleave into `out` (H×3W)."""
    last, rows, width = f32(len(table) - 1), out.shape[0], out.shape[1] // 3
    stride = width + 2 * margin
    first = u64(margin * stride + margin)
    for c in range(3):
        plane, index = planes[c], steps[c]
        for i in range(u64((rows - 1) * stride + width)):
            index[i] = np.int32(np.sqrt(clip(plane[first + i])) * last + HALF)
    for row in range(rows):
        start = u64(row * stride)
        for x in range(u64(width)):
            for c in range(3):
                out[u64(row), u64(3) * x + u64(c)] = table[steps[c, start + x]]
