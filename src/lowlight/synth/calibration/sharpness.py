"""How soft a photo is, from how much of its edges' contrast lies at a fine scale.

A scene's power falls as a known power of frequency, and a lens multiplies it by a Gaussian. The ratio of two bands'
energies then gives that Gaussian's width.
"""

import cv2
import numpy as np

from ...support.arrays import LUMA
from .measuring import UNIT

SCALES = (1.0, 2.0, 4.0)  # pixels: the two bands lie between these Gaussians
SCENE_FALLOFF = 2.2  # of the power spectrum of sharp, reduced photos, which is what the sources are
WIDTHS = np.linspace(0, 5, 51)
EDGE_SHARE, FLAT_SHARE = 0.15, 0.2  # of the units, with the most contrast and with the least
FEWEST_EDGES = 4
ROUNDING_ENERGY = 0.01  # grey levels squared: an edge must have more, even where there is no noise
LEAST_CONTRAST = 6  # an edge's energy in the coarse band, over that of the flat areas
MOST_UNITS = 128  # along each side; of a larger photo, the middle


def softness(photo: np.ndarray, usable: np.ndarray) -> float:
    """The blur in pixels, or NaN if the photo's usable units show no edges above its noise."""
    top, left = (max(0, count - MOST_UNITS) // 2 for count in usable.shape)
    usable = usable[top : top + MOST_UNITS, left : left + MOST_UNITS]
    luma = photo[top * UNIT :, left * UNIT :][: len(usable) * UNIT, : usable.shape[1] * UNIT].astype(np.float32) @ LUMA
    if not usable.any():
        return np.nan
    blurred = np.array([cv2.GaussianBlur(luma, (0, 0), scale) for scale in SCALES])
    bands = np.square(np.diff(blurred, axis=0))
    energies = np.array([cv2.resize(band, usable.shape[::-1], interpolation=cv2.INTER_AREA)[usable] for band in bands])
    contrast = energies[1]
    floor = energies[:, contrast <= np.quantile(contrast, FLAT_SHARE)].mean(1)
    above_noise = contrast > LEAST_CONTRAST * floor[1] + ROUNDING_ENERGY
    edges = above_noise & (contrast >= np.quantile(contrast, 1 - EDGE_SHARE))
    if edges.sum() < FEWEST_EDGES:
        return np.nan
    fine, coarse = (energies[:, edges] - floor[:, None]).mean(1)
    return float(np.interp(-fine / coarse, -_expected_ratios(), WIDTHS))


def _expected_ratios() -> np.ndarray:
    frequencies = np.linspace(0.001, 0.5, 500)

    def gaussians(widths: np.ndarray) -> np.ndarray:
        return np.exp(-2 * (np.pi * np.outer(widths, frequencies)) ** 2)

    bands = np.diff(gaussians(np.array(SCALES)), axis=0) ** 2 * frequencies ** (1 - SCENE_FALLOFF)
    fine, coarse = bands @ gaussians(WIDTHS).T ** 2
    return fine / coarse
