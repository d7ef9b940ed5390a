"""LIME: low-light image enhancement by illumination map estimation (Guo, Li and Ling 2017), with its fast solver."""

import cv2
import numpy as np

from .. import denoise
from .planes import gradient, value_plane
from .solver import solve

SMOOTHNESS, BLUR, GAMMA, EPSILON = 0.15, 2.0, 0.8, 1e-3
NOISE_LEVEL = 50 / 255


def enhance(image: np.ndarray, *, denoised: bool = False) -> np.ndarray:
    """x / T^γ, for the smoothed channel maximum T. `denoised` blends in BM3D on the luma, the more where T is low."""
    illumination = np.clip(estimate_illumination(value_plane(image)), EPSILON, 1)[..., None]
    bright = np.minimum(image / illumination**GAMMA, 1)
    if denoised:
        luma = cv2.cvtColor(bright, cv2.COLOR_RGB2GRAY)
        bright += (1 - illumination) * (denoise.bm3d(luma, NOISE_LEVEL) - luma)[..., None]
    return bright


def estimate_illumination(value: np.ndarray) -> np.ndarray:
    """Solve (I + λ·Dᵀ·W·D)·T = T₀, with W = 1 / ((|Gσ∗DT₀| + ε)·(|DT₀| + ε))."""
    steps = gradient(value)
    trend = np.stack([cv2.GaussianBlur(plane, (0, 0), BLUR, borderType=cv2.BORDER_REFLECT) for plane in steps])
    return solve(1, SMOOTHNESS / ((abs(trend) + EPSILON) * (abs(steps) + EPSILON)), value, start=value)
