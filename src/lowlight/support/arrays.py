"""The array convention: H×W or H×W×3 RGB; integers span their type's range and floats are on 0..1."""

import numpy as np
from numpy.typing import DTypeLike

from .errors import UserError

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # BT.601
FAR_PAST_WHITE = 4.0  # more than noise or overshoot adds to 0..1: such floats are on another scale


def check_image(image: np.ndarray) -> None:
    """Refuse an array that is not an image, or whose white level would be a guess."""
    check_layout(image)
    if image.dtype.kind == "f":
        check_range(float(image.min()), float(image.max()))


def check_range(lowest: float, highest: float) -> None:
    """Refuse floats that are not on 0..1. Heavy noise may pass white further, but then goes as far below black."""
    if not (np.isfinite(lowest) and np.isfinite(highest)):
        raise UserError("the image holds NaN or infinity: replace those values first")
    if highest > FAR_PAST_WHITE + np.clip(-lowest, 0, FAR_PAST_WHITE):
        raise UserError(
            f"a float image must be on 0..1, but this one reaches {highest:g}: divide it by its white level"
        )


def check_layout(image: np.ndarray) -> None:
    """Refuse an array of the wrong shape or type, whatever its values."""
    if not isinstance(image, np.ndarray):
        raise UserError(f"an image must be an array or a tensor, not {type(image).__name__}: see lowlight.read_image")
    if image.size == 0 or not (image.ndim == 2 or (image.ndim == 3 and image.shape[2] == 3)):
        raise UserError(f"an image must be H×W or H×W×3, not {image.shape}")
    if image.dtype.kind != "f" and image.dtype not in (np.uint8, np.uint16):
        raise UserError(f"an image must be uint8, uint16 or floats on 0..1, not {image.dtype}: convert it")


def white_level(dtype: DTypeLike) -> float:
    """The value of white in this type."""
    kind = np.dtype(dtype)
    return 1.0 if kind.kind == "f" else float(2 ** (8 * kind.itemsize) - 1)


def to_float(image: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
    """The image as floats on 0..1. Floats of the right type are not copied."""
    if image.dtype.kind == "f":
        return image.astype(dtype, copy=False)
    return np.divide(image, white_level(image.dtype), dtype=dtype)


def from_float(image: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """Floats on 0..1 as `dtype`; for an integer type they are clipped and rounded."""
    if np.dtype(dtype).kind == "f":
        return image.astype(dtype, copy=False)
    scaled = np.clip(image, 0, 1, dtype=np.result_type(image, np.float32))
    scaled *= white_level(dtype)
    return np.rint(scaled, out=scaled).astype(dtype)


def convert(image: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """The same picture in another type."""
    return image if image.dtype == dtype else from_float(to_float(image), dtype)


def evenly_spaced(length: int, count: int) -> np.ndarray:
    """`count` indices from the first to the last of `length`. They repeat if there are too few."""
    return np.linspace(0, length - 1, count).round().astype(int)
