"""Lightness order error (Wang, Zheng, Hu and Li 2013)."""

import cv2
import numpy as np

from ..support.arrays import convert
from .planes import check_pair

WINDOW = 15
SHORT_SIDE_SAMPLES = 50


def loe(image: np.ndarray, dark: np.ndarray) -> float:
    """The lightness order error (Wang, Zheng, Hu and Li 2013). Lower is better.

    Lightness is the 8-bit channel maximum under a 15×15 local maximum, sampled about 50 times along the short side.

    Args:
        image: The enhanced image. An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.
        dark: The enhancer's input, of the same shape.

    Returns:
        How many sample points change their order of lightness with a given one, on average. It grows with the number
            of samples, and so with the aspect ratio.

    Raises:
        UserError: The shapes differ, or an array is not an image.

    Examples:
        >>> import numpy as np
        >>> from lowlight.metrics import loe
        >>> dark = np.tile(np.arange(100, dtype=np.uint8), (100, 1))
        >>> loe(2 * dark, dark)  # a rising curve keeps the order
        0.0
    """
    check_pair(image, dark)
    before, after = _sample_lightness(dark), _sample_lightness(image)
    joint = np.bincount(before * 256 + after, minlength=256 * 256).reshape(256, 256)
    at_most = joint.cumsum(0).cumsum(1)
    # |A xor B| = |A| + |B| − 2·|A and B|, for the points no lighter than this one before (A) and after (B).
    flips = at_most[before, -1] + at_most[-1, after] - 2 * at_most[before, after]
    return float(flips.mean())


def _sample_lightness(image: np.ndarray) -> np.ndarray:
    step = max(1, min(image.shape[:2]) // SHORT_SIDE_SAMPLES)
    peaks = cv2.dilate(convert(image, np.uint8), np.ones((WINDOW, WINDOW), np.uint8))
    return np.atleast_3d(peaks)[step - 1 :: step, step - 1 :: step].max(2).ravel().astype(np.intp)
