"""Whole frames through the camera, with one draw of its settings."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import cv2
import numpy as np

from ..support.arrays import check_image, convert
from ..support.errors import UserError
from .camera import PATTERNS, Camera
from .camera.drawing import draw_captures, place_lamps
from .profiles import load_camera
from .rendering import Renderer

STRIP_ROWS = 32  # a whole number of Bayer cells and JPEG blocks
MARGIN_PER_STRIP = 8  # a wider margin makes the strips taller, so that at most a third of the rows are margin
PIXELS_PER_CALL = 500_000


class Burst:
    """Frames that share their light, exposure, camera and fixed-pattern noise. A single photo is a burst of one.

    `settings` holds what the seed drew, as fields of `Camera`. The fixed pattern depends on `sensor` alone.
    """

    def __init__(self, camera: Camera, seed: int | Sequence[int], *, sensor: int = 0) -> None:
        self._capture = draw_captures(camera, np.random.default_rng(seed), 1)
        self.settings = _as_settings(camera, self._capture[0])
        self._camera = load_camera(camera, modes=(), **self.settings)  # it needs one curve, and only its own margin
        self._capture["curve"], self._capture["sensor_key"] = 0, sensor

    def photograph(
        self, image: np.ndarray, frame: int = 0, *, also: Collection[str] = (), linear: bool = False
    ) -> dict[str, Any]:
        """`low`, `sigma` and the extras for an H×W or H×W×3 image. Each `frame` number has its own temporal noise."""
        photo = _as_photo(image, linear)
        height, width = photo.shape[:2]
        renderer = Renderer(self._camera, also, _level_type(image))

        # The noise is a function of the position, so strips join without seams.
        rows = STRIP_ROWS * math.ceil(renderer.margin / MARGIN_PER_STRIP)
        ys = np.arange(0, height, rows)
        xs, captures = np.zeros_like(ys), np.repeat(self._capture, len(ys))
        captures["first_row"] = ys
        if frame:
            captures["key"] = np.random.SeedSequence([int(captures["key"][0]), frame]).generate_state(1, np.uint64)
        place_lamps(captures, ys, xs, height, width)
        arrays: dict[str, np.ndarray] = {}
        step = max(1, PIXELS_PER_CALL // (rows * width))
        for part in (slice(start, start + step) for start in range(0, len(ys), step)):
            strips = renderer.render(renderer.cut(photo, ys[part], xs[part], rows, width), captures[part])
            for name in ("low", "sigma", *renderer.also):
                if name not in arrays:
                    arrays[name] = np.empty((len(ys), *strips[name].shape[1:]), strips[name].dtype)
                arrays[name][part] = strips[name]

        sigma = np.sqrt(np.average(arrays.pop("sigma") ** 2, weights=np.minimum(height - ys, rows)))
        result: dict[str, Any] = {name: array.reshape(-1, *array.shape[2:])[:height] for name, array in arrays.items()}
        if image.ndim == 2:  # green, which has the most sites
            result |= {name: result[name][..., 1].copy() for name in ("low", "dark") if name in result}
        return result | {"low": convert(result["low"], image.dtype), "sigma": float(sigma)}


def _level_type(image: np.ndarray) -> type[np.integer]:
    return np.uint8 if image.dtype == np.uint8 else np.uint16


def _as_photo(image: np.ndarray, linear: bool) -> np.ndarray:
    if linear and image.dtype.kind != "f":
        raise UserError("with linear=True, the image must be an array of floats with white at 1: convert it")
    if linear and not np.isfinite(image).all():
        raise UserError("the image holds NaN or infinity: replace those values")
    check_image(image.clip(0, 1) if linear else image)
    photo = convert(image, np.float32 if linear else _level_type(image))
    if photo.ndim == 3 and photo.flags.carray:
        return photo
    return cv2.merge([np.ascontiguousarray(photo if photo.ndim == 2 else photo[..., c]) for c in range(3)])


def _as_settings(camera: Camera, capture: np.void) -> dict[str, Any]:
    settings: dict[str, Any] = {name: float(str(capture[name])) for name in camera.drawn}  # 0.1, not 0.10000000149
    if not camera.is_eq8:
        settings |= {"jpeg_share": float(capture["jpeg_quality"] > 0), "pattern": PATTERNS[capture["pattern"]]}
    return settings | {"crf": camera.crf[capture["curve"]]}
