"""SRRM, also called SRLL: the structure-revealing robust Retinex model (Li, Liu, Yang, Sun and Guo 2018).

Our reading. With I the V plane and G its gradient, cleared of small steps and amplified, ADMM minimises

    ‖R·L + N − I‖² + β·‖DL‖₁ + ω·‖DR − G‖² + δ·‖N‖².
"""

import numpy as np

from .gamma import GAMMA
from .planes import gradient, gradient_adjoint, has_settled, soft_threshold, value_plane, with_value
from .solver import solve

BETA, OMEGA, DELTA = 0.01, 0.01, 10.0
EDGE_GAIN, EDGE_SCALE, SMALLEST_EDGE = 5.0, 10 / 255, 10 / 255
ROUNDING = 1e-6  # a step of just ten grey levels is common, and rounding must not decide it
PENALTY_GROWTH, ROUNDS, TOLERANCE = 1.5, 20, 1e-3


def enhance(image: np.ndarray, *, per_channel: bool = False) -> np.ndarray:
    """The image with V = R·L^(1/2.2). `per_channel` treats R, G and B each as I, which also smooths colour noise."""
    if per_channel:
        return np.dstack([_relight(np.ascontiguousarray(image[..., channel])) for channel in range(3)])
    return with_value(image, _relight(value_plane(image)))


def _relight(value: np.ndarray) -> np.ndarray:
    edges = gradient(value)
    edges *= (abs(edges) >= SMALLEST_EDGE - ROUNDING) * (1 + EDGE_GAIN * np.exp(-abs(edges) / EDGE_SCALE))
    guidance = OMEGA * gradient_adjoint(edges)
    light, reflectance, signal, penalty = value, np.zeros_like(value), value, 1.0
    sparse, multiplier = np.zeros_like(edges), np.zeros_like(edges)
    for _ in range(ROUNDS):
        old_light, old_reflectance = light, reflectance
        reflectance = solve(light**2, OMEGA, light * signal + guidance, start=reflectance)
        target = 2 * reflectance * signal + gradient_adjoint(penalty * sparse - multiplier)
        light = solve(2 * reflectance**2, penalty, target, start=light)
        signal = value - (value - reflectance * light) / (1 + DELTA)  # I − N
        steps = gradient(light)
        sparse = soft_threshold(steps + multiplier / penalty, BETA / penalty)
        multiplier += penalty * (steps - sparse)
        penalty *= PENALTY_GROWTH
        if has_settled(light, old_light, TOLERANCE) or has_settled(reflectance, old_reflectance, TOLERANCE):
            break
    return reflectance * np.maximum(light, 0) ** (1 / GAMMA)
