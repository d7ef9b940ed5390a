"""Peak signal-to-noise ratio, plain and with the reference's brightness."""

import math

import cv2
import numpy as np

from ..support.arrays import to_float
from .planes import check_pair, luma

MAX_PSNR = 100.0  # what identical images score: infinity would turn intervals and differences into NaN


def psnr(image: np.ndarray, reference: np.ndarray) -> float:
    """PSNR in dB, from one mean squared error over all samples; at most 100.

    >>> round(psnr(np.full((4, 4), 0.5), np.full((4, 4), 0.6)), 3)
    20.0
    """
    check_pair(image, reference)
    error = cv2.norm(to_float(image), to_float(reference), cv2.NORM_L2SQR) / image.size
    return min(MAX_PSNR, -10 * math.log10(error)) if error else MAX_PSNR


def psnr_gtmean(image: np.ndarray, reference: np.ndarray) -> float:
    """PSNR after scaling the image to the reference's mean luma, clipping and rounding to 8 bits.

    This uses the reference to correct the exposure, so it belongs beside plain PSNR and never in its place.
    """
    check_pair(image, reference)
    pixels = to_float(image)
    have, want = cv2.mean(luma(pixels))[0], cv2.mean(luma(reference))[0]
    gain = want / have if have > 0 else 1.0
    return psnr(cv2.convertScaleAbs(np.maximum(pixels, 0), alpha=255 * gain), reference)
