"""How hard a photo was compressed, as the libjpeg quality that the camera model takes. 0 means not at all."""

import io
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from ...data.encoding import encode_image
from ...support.arrays import LUMA
from .measuring import DCT, to_blocks

QUALITIES = np.arange(30, 101)
BLOCKS = 160
PRIOR_COEFFICIENTS = 30  # counted as not agreeing, so that a few cannot agree by chance
LEAST_AGREEMENT = 0.45  # 1 if all lie on multiples, and 0 if they lie anywhere


def jpeg_quality(path: Path, units: np.ndarray) -> int:
    """From the file's own table, or else from the traces in its pixels, as PNG copies of JPEG photos are common."""
    try:
        table = _luminance_table(path)
    except (SyntaxError, KeyError):  # Pillow's word for "not a JPEG"
        return _quality_in_pixels(units)
    return int(QUALITIES[np.abs(_tables().sum(1) - table.sum()).argmin()])


def _luminance_table(file: Path | io.BytesIO) -> np.ndarray:
    with JpegImageFile(file) as image:
        return np.array(image.quantization[0], np.float32)


@cache
def _tables() -> np.ndarray:
    blank = np.zeros((8, 8), np.uint8)
    files = (encode_image(blank, ".jpg", (cv2.IMWRITE_JPEG_QUALITY, int(quality))) for quality in QUALITIES)
    return np.array([_luminance_table(io.BytesIO(file)) for file in files])


def _quality_in_pixels(units: np.ndarray) -> int:
    """Compression leaves a block's DCT coefficients near multiples of its table's steps."""
    least_clipped = units[np.argsort(((units == 0) | (units == 255)).sum((1, 2, 3)), kind="stable")[: BLOCKS // 4]]
    luma = np.tensordot(LUMA, to_blocks(least_clipped), (0, 1)).reshape(-1, 64)
    multiples = (luma @ DCT.T)[:, None, 1:] / _tables()[:, 1:]
    telling = (np.abs(multiples) > 0.5) & (_tables()[:, 1:] > 1)  # zero is a multiple of anything
    agreement = (np.cos(2 * np.pi * multiples) * telling).sum((0, 2)) / (telling.sum((0, 2)) + PRIOR_COEFFICIENTS)
    return int(QUALITIES[agreement.argmax()]) if agreement.max() > LEAST_AGREEMENT else 0
