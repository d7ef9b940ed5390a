"""Discrete entropy."""

import numpy as np

from .planes import grey_levels


def de(image: np.ndarray) -> float:
    """The Shannon entropy, in bits, of the 8-bit grey image's histogram. Higher is taken as better.

    >>> de(np.array([[0, 255]], np.uint8))
    1.0
    """
    counts = np.bincount(grey_levels(image).ravel())
    shares = counts[counts > 0] / counts.sum()
    return float(shares @ np.log2(1 / shares))
