"""The measure of enhancement, EME (Agaian, Panetta and Grigoryan 2000)."""

import numpy as np

from .planes import grey_levels

BLOCK = 8


def eme(image: np.ndarray) -> float:
    """The mean of 20·ln(max / (min + 1e-4)) over the whole 8×8 blocks of the 8-bit grey image; flat blocks count 0.

    Higher is taken as better, but noise and crushed shadows raise it. An image with no whole block scores 0.
    """
    grey = grey_levels(image)
    rows, columns = grey.shape[0] // BLOCK, grey.shape[1] // BLOCK
    bands = grey[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
    high, low = bands.max(1).max(2), bands.min(1).min(2)
    varied = high > low
    return float(20 * np.log(high[varied] / (low[varied] + 1e-4)).sum() * BLOCK**2 / grey.size)
