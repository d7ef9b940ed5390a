"""What the metrics look at: checked pairs, and grey planes."""

import cv2
import numpy as np

from ..support.arrays import check_image, convert, to_float
from ..support.errors import UserError


def check_pair(image: np.ndarray, other: np.ndarray) -> None:
    """Refuse two images that cannot be compared pixel by pixel."""
    check_image(image)
    check_image(other)
    if image.shape != other.shape:
        raise UserError(f"cannot compare images of shapes {image.shape} and {other.shape}: they must be the same")


def luma(image: np.ndarray) -> np.ndarray:
    """Unrounded 0.299 R + 0.587 G + 0.114 B, as float32 on 0..1."""
    pixels = to_float(image)
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def grey_levels(image: np.ndarray) -> np.ndarray:
    """The 8-bit image's luma, rounded to 8 bits."""
    check_image(image)
    return convert(luma(convert(image, np.uint8)), np.uint8)
