"""Structural similarity (Wang, Bovik, Sheikh and Simoncelli 2004)."""

import cv2
import numpy as np

from ..support.arrays import to_float
from .planes import check_pair, luma

WINDOW, WINDOW_SIGMA = 11, 1.5
C1, C2 = 0.01**2, 0.03**2
STRIP_ROWS = 128  # keeps the working planes in the cache, and memory flat on large photos


def ssim(image: np.ndarray, reference: np.ndarray) -> float:
    """The structural similarity (Wang, Bovik, Sheikh and Simoncelli 2004), as the mean over the channels.

    It takes an 11×11 Gaussian window of σ = 1.5 and population moments, over the valid region and at full size. Along
    a side shorter than 11, the window is cut to the longest odd length that fits.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.
        reference: The true image, of the same shape. Its type may differ.

    Returns:
        A score from −1 to 1, which identical images reach.

    Raises:
        UserError: The shapes differ, or an array is not an image.

    Examples:
        >>> import numpy as np
        >>> from lowlight.metrics import ssim
        >>> round(ssim(np.full((16, 16), 0.25), np.full((16, 16), 0.5)), 3)
        0.8
    """
    check_pair(image, reference)
    first, second = np.atleast_3d(image), np.atleast_3d(reference)
    return float(np.mean([_plane_ssim(first[..., c], second[..., c]) for c in range(first.shape[2])]))


def ssim_luma(image: np.ndarray, reference: np.ndarray) -> float:
    """`ssim` of the unrounded luma, 0.299 R + 0.587 G + 0.114 B.

    It is blind to colour noise, so it is higher than `ssim` on noisy outputs. Papers call either one "SSIM".

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.
        reference: The true image, of the same shape. Its type may differ.

    Returns:
        A score from −1 to 1, which identical images reach.

    Raises:
        UserError: The shapes differ, or an array is not an image.

    Examples:
        >>> import numpy as np
        >>> from lowlight.metrics import ssim_luma
        >>> red, grey = np.full((16, 16, 3), (1.0, 0, 0)), np.full((16, 16, 3), 0.299)
        >>> round(ssim_luma(red, grey), 3)
        1.0
    """
    check_pair(image, reference)
    return _plane_ssim(luma(image), luma(reference))


def _plane_ssim(first: np.ndarray, second: np.ndarray) -> float:
    height, width = first.shape
    ry, rx = (min(WINDOW - 1, side - 1) // 2 for side in (height, width))
    down, across = (cv2.getGaussianKernel(2 * radius + 1, WINDOW_SIGMA, cv2.CV_32F) for radius in (ry, rx))

    def mean(plane: np.ndarray) -> np.ndarray:
        return cv2.sepFilter2D(plane, -1, across, down)[ry : len(plane) - ry, rx : width - rx]

    total = 0.0
    for top in range(0, height - 2 * ry, STRIP_ROWS):
        x, y = (to_float(plane[top : top + STRIP_ROWS + 2 * ry]) for plane in (first, second))
        # With s = x + y and d = x − y: 2·(σx² + σy²) = σs² + σd² and 4·σxy = σs² − σd², and the means likewise.
        # That takes four blurs instead of five. Centring s keeps float32 accurate.
        s, d = x + y, x - y
        centre = cv2.mean(s)[0]
        s -= centre
        mean_s, square_d = mean(s), mean(d) ** 2
        spread_s, spread_d = mean(s * s) - mean_s**2 + 2 * C2, mean(d * d) - square_d
        square_s = (mean_s + centre) ** 2 + 2 * C1
        score = (square_s - square_d) * (spread_s - spread_d) / ((square_s + square_d) * (spread_s + spread_d))
        total += cv2.sumElems(score)[0]
    return total / ((height - 2 * ry) * (width - 2 * rx))
