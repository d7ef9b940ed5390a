"""JieP: a joint intrinsic-extrinsic prior model for Retinex (Cai, Xu, Guo, Jia, Hu and Tao 2017).

With S the V plane and B its smoothed local maximum, it alternates between I and R to minimise

    ‖I·R − S‖² + α·Σ u·(DI)² + β·Σ v·(DR)² + λ·‖I − B‖²,

where the weights u keep structure in the illumination I, and v keep texture in the reflectance R.
"""

import cv2
import numpy as np

from ...ops.guided import guided_filter
from .gamma import GAMMA
from .planes import gradient, has_settled, value_plane, with_value
from .solver import solve

ALPHA, BETA, LAMBDA, EPSILON = 1e-3, 1e-4, 0.25, 1e-4
ROUNDS, TOLERANCE = 20, 0.01
PEAK_WINDOW, TREND_WINDOW = (5, 5), (3, 3)
SMOOTHING_RADIUS, SMOOTHING_EPS = 20, 1e-4  # of the guided filter that makes B


def enhance(image: np.ndarray) -> np.ndarray:
    """The image with V = R·I^(1/2.2)."""
    value = value_plane(image)
    peaks = cv2.dilate(value, np.ones(PEAK_WINDOW, np.uint8))
    bright = guided_filter(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), peaks, radius=SMOOTHING_RADIUS, eps=SMOOTHING_EPS)
    light, reflectance = value, np.ones_like(value)
    for _ in range(ROUNDS):
        old_light, old_reflectance = light, reflectance
        steps = gradient(value / np.maximum(reflectance, EPSILON))
        trend = np.stack([cv2.blur(plane, TREND_WINDOW) for plane in steps])
        shape = ALPHA / np.maximum(abs(trend * steps), EPSILON)
        light = solve(reflectance**2 + LAMBDA, shape, reflectance * value + LAMBDA * bright, start=light)
        light = np.maximum(light, EPSILON)
        texture = BETA / np.maximum(abs(gradient(value / light)), EPSILON)
        reflectance = solve(light**2, texture, light * value, start=reflectance)
        if has_settled(light, old_light, TOLERANCE) or has_settled(reflectance, old_reflectance, TOLERANCE):
            break
    return with_value(image, reflectance * light ** (1 / GAMMA))
