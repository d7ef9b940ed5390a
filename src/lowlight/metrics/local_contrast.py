"""The measure of enhancement, EME (Agaian, Panetta and Grigoryan 2000)."""

import numpy as np

from .planes import grey_levels

BLOCK = 8
BLACK = 1e-4  # grey levels, added to a block's minimum so that the ratio is finite


def eme(image: np.ndarray) -> float:
    """The measure of enhancement (Agaian, Panetta and Grigoryan 2000): the contrast within small blocks.

    Higher is taken as better, but noise and crushed shadows raise it.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.

    Returns:
        The mean of 20·ln(max / (min + 10⁻⁴)) over the whole 8×8 blocks of the 8-bit luma. A flat block counts 0, and
            an image with no whole block scores 0.

    Raises:
        UserError: The array is not an image.

    Examples:
        >>> import numpy as np
        >>> from lowlight.metrics import eme
        >>> round(eme(np.tile(np.array([100, 200], np.uint8), (8, 4))), 2)  # 20·ln 2
        13.86
    """
    grey = grey_levels(image)
    rows, columns = grey.shape[0] // BLOCK, grey.shape[1] // BLOCK
    bands = grey[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
    high, low = bands.max(1).max(2), bands.min(1).min(2)
    varied = high > low
    return float(20 * np.log(high[varied] / (low[varied] + BLACK)).sum() * BLOCK**2 / grey.size)
