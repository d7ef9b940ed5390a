"""Contrast-limited adaptive histogram equalisation (Zuiderveld 1994), by OpenCV."""

import cv2
import numpy as np

from ...support.arrays import from_float


def enhance(image: np.ndarray) -> np.ndarray:
    """Equalise Lab lightness in 8×8 tiles with a clip limit of 2."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)
    levels = from_float(lab[..., 0] / 100, np.uint8)
    equalised = cv2.createCLAHE(clipLimit=2, tileGridSize=(8, 8)).apply(levels)
    # The histograms have 256 bins. Adding the change keeps a 16-bit image's finer steps.
    lab[..., 0] += (equalised.astype(np.float32) - levels) * (100 / 255)
    return cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
