"""No enhancement: the row that every other method must beat."""

import numpy as np


def enhance(image: np.ndarray) -> np.ndarray:
    """The image itself."""
    return image
