"""Image files in and out."""

import os
from collections.abc import Callable
from pathlib import Path

import cv2
import imagesize
import numpy as np

from ..support.arrays import check_image, convert, to_float
from ..support.errors import UserError
from ..support.files import write_bytes
from .chatter import muted
from .linear import meter, to_display

MAX_PIXELS = 250_000_000
RAW_SUFFIXES = frozenset({".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw"})
HEIF_SUFFIXES = frozenset({".heic", ".heif", ".hif"})
WRITABLE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
BITMAP_SUFFIXES = WRITABLE_SUFFIXES | {".hdr", ".jfif", ".pgm", ".ppm"}
IMAGE_SUFFIXES = RAW_SUFFIXES | HEIF_SUFFIXES | BITMAP_SUFFIXES
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
DAMAGED = "it is damaged or not an image; replace or remove it"


def read_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a photo as H×W×3 RGB, upright: uint16 if the file holds more than 8 bits, else uint8.

    Grey, palette and CMYK files become RGB, and alpha is dropped. RAW files are developed to sRGB with the camera's
    white balance and no brightening, so a dark frame stays dark. Radiance and float TIFF files hold linear light, and
    are shown in sRGB with white at 1.
    """
    image = _read(Path(path))
    return to_display(image, np.uint16) if image.dtype.kind == "f" else image


def read_scene(path: str | os.PathLike[str], *, raw_as_light: bool = True) -> np.ndarray:
    """Like `read_image`, but Radiance, float TIFF and RAW files give float32 linear light with all their highlights.

    Its scale is arbitrary in such files, so it is metered to mid grey.
    """
    path = Path(path)
    image = _read(path, _decode_linear_raw if raw_as_light and path.suffix.lower() in RAW_SUFFIXES else None)
    return meter(image) if image.dtype.kind == "f" else image


def _read(path: Path, decoder: Callable[[Path], np.ndarray] | None = None) -> np.ndarray:
    if not path.is_file():
        raise UserError(f"{path} is not a file: check the path")
    try:
        with muted():
            image = (decoder or _choose_decoder(path))(path)
        if image.dtype.kind == "f" and not np.isfinite(image).all():
            raise UserError("it holds NaN or infinity; replace those values")
        return image
    except PermissionError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except UserError as error:
        raise UserError(f"cannot read {path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # what four decoders raise on a damaged file is not a closed set
        raise UserError(f"cannot read {path}: {DAMAGED}") from error


def write_image(path: str | os.PathLike[str], image: np.ndarray) -> None:
    """Write an RGB or grey image in the format of the path's extension. PNG and TIFF keep 16 bits."""
    path = Path(path)
    check_image(image)
    deep = image.dtype != np.uint8 and path.suffix.lower() in (".png", ".tif", ".tiff")
    write_bytes(path, encode_image(convert(image, np.uint16 if deep else np.uint8), path.suffix))


def encode_image(image: np.ndarray, suffix: str, options: tuple[int, ...] = ()) -> memoryview:
    """The bytes of a file that holds this integer image. `options` are OpenCV's `IMWRITE_*` pairs."""
    if suffix.lower() not in WRITABLE_SUFFIXES:
        raise UserError(f"cannot write {suffix or 'extensionless'} images: use .png, .tif or .jpg")
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    with muted():
        encoded, content = cv2.imencode(suffix, pixels, options)
    if not encoded:
        raise UserError(f"a {image.shape[1]}×{image.shape[0]} image does not fit in a {suffix} file: use .png")
    return content.data


def _choose_decoder(path: Path) -> Callable[[Path], np.ndarray]:
    """By content, as phones and browsers misname files. Only its extension tells a RAW file from a TIFF."""
    if path.suffix.lower() in RAW_SUFFIXES:
        return _decode_raw
    with path.open("rb") as file:
        start = file.read(8)
    return _decode_tiff if start[:4] in TIFF_SIGNATURES else _decode_heif if start[4:] == b"ftyp" else _decode_bitmap


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(f"it is {width}×{height}, over the limit of {MAX_PIXELS // 10**6} megapixels; reduce it")


def _decode_bitmap(path: Path) -> np.ndarray:
    _check_size(*imagesize.get(path))
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise UserError(DAMAGED)
    if image.dtype not in (np.uint8, np.uint16, np.float32):
        raise UserError(f"its samples are {image.dtype}; save it with 8 or 16 bits")
    return image


def _decode_tiff(path: Path) -> np.ndarray:
    import tifffile

    from .tiff import decode_page

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        _check_size(page.imagewidth, page.imagelength)
        return decode_page(page)


def _decode_heif(path: Path) -> np.ndarray:
    import pi_heif

    file = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
    _check_size(*file.size)
    pixels = np.atleast_3d(np.asarray(file))
    return np.ascontiguousarray(pixels[..., [0, 1, 2] if pixels.shape[2] >= 3 else [0, 0, 0]])


def _decode_linear_raw(path: Path) -> np.ndarray:
    return to_float(_decode_raw(path, (1, 1)))


def _decode_raw(path: Path, gamma: tuple[float, float] = (2.4, 12.92)) -> np.ndarray:
    import rawpy

    with path.open("rb") as file, rawpy.imread(file) as raw:
        _check_size(raw.sizes.width, raw.sizes.height)
        return raw.postprocess(
            use_camera_wb=True, no_auto_bright=True, adjust_maximum_thr=0, gamma=gamma, output_bps=16
        )
