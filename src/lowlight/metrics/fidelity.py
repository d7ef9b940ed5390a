"""Peak signal-to-noise ratio, plain and with the reference's brightness."""

import math

import cv2
import numpy as np

from ..support.arrays import to_float
from .planes import check_pair, luma

MAX_PSNR = 100.0  # what identical images score: infinity would turn intervals and differences into NaN


def psnr(image: np.ndarray, reference: np.ndarray) -> float:
    """The peak signal-to-noise ratio, from one mean squared error over all samples. Higher is better.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.
        reference: The true image, of the same shape. Its type may differ.

    Returns:
        Decibels, with white as the peak. Identical images score 100, which is the most.

    Raises:
        UserError: The shapes differ, or an array is not an image.

    Examples:
        >>> import numpy as np
        >>> from lowlight.metrics import psnr
        >>> round(psnr(np.full((4, 4), 0.5), np.full((4, 4), 0.6)), 3)
        20.0
    """
    check_pair(image, reference)
    error = cv2.norm(to_float(image), to_float(reference), cv2.NORM_L2SQR) / image.size
    return min(MAX_PSNR, -10 * math.log10(error)) if error else MAX_PSNR


def psnr_gtmean(image: np.ndarray, reference: np.ndarray) -> float:
    """`psnr` after scaling the image to the reference's mean luma, clipping and rounding to 8 bits.

    This uses the reference to correct the exposure, so it belongs beside plain PSNR and never in its place.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.
        reference: The true image, of the same shape. Its type may differ.

    Returns:
        Decibels, at most 100.

    Raises:
        UserError: The shapes differ, or an array is not an image.

    Examples:
        >>> import numpy as np
        >>> from lowlight.metrics import psnr_gtmean
        >>> reference = np.array([[100, 200]], np.uint8)
        >>> psnr_gtmean(reference // 4, reference)
        100.0
    """
    check_pair(image, reference)
    pixels = to_float(image)
    have, want = cv2.mean(luma(pixels))[0], cv2.mean(luma(reference))[0]
    gain = want / have if have > 0 else 1.0
    return psnr(cv2.convertScaleAbs(np.maximum(pixels, 0), alpha=255 * gain), reference)
