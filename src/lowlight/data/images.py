"""Image files in and out."""

import os
import struct
from pathlib import Path

import cv2
import imagesize
import numpy as np

from ..support.arrays import check_image, convert
from ..support.errors import UserError
from ..support.files import write_bytes

MAX_PIXELS = 250_000_000
RAW_SUFFIXES = frozenset({".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"})
HEIF_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
BITMAP_SUFFIXES = frozenset({".bmp", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"})
IMAGE_SUFFIXES = RAW_SUFFIXES | HEIF_SUFFIXES | BITMAP_SUFFIXES

# We report an unreadable file ourselves, in one line.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a photo as H×W×3 RGB, upright: uint16 if the file holds more than 8 bits, else uint8.

    Grey, palette and CMYK files become RGB, and alpha is dropped. RAW files are developed to sRGB with the camera's
    white balance and no brightening, so a dark frame stays dark.
    """
    path = Path(path)
    if not path.is_file():
        raise UserError(f"{path} is not a file: check the path")
    suffix = path.suffix.lower()
    decode = _decode_raw if suffix in RAW_SUFFIXES else _decode_heif if suffix in HEIF_SUFFIXES else _decode_bitmap
    try:
        image = decode(path)
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror or error}") from error
    except (cv2.error, struct.error, ValueError, EOFError, RuntimeError):
        image = None
    if image is None:
        raise UserError(f"cannot read {path}: it is damaged or not an image; replace or remove it")
    if image.dtype not in (np.uint8, np.uint16):
        raise UserError(f"cannot read {path}: its samples are {image.dtype}; save it with 8 or 16 bits")
    return image


def write_image(path: str | os.PathLike[str], image: np.ndarray) -> None:
    """Write an RGB or grey image in the format of the path's extension. PNG and TIFF keep 16 bits."""
    path = Path(path)
    check_image(image)
    deep = image.dtype != np.uint8 and path.suffix.lower() in (".png", ".tif", ".tiff")
    write_bytes(path, encode_image(convert(image, np.uint16 if deep else np.uint8), path.suffix))


def encode_image(image: np.ndarray, suffix: str, options: tuple[int, ...] = ()) -> memoryview:
    """The bytes of a file that holds this integer image. `options` are OpenCV's `IMWRITE_*` pairs."""
    if not cv2.haveImageWriter(f"image{suffix}"):
        raise UserError(f"cannot write {suffix or 'extensionless'} images: use .png, .tif or .jpg")
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    encoded, content = cv2.imencode(suffix, pixels, options)
    if not encoded:
        raise UserError(f"a {image.shape[1]}×{image.shape[0]} image does not fit in a {suffix} file: use .png")
    return content.data


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(f"{path} is {width}×{height}, over the limit of {MAX_PIXELS // 10**6} megapixels: reduce it")


def _decode_bitmap(path: Path) -> np.ndarray | None:
    _check_size(path, *imagesize.get(path))
    return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)


def _decode_heif(path: Path) -> np.ndarray:
    import pi_heif

    file = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
    _check_size(path, *file.size)
    pixels = np.atleast_3d(np.asarray(file))
    return np.ascontiguousarray(pixels[..., [0, 1, 2] if pixels.shape[2] >= 3 else [0, 0, 0]])


def _decode_raw(path: Path) -> np.ndarray | None:
    import rawpy

    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            _check_size(path, raw.sizes.width, raw.sizes.height)
            return raw.postprocess(
                use_camera_wb=True, no_auto_bright=True, adjust_maximum_thr=0, gamma=(2.4, 12.92), output_bps=16
            )
    except rawpy.LibRawError:
        return None
