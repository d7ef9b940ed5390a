"""Removing the flicker of an enhancer that sees one frame at a time, whichever it is.

What a method did to a frame is summed up as a curve for each channel, from the input's quantiles to the result's. Those
curves are smoothed over time, and each result is moved onto the smooth ones. Brightness itself is not smoothed, so a
lamp that is switched on shows at once.
"""

import math

import cv2
import numpy as np
from numpy.typing import DTypeLike

from ..support.arrays import from_float, to_float

SECONDS = 1.0  # the time constant, like that of a camera's automatic exposure
THUMBNAIL = 64  # pixels on a side: averaging takes the noise out of the quantiles
SHARES = np.array([0, 0.01, 0.03, *np.linspace(0.08, 0.92, 13), 0.97, 0.99, 1])
FLOOR = 0.02  # added before taking ratios, as those of levels near black mean little
TOE = 0.002  # below this, curves are linear
# A cut changes the levels by more than this much in the logarithm, and leaves the pictures correlated by less.
CUT_CHANGE, CUT_CORRELATION = 0.08, 0.5
LARGEST_STEP = 0.35  # in the logarithm of levels, about a stop: the rest of a jump in light is adapted to at once


class Steadier:
    """Call it with each frame in turn and the method's result for it. It keeps only the last frame's thumbnail."""

    def __init__(self) -> None:
        self._last: tuple[float, np.ndarray, np.ndarray, np.ndarray] | None = None

    def __call__(self, frame: np.ndarray, result: np.ndarray, time: float) -> np.ndarray:
        """The steady result, in the frame's type. Both are H×W×3, the result as floats. `time` is in seconds."""
        thumbnail, levels = _summarise(frame)
        wanted = steady = _summarise(result)[1]
        if self._last:
            then, last_thumbnail, last_levels, last_steady = self._last
            share = max(-math.expm1((then - time) / SECONDS), _renewal(thumbnail, levels, last_thumbnail, last_levels))
            kept = np.array([_curve(*channel) for channel in zip(levels, last_levels, last_steady, strict=True)])
            steady = kept + share * (wanted - kept)
        self._last = time, thumbnail, levels, steady
        return _remap(result, wanted, steady, frame.dtype)


def _summarise(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A thumbnail, and each channel's quantiles in it."""
    thumbnail = cv2.resize(to_float(image), (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    return thumbnail, np.quantile(thumbnail.reshape(-1, 3), SHARES, axis=0).T


def _renewal(thumbnail: np.ndarray, levels: np.ndarray, last_thumbnail: np.ndarray, last_levels: np.ndarray) -> float:
    """The share of the old curves that this frame makes useless: all at a cut."""
    change = float(np.abs(np.log((levels + FLOOR) / (last_levels + FLOOR))).mean())
    now, before = (grey - grey.mean() for grey in (thumbnail.sum(2), last_thumbnail.sum(2)))
    if change > CUT_CHANGE and (now * before).sum() < CUT_CORRELATION * np.linalg.norm(now) * np.linalg.norm(before):
        return 1.0
    return 1 - LARGEST_STEP / max(change, LARGEST_STEP)


def _curve(x: np.ndarray, inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Through these points, and on to black and white. It is straight in the logarithm, like a gain or a gamma."""
    inputs, outputs = np.log(TOE + np.array([[-1e-6, *inputs, 1 + 1e-6], [0, *outputs, 1]]))
    return np.exp(np.interp(np.log(TOE + x), inputs, outputs)) - TOE


def _remap(image: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    grid, result = np.linspace(0, 1, 2**12 if dtype == np.uint8 else 2**16), np.empty(image.shape, dtype)
    for c in range(3):
        table = from_float(_curve(grid, inputs[c], outputs[c]), dtype)
        result[..., c] = table.take((image[..., c] * (len(grid) - 1) + 0.5).astype(np.int32), mode="clip")
    return result
