"""Arrays, PIL images and tensors as the frames that the camera takes, and back again."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..support.arrays import convert
from ..support.errors import UserError

PLAIN_MODES = ("L", "RGB", "F", "I", "I;16", "I;16L", "I;16B")  # what NumPy reads of them is the picture


def is_tensor(value: Any) -> bool:
    """It asks without importing torch, as a value of that type means that it has been imported."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def is_pil(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ()))


def torchvision_types(value: Any) -> set[str]:
    """Which of torchvision's `tv_tensors` it is, such as Image, Video or Mask."""
    return {kind.__name__ for kind in type(value).__mro__ if kind.__module__.startswith("torchvision.tv_tensors")}


class Frames:
    """An image, a batch or a video. `clips[sample][frame]` is an H×W or H×W×3 array.

    Axes before the image's own count samples, but the last of them is time in a `sequence` or a torchvision Video.
    """

    def __init__(self, image: Any, sequence: bool = False) -> None:
        self._image, pixels = image, _pixels(image)
        self._shape, self.outer_shape = pixels.shape, pixels.shape[:-3]
        timed = bool(self.outer_shape) and (sequence or "Video" in torchvision_types(image))
        self.batch_shape = self.outer_shape[:-1] if timed else self.outer_shape
        frame = pixels.shape[-3:-1] if pixels.ndim > 2 and pixels.shape[-1] == 1 else pixels.shape[-3:]
        self.clips = pixels.reshape(math.prod(self.batch_shape), -1, *frame)

    def like_input(self, frames: Sequence[np.ndarray]) -> Any:
        """A picture for each frame, as the kind of thing that came in."""
        if is_pil(self._image):
            return _to_pil(convert(frames[0], self.clips.dtype), self._image)
        joined = self.join_pictures(frames, self.clips.dtype)
        return joined.to(self._image.dtype).as_subclass(type(self._image)) if is_tensor(joined) else joined

    def join_pictures(self, frames: Sequence[np.ndarray], dtype: DTypeLike) -> Any:
        """A picture for each frame, in the input's layout."""
        if not is_tensor(self._image):
            return self.join([convert(frame, dtype) for frame in frames]).reshape(self._shape)
        planes = np.empty((len(frames), *np.atleast_3d(frames[0]).transpose(2, 0, 1).shape), dtype)
        for frame, target in zip(frames, planes, strict=True):
            for c in range(len(target)):  # plane by plane is several times as fast as a transpose
                target[c] = convert(np.atleast_3d(frame)[..., c], dtype)
        return self._beside_input(planes.reshape(self._image.shape))

    def join(self, values: Sequence[np.ndarray]) -> Any:
        """An array for each frame, along the input's outer axes."""
        array = np.stack(values) if len(values) > 1 else values[0]
        return self._beside_input(array.reshape(self.outer_shape + values[0].shape))

    def _beside_input(self, array: np.ndarray) -> Any:
        return sys.modules["torch"].from_numpy(array).to(self._image.device) if is_tensor(self._image) else array


def _pixels(image: Any) -> np.ndarray:
    """H×W, or ...×H×W×C."""
    if is_pil(image):
        if image.mode not in PLAIN_MODES:  # a palette's transparency must go through RGBA, or Pillow warns
            image = image.convert("RGBA") if image.mode == "P" else image
            image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
        pixels = np.asarray(image)
        return pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    tensor = is_tensor(image)
    if not (tensor or isinstance(image, np.ndarray)):
        raise UserError(
            f"an image must be an array, a tensor or a PIL image, not {type(image).__name__}: see lowlight.read_image"
        )
    shape = tuple(image.shape)
    if len(shape) < 2 or 0 in shape or (len(shape) > 2 and shape[-3 if tensor else -1] not in (1, 3)):
        layout = "a tensor must be C×H×W" if tensor else "an image must be H×W or H×W×C"
        raise UserError(f"{layout} with C 1 or 3, after any axes of a batch or video, not {shape}")
    if not tensor:
        return image
    planes = image.detach().cpu()
    pixels = (planes.float() if planes.is_floating_point() else planes).numpy()
    return pixels if pixels.ndim == 2 else np.moveaxis(pixels, -3, -1)


def _to_pil(pixels: np.ndarray, source: Any) -> Any:
    from PIL import Image

    image = Image.fromarray(pixels)
    if source.mode in ("CMYK", "YCbCr", "HSV"):
        image = image.convert(source.mode)
    elif source.has_transparency_data:
        image.putalpha(source.convert("RGBA").getchannel("A"))
    image.info = {key: value for key, value in source.info.items() if key != "transparency"}
    return image
