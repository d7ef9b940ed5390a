"""Pictures in linear light, where white is 1 and lamps lie far above it."""

from functools import cache

import numpy as np
from numpy.typing import DTypeLike

from ..support.arrays import LUMA, from_float

MID_GREY = 0.18
METERED = (0.1, 0.9)  # a meter passes over the darkest and the brightest tenth, as these quantiles of brightness
BRIGHTEST = 1e4  # times white: the sun itself would leave nothing of a float's precision around it


def srgb(light: np.ndarray) -> np.ndarray:
    """The sRGB curve, from and to 0..1."""
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def from_srgb(shown: np.ndarray) -> np.ndarray:
    """The inverse of `srgb`."""
    return np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)


def to_display(light: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """As an integer sRGB image, clipped at white."""
    return _levels(np.dtype(dtype))[from_float(light, np.uint16)]


def meter(light: np.ndarray) -> np.ndarray:
    """Scale H×W×3 floats in place, so that their geometric mean brightness is mid grey."""
    brightness = light[::4, ::4] @ LUMA
    if len(lit := brightness[brightness > 0]):
        light *= MID_GREY / np.exp(np.log(lit.clip(*np.quantile(lit, METERED))).mean())
    return light.clip(0, BRIGHTEST, out=light)


@cache
def _levels(dtype: np.dtype) -> np.ndarray:
    return from_float(srgb(np.linspace(0, 1, 2**16)), dtype)
