"""Two properties of any enhancer: how smooth its illumination is, and how alike it makes two exposures of one scene."""

from itertools import combinations

import cv2
import numpy as np

from ...datasets import Dataset
from ...support.arrays import to_float
from ...synth import sample_pair

TOO_DARK = 2 / 255  # below this, a ratio of grey levels says nothing
SAME_VIEW = 0.98  # the correlation of two references' thumbnails
THUMBNAIL = 32
SECOND_SEED = 99  # any that none of the sample photos has


def measure_illumination(dark: np.ndarray, bright: np.ndarray) -> dict[str, float]:
    """For y = dark / bright on the grey images: mean |∇y|, and the MSE between y and `dark`, each less its mean."""
    x = to_float(dark).mean(2)
    y = np.ma.masked_where(x < TOO_DARK, x / np.maximum(to_float(bright).mean(2), x.clip(TOO_DARK)))
    steps = [abs(np.ma.diff(y, axis=axis)) for axis in (0, 1)]
    if not all(step.count() for step in steps):
        return {"roughness": 0.0, "departure": 0.0}
    return {"roughness": float(sum(step.mean() for step in steps)), "departure": float((y - x).var())}


def second_exposures(photos: Dataset) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Pairs of dark photos whose references show the same view. A synthetic set's scenes are darkened a second time."""
    cases = photos.load()
    if photos.synthetic:
        return {f"{case.name} twice": (case.low, sample_pair(case.reference, SECOND_SEED)) for case in cases}
    views = [_view(case.reference) for case in cases]
    return {
        f"{first.name} and {second.name}": (first.low, second.low)
        for (first, one), (second, other) in combinations(zip(cases, views, strict=True), 2)
        if first.low.shape == second.low.shape and one @ other > SAME_VIEW
    }


def squared_error(first: np.ndarray, second: np.ndarray) -> float:
    """The mean, on 0..1."""
    return float(np.square(to_float(first) - to_float(second)).mean())


def _view(image: np.ndarray) -> np.ndarray:
    """A unit vector that ignores exposure."""
    thumbnail = cv2.resize(to_float(image).mean(2), (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA).ravel()
    thumbnail -= thumbnail.mean()
    return thumbnail / (np.linalg.norm(thumbnail) + 1e-6)
