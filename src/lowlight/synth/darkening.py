"""Whole photos through the camera."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ..support.arrays import check_image, convert
from ..support.errors import UserError
from .camera import PATTERNS, Camera
from .camera.drawing import draw_captures, place_lamps
from .camera.presets import SAMPLE_CAMERA
from .curves import load_curve
from .profiles import CameraLike, load_camera
from .rendering import Renderer

STRIP_ROWS = 32  # a whole number of Bayer cells and JPEG blocks
PIXELS_PER_CALL = 500_000


def darken(
    image: np.ndarray,
    camera: CameraLike = "eq8",
    *,
    seed: int | Sequence[int] = 0,
    linear: bool = False,
    **changes: Any,
) -> np.ndarray:
    """A dark, noisy version of an H×W or H×W×3 image, of the same shape and type. `changes` are fields of `Camera`.

    With `linear`, the image holds floats in linear light, and what lies above white (1) is kept as highlights.

    >>> darken(np.full((4, 4, 3), 200, np.uint8), t=0.25, sigma_s=0, sigma_c=0)[0, 0].tolist()
    [50, 50, 50]
    """
    return photograph(image, camera, seed=seed, linear=linear, **changes)["low"]


def photograph(
    image: np.ndarray,
    camera: CameraLike = "eq8",
    *,
    seed: int | Sequence[int] = 0,
    also: Collection[str] = (),
    linear: bool = False,
    **changes: Any,
) -> dict[str, Any]:
    """Like `darken`, but a dict: `low`, `sigma`, what `also` names, and the drawn settings.

    `dark` is the noise-free dark image as float32 on 0..1, and `mosaic` the noisy Bayer frame as uint16. The settings,
    passed back with the same camera and seed, give the same picture.
    """
    photo = _as_photo(image, linear)
    height, width = photo.shape[:2]
    ranges = load_camera(camera, **changes)
    for name in set(ranges.crf):
        load_curve(name)  # a misspelt curve is refused whichever is drawn
    settings = _draw_settings(ranges, seed)
    chosen = load_camera(ranges, **settings)
    renderer = Renderer(chosen, also, np.uint8 if image.dtype == np.uint8 else np.uint16)

    # The noise is a function of the position, so strips join without seams.
    rows = STRIP_ROWS * -(-renderer.margin // 8)
    ys = np.arange(0, height, rows)
    xs, captures = np.zeros_like(ys), np.repeat(draw_captures(chosen, np.random.default_rng(seed), 1), len(ys))
    captures["first_row"], captures["sensor_key"] = ys, 0  # one sensor, so its fixed pattern is the same for every seed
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
    result["low"] = convert(result["low"], image.dtype)
    return result | settings | {"sigma": float(sigma)}


def _as_photo(image: np.ndarray, linear: bool) -> np.ndarray:
    if linear and not (isinstance(image, np.ndarray) and image.dtype.kind == "f"):
        raise UserError("with linear=True, the image must be an array of floats with white at 1: convert it")
    check_image(image.clip(0, 1) if linear else image)
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise UserError("the image holds NaN or infinity: replace those values")
    photo = convert(image, np.float32 if linear else np.uint8 if image.dtype == np.uint8 else np.uint16)
    return np.require(np.dstack([photo] * 3) if photo.ndim == 2 else photo, requirements=["C", "W"])


def _draw_settings(camera: Camera, seed: int | Sequence[int]) -> dict[str, Any]:
    """One capture, as fields of `Camera`."""
    (capture,) = draw_captures(camera, np.random.default_rng(seed), 1)
    settings: dict[str, Any] = {name: float(str(capture[name])) for name in camera.drawn}  # 0.1, not 0.10000000149
    if not camera.is_eq8:
        settings |= {"jpeg_share": float(capture["jpeg_quality"] > 0), "pattern": PATTERNS[capture["pattern"]]}
    return settings | {"crf": camera.crf[capture["curve"]]}


def sample_pair(clean: np.ndarray, index: int) -> np.ndarray:
    """The dark image of the `sample` set's photo number `index`."""
    return darken(clean, SAMPLE_CAMERA, seed=index)
