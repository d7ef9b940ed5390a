"""Whole photos through the camera."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..support.arrays import check_image, convert
from ..support.errors import UserError
from .camera import GENERIC, place_lamps
from .curves import load_curve
from .profiles import CameraLike, load_camera
from .rendering import Renderer

STRIP_ROWS = 32  # a whole number of Bayer cells and JPEG blocks
PIXELS_PER_CALL = 500_000
SAMPLE_CAMERA = replace(
    GENERIC,
    crf=("srgb",),
    exposure=(0.02, 0.1),
    highlights=(1, 3),
    sigma_s=(0.003, 0.006),
    sigma_c=(0.0002, 0.0005),
    black_red=(-0.7, 0.3),
    black_blue=(-0.7, 0.3),
    jpeg_share=0,
)


def darken(
    image: np.ndarray, camera: CameraLike = "eq8", *, seed: int | Sequence[int] = 0, **changes: Any
) -> np.ndarray:
    """A dark, noisy version of an H×W or H×W×3 image, of the same shape and type. `changes` are fields of `Camera`.

    >>> darken(np.full((4, 4, 3), 200, np.uint8), t=0.25, sigma_s=0, sigma_c=0)[0, 0].tolist()
    [50, 50, 50]
    """
    return photograph(image, camera, seed=seed, **changes)["low"]


def photograph(
    image: np.ndarray,
    camera: CameraLike = "eq8",
    *,
    seed: int | Sequence[int] = 0,
    also: Collection[str] = (),
    **changes: Any,
) -> dict[str, Any]:
    """Like `darken`, but a dict: `low`, `sigma`, the drawn settings, the curve's name as `crf`, and what `also` names.

    `dark` is the noise-free dark image as float32 on 0..1, and `mosaic` the noisy Bayer frame as uint16.
    """
    check_image(image)
    if image.dtype.kind == "f" and not np.isfinite(image).all():
        raise UserError("the image holds NaN or infinity: replace those values")
    photo = convert(image, np.uint8 if image.dtype == np.uint8 else np.uint16)
    photo = np.require(np.dstack([photo] * 3) if photo.ndim == 2 else photo, requirements=["C", "W"])
    height, width = photo.shape[:2]
    chosen = load_camera(camera, **changes)
    shot = chosen.draw(np.random.default_rng(seed), 1)
    curve, shot["curve"] = chosen.crf[shot["curve"][0]], 0
    for name in set(chosen.crf) - {curve}:
        load_curve(name)  # a misspelt curve is refused whichever is drawn
    renderer = Renderer(replace(chosen, crf=(curve,)), also, photo.dtype)

    # The noise is a function of the position, so strips join without seams.
    ys = np.arange(0, height, STRIP_ROWS)
    xs, shots = np.zeros_like(ys), np.repeat(shot, len(ys))
    shots["first_row"] = ys
    place_lamps(shots, ys, xs, height, width)
    arrays: dict[str, np.ndarray] = {}
    step = max(1, PIXELS_PER_CALL // (STRIP_ROWS * width))
    for part in (slice(start, start + step) for start in range(0, len(ys), step)):
        strips = renderer.render(renderer.cut(photo, ys[part], xs[part], STRIP_ROWS, width), shots[part])
        for name in ("low", "sigma", *renderer.also):
            if name not in arrays:
                arrays[name] = np.empty((len(ys), *strips[name].shape[1:]), strips[name].dtype)
            arrays[name][part] = strips[name]

    sigma = np.sqrt(np.average(arrays.pop("sigma") ** 2, weights=np.minimum(height - ys, STRIP_ROWS)))
    result: dict[str, Any] = {name: array.reshape(-1, *array.shape[2:])[:height] for name, array in arrays.items()}
    if image.ndim == 2:  # green, which has the most sites
        result |= {name: result[name][..., 1].copy() for name in ("low", "dark") if name in result}
    result["low"] = convert(result["low"], image.dtype)
    return result | {name: float(shot[name][0]) for name in renderer.settings} | {"crf": curve, "sigma": float(sigma)}


def sample_pair(clean: np.ndarray, index: int) -> np.ndarray:
    """The dark image of the `sample` set's photo number `index`: the generic camera, with mild noise."""
    return darken(clean, SAMPLE_CAMERA, seed=index)
