"""What the Retinex methods do to a single plane: take it from RGB and back, difference it, and watch it settle."""

import cv2
import numpy as np


def value_plane(image: np.ndarray) -> np.ndarray:
    """The maximum of R, G and B: the V of HSV."""
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def with_value(image: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The image with a new V plane, and the same hue and saturation."""
    old = value_plane(image)[..., None]
    colour = np.divide(image, old, out=np.ones_like(image), where=old > 0)
    colour *= np.clip(value, 0, 1)[..., None]
    return colour


def gradient(plane: np.ndarray) -> np.ndarray:
    """D: the 2×H×W forward differences, down and then across, which are zero in the last row or column."""
    differences = np.zeros((2, *plane.shape), plane.dtype)
    np.subtract(plane[1:], plane[:-1], out=differences[0, :-1])
    np.subtract(plane[:, 1:], plane[:, :-1], out=differences[1, :, :-1])
    return differences


def gradient_adjoint(differences: np.ndarray) -> np.ndarray:
    """Dᵀ, the transpose of `gradient`."""
    down, across = differences[0, :-1], differences[1, :, :-1]
    plane = np.zeros(differences.shape[1:], differences.dtype)
    plane[:-1] -= down
    plane[1:] += down
    plane[:, :-1] -= across
    plane[:, 1:] += across
    return plane


def soft_threshold(values: np.ndarray, threshold: float) -> np.ndarray:
    """sign(z)·max(|z| − t, 0)."""
    return values - np.clip(values, -threshold, threshold)


def has_settled(new: np.ndarray, old: np.ndarray, tolerance: float) -> bool:
    """Whether a plane changed by at most this share of its Frobenius norm."""
    return cv2.norm(new, old) <= tolerance * cv2.norm(old)
