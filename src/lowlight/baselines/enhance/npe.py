"""NPE: naturalness-preserved enhancement (Wang, Zheng, Hu and Li 2013). Our reading."""

import cv2
import numpy as np

from ...support.arrays import from_float
from ...support.compiling import compiled
from .planes import value_plane

RADIUS = 7
LEVELS = np.arange(256)
RANGE_PER_BLUR = 32  # the counts of touching levels are smoothed over a radius of the image's range over this
TINY = 1e-6


def enhance(image: np.ndarray, *, offset: float = 255) -> np.ndarray:
    """x·L_m / L_r: the reflectance under the bright-pass illumination L_r, relit by its bi-log mapping L_m.

    The paper's target histogram is log(z + 1). With z on 0..1, which is an `offset` of 255 grey levels, the results
    score near the published ones. With z on 0..255, an `offset` of 1, they are darker.
    """
    value = value_plane(image)
    light = np.maximum(bright_pass(from_float(value, np.uint8)), 255 * value)
    return image * (bi_log(light, offset) / np.maximum(light, TINY))[..., None]


def bright_pass(levels: np.ndarray) -> np.ndarray:
    """Each pixel's mean over those of its 15×15 window that are no darker, weighted by how often such levels touch."""
    touching = np.zeros((256, 256))
    for first, second in ((levels[1:], levels[:-1]), (levels[:, 1:], levels[:, :-1])):
        touching += np.bincount((first.astype(np.uint16) * 256 + second).ravel(), minlength=256**2).reshape(256, 256)
    radius = int(np.ptp(levels)) // RANGE_PER_BLUR
    weights = np.triu(cv2.blur(touching + touching.T, (2 * radius + 1, 1), borderType=cv2.BORDER_CONSTANT))
    weights = weights + TINY * np.eye(256)  # a pixel with no likely neighbour keeps its level
    return _weighted_means(np.pad(levels, RADIUS, "symmetric"), weights)


def bi_log(light: np.ndarray, offset: float = 1) -> np.ndarray:
    """Match the histogram of `light` (on 0..255), weighted by log(L + 1), to the density log(z / offset + 1)."""
    have = np.cumsum(np.bincount(np.rint(light).astype(np.uint8).ravel(), minlength=256) * np.log1p(LEVELS))
    want = np.cumsum(np.log1p(LEVELS / offset))
    curve = np.interp(have / max(have[-1], TINY), want / want[-1], LEVELS)
    return np.interp(light, LEVELS, curve).astype(np.float32)


@compiled
def _weighted_means(padded: np.ndarray, weights: np.ndarray) -> np.ndarray:
    side = 2 * RADIUS + 1
    means = np.empty((padded.shape[0] - side + 1, padded.shape[1] - side + 1), np.float32)
    for y in range(means.shape[0]):
        for x in range(means.shape[1]):
            likely = weights[padded[y + RADIUS, x + RADIUS]]
            total = mass = 0.0
            for row in range(side):
                for column in range(side):
                    level = padded[y + row, x + column]
                    total += likely[level] * level
                    mass += likely[level]
            means[y, x] = total / mass
    return means
