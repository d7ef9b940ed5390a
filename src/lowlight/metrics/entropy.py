"""Discrete entropy."""

import numpy as np

from .planes import grey_levels


def de(image: np.ndarray) -> float:
    """The discrete entropy: the Shannon entropy of the 8-bit luma's histogram. Higher is taken as better.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.

    Returns:
        Bits, from 0 to 8.

    Raises:
        UserError: The array is not an image.

    Examples:
        >>> import numpy as np
        >>> from lowlight.metrics import de
        >>> de(np.array([[0, 255]], np.uint8))
        1.0
    """
    counts = np.bincount(grey_levels(image).ravel())
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ np.log2(1 / shares))
