"""Contrast-limited adaptive histogram equalisation (Zuiderveld 1994), by OpenCV."""

import cv2
import numpy as np

from ...support.arrays import from_float

GRID, CLIP_LIMIT = (8, 8), 2
WHITE = 100  # in Lab


def enhance(image: np.ndarray) -> np.ndarray:
    """Equalise Lab lightness, tile by tile."""
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab)
    levels = from_float(lab[..., 0] / WHITE, np.uint8)
    equalised = cv2.createCLAHE(clipLimit=CLIP_LIMIT, tileGridSize=GRID).apply(levels)
    # The histograms have 256 bins. Adding the change keeps a 16-bit image's finer steps.
    lab[..., 0] += (equalised.astype(np.float32) - levels) * (WHITE / 255)
    return cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
