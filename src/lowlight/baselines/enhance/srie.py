"""SRIE: a weighted variational model for reflectance and illumination (Fu, Zeng, Huang, Zhang and Ding 2016).

Our reading. With S the V plane on 0..255, and lower case for logarithms, split Bregman steps minimise

    ‖r + l − s‖² + c₁·‖R·Dr‖₁ + c₂·‖L·Dl‖²    subject to r ≤ 0 and l ≥ s.

The quadratic steps are solved as written; the paper uses an FFT, as if the weights commuted with D.
"""

import numpy as np

from .gamma import GAMMA
from .planes import gradient, gradient_adjoint, has_settled, soft_threshold, value_plane, with_value
from .solver import solve

C1, C2, PENALTY = 0.01, 0.1, 1.0
ROUNDS, TOLERANCE = 20, 1e-3
DARKEST = 0.5  # grey levels: the logarithm's floor


def enhance(image: np.ndarray) -> np.ndarray:
    """The image with V = R·L^(1/2.2)."""
    value = value_plane(image)
    signal = np.log(np.maximum(255 * value, DARKEST))
    reflectance, light = np.zeros_like(signal), signal
    bregman = np.zeros((2, *signal.shape), np.float32)
    for _ in range(ROUNDS):
        old_reflectance, old_light = reflectance, light
        weight = np.exp(reflectance)
        sparse = soft_threshold(weight * gradient(reflectance) + bregman, 1 / (2 * PENALTY))
        target = signal - light + C1 * PENALTY * gradient_adjoint(weight * (sparse - bregman))
        reflectance = np.minimum(solve(1, C1 * PENALTY * weight**2, target, start=reflectance), 0)
        bregman += weight * gradient(reflectance) - sparse
        light = np.maximum(solve(1, C2 * np.exp(2 * light), signal - reflectance, start=light), signal)
        if has_settled(reflectance, old_reflectance, TOLERANCE) and has_settled(light, old_light, TOLERANCE):
            break
    # As a gain on the true V, so that what lies under the floor is not lifted to it.
    return with_value(image, 255 * value * np.exp(reflectance - signal) * (np.exp(light) / 255) ** (1 / GAMMA))
