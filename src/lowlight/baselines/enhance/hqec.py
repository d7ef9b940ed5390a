"""HQEC: high-quality exposure correction of underexposed photos (Zhang, Yuan, Xiao, Zhu and Zheng 2018).

Our reading, with low confidence. With S₀ the channel maximum, reweighted least squares minimise

    ‖S − S₀‖² + λ·RTV(S)    subject to S₀^(1/γ) ≤ S ≤ 1, so that no channel clips.

The paper's two constraints on edges are left out.
"""

import cv2
import numpy as np

from .planes import gradient, value_plane
from .solver import solve

SMOOTHNESS, GAMMA, BLUR, WINDOW, EPSILON = 0.8, 0.6, 3.0, 15, 1e-3
ROUNDS, DARKEST = 3, 1e-4


def enhance(image: np.ndarray) -> np.ndarray:
    """x / S^γ."""
    light = value = value_plane(image)
    for _ in range(ROUNDS):
        weights = np.stack([_blur(1 / (abs(_blur(d)) + EPSILON)) / (abs(d) + EPSILON) for d in gradient(light)])
        light = np.clip(solve(1, SMOOTHNESS * weights, value, start=light), value ** (1 / GAMMA), 1)
    return image / (np.maximum(light, DARKEST) ** GAMMA)[..., None]


def _blur(plane: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(plane, (WINDOW, WINDOW), BLUR, borderType=cv2.BORDER_REFLECT)
