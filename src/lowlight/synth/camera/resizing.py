"""A photo that was reduced from a larger sensor, modelled by what that does to its noise.

Several sites of each colour then fall in one pixel. So the demosaic's errors fade, and part of the noise is replaced by
a grain that has no Bayer pattern. The geometry stays as it is.
"""

import numpy as np
from numpy import float32 as f32
from numpy import uint64 as u64

from . import noise
from .planes import ONE, TWO, ZERO, mix_colours, stage


@stage
def fade_mosaic(frame: np.ndarray, light: np.ndarray, p: np.void, size: int) -> None:
    """Keep only the shares of the picture and of the noise that still go through the demosaic."""
    aliasing, kept = p["aliasing"], np.sqrt(ONE - p["reduction"])
    for i in range(u64(size)):
        frame[i] = aliasing * light[i] + kept * (frame[i] - light[i])


@stage
def make_grain(
    p: np.void, first: int, positions: np.ndarray, stride: int, spare: np.ndarray, grain: np.ndarray
) -> None:
    """Three planes of unit variance, with the capture's correlation between neighbours and between colours."""
    for c in range(3):
        noise.fill_normal(grain[c], p["key"], noise.GRAIN + c, first, positions)
        if p["blotches"]:
            _add_coarse_grain(grain[c], len(positions), stride, p["blotches"], spare)
    own, total = np.sqrt(ONE - p["channel_correlation"]), np.sqrt(ONE + TWO * p["channel_correlation"])
    k = (total - own) / f32(3)
    mix_colours(grain, len(positions), (own + k, k, k, k, own + k, k, k, k, own + k))


@stage
def _add_coarse_grain(z: np.ndarray, size: int, stride: int, weight: f32, spare: np.ndarray) -> None:
    """Add `weight` times a blurred copy to white noise, both of unit variance, and return to unit variance."""
    s, two = u64(stride), u64(2)
    for j in range(u64(size - 4)):
        spare[j + two] = z[j] + z[j + u64(4)] + TWO * (z[j + u64(1)] + z[j + u64(3)]) + f32(3) * z[j + two]
    norm = ONE / np.sqrt(ONE + f32(18 / 19) * weight + weight * weight)
    for j in range(u64(size - 4 * stride - 4)):
        i = j + two * s + two
        blur = spare[i - two * s] + spare[i + two * s] + TWO * (spare[i - s] + spare[i + s])
        z[i] = norm * (z[i] + weight * f32(1 / 19) * (blur + f32(3) * spare[i]))


@stage
def add_reduced(rgb: np.ndarray, scene: np.ndarray, grain: np.ndarray, p: np.void, size: int) -> None:
    """Add what `fade_mosaic` took away. A black-level error does not average out, so it returns whole."""
    (shot, read), tail = noise.variances(p), p["tail"]
    direct, fresh = ONE - p["aliasing"], np.sqrt(p["reduction"])
    faded = (ONE - np.sqrt(ONE - p["reduction"])) * p["sigma_c"]
    gains, blacks = (p["gain_red"], ONE, p["gain_blue"]), (p["black_red"], p["black_green"], p["black_blue"])
    for c in range(3):
        out, light, z, gain = rgb[c], scene[c], grain[c], gains[c]
        black = faded * blacks[c]
        for i in range(u64(size)):
            own = noise.shot_and_read(z[i], max(light[i], ZERO), shot * gain, read * gain * gain, tail)
            out[i] += direct * light[i] + fresh * own + black
