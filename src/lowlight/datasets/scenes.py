"""Whether two photos show one scene."""

import cv2
import numpy as np

SIDE = 64
# Correlations of fine and coarse structure. Unrelated photos stay below about 0.4 and 0.5, true pairs above them.
RELATED = (0.4, 0.5)


def differ(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two signatures are of different views. A blank frame has no structure, and so says nothing."""
    return bool(first.any() and second.any() and ((first * second).sum(axis=(1, 2)) < RELATED).all())


def signature(image: np.ndarray) -> np.ndarray:
    """2×SIDE×SIDE: the fine and the coarse structure, each of unit length.

    Ranks undo any tone curve. The band-pass drops the layout that unrelated photos share, such as sky over ground.
    """
    grey = cv2.resize(image.sum(axis=2, dtype=np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    if np.ptp(grey) <= 1e-4 * grey.max():
        return np.zeros((2, SIDE, SIDE), np.float32)
    _, places, counts = np.unique(grey, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places].reshape(SIDE, SIDE).astype(np.float32)
    bands = []
    for inner, outer in ((1.0, 3.0), (1.5, 4.0)):
        band = cv2.GaussianBlur(ranks, (0, 0), inner) - cv2.GaussianBlur(ranks, (0, 0), outer)
        power = band * band
        band /= np.sqrt(cv2.GaussianBlur(power, (0, 0), 1.5 * outer) + 0.1 * power.mean())  # no one edge decides
        band -= band.mean()
        bands.append(band / np.linalg.norm(band))
    return np.stack(bands)
