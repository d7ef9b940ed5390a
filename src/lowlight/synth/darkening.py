"""Whole images, batches and videos through the camera."""

from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import numpy as np

from .burst import Burst
from .camera import Camera
from .camera.presets import SAMPLE_CAMERA
from .curves import load_curve
from .kinds import Frames
from .profiles import CameraLike, default_camera, load_camera

Image = TypeVar("Image")
Seed = int | Sequence[int] | np.random.Generator | None


def darken(
    image: Image,
    camera: CameraLike | None = None,
    *,
    seed: Seed = None,
    sequence: bool = False,
    linear: bool = False,
    **changes: Any,
) -> Image:
    """Photograph a well-exposed image again in low light, with a simulated camera.

    Args:
        image: A PIL image, an H×W or H×W×C array, or a C×H×W tensor, with C 1 or 3; uint8, uint16 or floats on 0..1.
            Further axes in front make a batch, in which each sample has its own draw.
        camera: "generic", "eq8", a profile's path or a `Camera`. The default is "generic", or "eq8" if `changes` holds
            any of `t`, `crf`, `pattern`, `sigma_s`, `sigma_c` and `demosaic`.
        seed: A number from 0 up, a sequence of them or a NumPy generator. Without one, every call draws afresh.
        sequence: The axis before the image's own is time, as in a torchvision `Video`. Its frames share one draw of
            the settings, and each has new noise.
        linear: The image holds floats in linear light, and what lies above white (1) is kept as highlights.
        **changes: Fields of `Camera` to replace, such as `exposure=0.03` or `exposure=(0.01, 0.1)`.

    Returns:
        The dark, noisy image, of the same kind, shape and type. It is aligned with the input.

    Raises:
        UserError: The image has another shape or range, or a setting is unknown or outside its limits.

    Examples:
        >>> import numpy as np
        >>> from lowlight.synth import darken
        >>> grey = np.full((32, 32, 3), 200, np.uint8)
        >>> darken(grey, "generic", exposure=0.03, seed=0).shape
        (32, 32, 3)
        >>> darken(grey, t=0.25, sigma_s=0, sigma_c=0)[0, 0].tolist()  # Eq. 8, without its noise
        [50, 50, 50]
    """
    return photograph(image, camera, seed=seed, sequence=sequence, linear=linear, **changes)["low"]


def photograph(
    image: Any,
    camera: CameraLike | None = None,
    *,
    seed: Seed = None,
    also: Collection[str] = (),
    sequence: bool = False,
    linear: bool = False,
    **changes: Any,
) -> dict[str, Any]:
    """Like `darken`, but also return the noise level, the drawn settings and, if asked, the noise-free image.

    One image's settings, passed back with the same camera and seed, give the same picture.

    Args:
        image: As in `darken`.
        camera: As in `darken`.
        seed: As in `darken`.
        also: Any of "dark" and "mosaic", which add the entries of those names.
        sequence: As in `darken`.
        linear: As in `darken`.
        **changes: Fields of `Camera` to replace, each a number or a range.

    Returns:
        A dict. `low` is what `darken` returns, and `sigma` is the RMS of its noise, on 0..1. `dark` is the noise-free
            dark image as float32 on 0..1. `mosaic` is the noisy H×W Bayer frame as uint16, with black at 16384 and
            white at 49152, and comes with the noise-free `dark_mosaic`. These are tensors if the image is one, and
            otherwise arrays. The other entries are the drawn fields of `Camera`, and `seed` if that had to be drawn.
            Of a batch, each setting is an array over its samples.

    Raises:
        UserError: As in `darken`.

    Examples:
        >>> import numpy as np
        >>> from lowlight.synth import photograph
        >>> result = photograph(np.full((32, 48, 3), 180, np.uint8), "generic", exposure=0.05, also=["dark"], seed=1)
        >>> result["exposure"], result["low"].dtype, result["dark"].dtype
        (0.05, dtype('uint8'), dtype('float32'))
    """
    frames = Frames(image, sequence)
    chosen = checked_camera(camera or default_camera(changes), **changes)
    drawn = {}
    if seed is None or isinstance(seed, np.random.Generator):
        seed = drawn["seed"] = int(np.random.default_rng(seed).integers(2**63))
    # The first sample keeps the seed itself, so that a batch of one gives the same picture as its image alone.
    seeds = [[*np.ravel(np.array(seed, object)), sample] for sample in range(1, len(frames.clips))]
    bursts = [Burst(chosen, one) for one in (seed, *seeds)]
    exposed = [
        burst.photograph(frame, number, also=also, linear=linear)
        for burst, clip in zip(bursts, frames.clips, strict=True)
        for number, frame in enumerate(clip)
    ]
    columns = {name: [one[name] for one in exposed] for name in exposed[0]}
    result = {"low": frames.like_input(columns.pop("low"))}
    sigmas = np.reshape(columns.pop("sigma"), frames.outer_shape)
    for name, values in columns.items():
        result[name] = frames.join_pictures(values, np.float32) if name == "dark" else frames.join(values)
    settings = bursts[0].settings
    if frames.batch_shape:
        settings = {name: np.reshape([one.settings[name] for one in bursts], frames.batch_shape) for name in settings}
    return result | settings | drawn | {"sigma": sigmas if sigmas.ndim else float(sigmas)}


def checked_camera(camera: CameraLike, **changes: Any) -> Camera:
    """`load_camera`, which also refuses a misspelt curve before it happens to be drawn."""
    chosen = load_camera(camera, **changes)
    for name in set(chosen.crf):
        load_curve(name)
    return chosen


def sample_pair(clean: np.ndarray, index: int) -> np.ndarray:
    """Darken a photo as the built-in dataset `sample` does: a short exposure with mild noise.

    Args:
        clean: An image, as in `darken`.
        index: The seed, which in `sample` is the photo's number.

    Returns:
        The dark image, of the same shape and type.

    Examples:
        >>> import numpy as np
        >>> from lowlight.synth import sample_pair
        >>> bool(sample_pair(np.full((32, 32, 3), 128, np.uint8), 0).mean() < 64)
        True
    """
    return darken(clean, SAMPLE_CAMERA, seed=index)
