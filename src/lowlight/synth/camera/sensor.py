"""From light to a noisy Bayer frame.

The frame is kept white-balanced, so a channel's gain shows as a factor on its noise, offsets and steps.
"""

from statistics import NormalDist

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32
from numpy import uint64 as u64

from . import noise
from .planes import HALF, ONE, TWO, ZERO, inline, pick, stage

FULL_WELL = f32(1.25)  # over white, so that noise leaves burnt-out areas white
CLIPPED_WITHIN = 4  # deviations: further from black, nothing is clipped


def _lowering() -> np.ndarray:
    """How far below a mean m a unit normal must be centred, so that its clipped mean is m. Tabulated against √m."""
    centres = np.linspace(-5, CLIPPED_WITHIN + 1, 2001)
    means = np.array([t * NormalDist().cdf(t) + NormalDist().pdf(t) for t in centres])
    return np.interp(CLIPPED_WITHIN * np.linspace(0, 1, 1024) ** 2, means, means - centres).astype(f32)


_LOWERING = _lowering()


@inline
def colour_matrix(p: np.void) -> tuple:
    """From the sensor's colours to the picture's. It takes out what the filters let through of their neighbours."""
    k = (p["colour_matrix"] - ONE) * f32(2 / 3)
    green, far = -k * p["green_overlap"], -k * (ONE - p["green_overlap"])
    return ONE + k, green, far, -HALF * k, ONE + k, -HALF * k, far, green, ONE + k


@inline
def invert(matrix: tuple) -> tuple:
    a, b, c, d, e, f, g, h, i = matrix
    k = ONE / (a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g))
    return (
        k * (e * i - f * h), k * (c * h - b * i), k * (b * f - c * e),
        k * (f * g - d * i), k * (a * i - c * g), k * (c * d - a * f),
        k * (d * h - e * g), k * (b * g - a * h), k * (a * e - b * d),
    )  # fmt: skip


@stage
def mosaic(scene: np.ndarray, sites: np.ndarray, light: np.ndarray) -> None:
    r, g, b = scene[0], scene[1], scene[2]
    for i in range(len(sites)):
        light[i] = max(pick(sites[i], r[i], g[i], b[i]), ZERO)


@stage
def add_shot_and_read_noise(light: np.ndarray, p: np.void, sites: np.ndarray, z: np.ndarray, frame: np.ndarray) -> None:
    (shot, read), tail, red, blue = noise.variances(p), p["tail"], p["gain_red"], p["gain_blue"]
    for i in range(len(sites)):
        gain = pick(sites[i], red, ONE, blue)
        frame[i] = light[i] + noise.shot_and_read(z[i], light[i], shot * gain, read * gain * gain, tail)


@stage
def row_offsets(
    p: np.void, first_row: int, row_numbers: np.ndarray, stride: int, spare: np.ndarray, out: np.ndarray
) -> None:
    """A standard normal for each row, repeated along it."""
    noise.fill_normal(spare, p["key"], noise.ROWS, first_row, row_numbers)
    for row in range(len(row_numbers)):
        value, place = spare[row], u64(row * stride)
        for x in range(u64(stride)):
            out[place + x] = value


@stage
def add_bands(rgb: np.ndarray, bands: np.ndarray, p: np.void, size: int) -> None:
    """Row noise. It is added past the demosaic, so that its bands are as strong whether or not a photo is reduced."""
    for c, gain in enumerate((p["gain_red"], ONE, p["gain_blue"])):
        plane, band = rgb[c], gain * p["row_noise"] * p["sigma_c"]
        for i in range(u64(size)):
            plane[i] += band * bands[i]


@stage
def add_offsets(frame: np.ndarray, p: np.void, sites: np.ndarray, offsets: np.ndarray, size: f32) -> None:
    """Add `offsets` of this size, in units of the read noise."""
    green = size * p["sigma_c"]
    red, blue = green * p["gain_red"], green * p["gain_blue"]
    for i in range(len(sites)):
        frame[i] += pick(sites[i], red, green, blue) * offsets[i]


@stage
def add_hot_pixels(frame: np.ndarray, p: np.void, sites: np.ndarray, first: int, positions: np.ndarray) -> None:
    """A hot site gains u⁴ of full scale, for a uniform u: most are faint, and a few are white."""
    key0, key1 = noise.split_key(p["sensor_key"], noise.HOT_PIXELS)
    scale, red, blue = f32(2**-31) / max(p["hot_pixels"], f32(2**-31)), p["gain_red"], p["gain_blue"]
    for i in range(len(sites)):
        bits = noise.random_bits(u32(u32(first) + positions[i]), key0, key1)
        u = max(ONE - f32(np.int32(bits >> u32(1))) * scale, ZERO)
        frame[i] += pick(sites[i], red, ONE, blue) * (u * u) * (u * u)


@stage
def clip_at_black(frame: np.ndarray, light: np.ndarray, p: np.void, sites: np.ndarray) -> None:
    """A converter with no pedestal cuts the noise off at black. The mean is kept, so that only skews it."""
    shot, read, share = p["sigma_s"] * p["sigma_s"], p["sigma_c"] * p["sigma_c"], p["black_clipping"]
    red, blue, last = p["gain_red"], p["gain_blue"], f32(len(_LOWERING) - 1)
    for i in range(len(sites)):
        gain = pick(sites[i], red, ONE, blue)
        deviation = np.sqrt(gain * (light[i] * shot + gain * read)) + f32(1e-20)
        place = np.int32(min(np.sqrt(light[i] / (f32(CLIPPED_WITHIN) * deviation)), ONE) * last + HALF)
        frame[i] += share * (max(frame[i] - deviation * _LOWERING[u32(place)], ZERO) - frame[i])


@stage
def add_black_error(frame: np.ndarray, p: np.void, sites: np.ndarray) -> None:
    red, green, blue = p["black_red"] * p["sigma_c"], p["black_green"] * p["sigma_c"], p["black_blue"] * p["sigma_c"]
    for i in range(len(sites)):
        frame[i] += pick(sites[i], red, green, blue)


@stage
def quantise(frame: np.ndarray, p: np.void, sites: np.ndarray) -> None:
    """Round to the converter's steps. Its pedestal keeps what lies below black."""
    green = ONE / (TWO ** p["bits"] - ONE)
    red, blue = green * p["gain_red"], green * p["gain_blue"]
    for i in range(len(sites)):
        step = pick(sites[i], red, green, blue)
        frame[i] = np.rint(frame[i] / step) * step


@stage
def saturate(scene: np.ndarray, size: int) -> None:
    """A sensor holds only so much light, which limits how far the demosaic rings at a lamp's edge."""
    for plane in scene[0], scene[1], scene[2]:
        for i in range(u64(size)):
            plane[i] = min(plane[i], FULL_WELL)


@stage
def undo_white_balance(
    frame: np.ndarray, bands: np.ndarray, band: f32, p: np.void, sites: np.ndarray, raw: np.ndarray
) -> None:
    """The frame as a RAW file holds it, with `band` times the bands."""
    red, blue = ONE / p["gain_red"], ONE / p["gain_blue"]
    for i in range(len(sites)):
        raw[i] = frame[i] * pick(sites[i], red, ONE, blue) + band * bands[i]
