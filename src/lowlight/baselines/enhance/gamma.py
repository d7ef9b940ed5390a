"""A fixed power curve."""

import numpy as np

GAMMA = 2.2


def enhance(image: np.ndarray) -> np.ndarray:
    """x^(1/2.2)."""
    return image ** (1 / GAMMA)
