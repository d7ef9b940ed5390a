"""An image as the bytes of a file."""

import zlib

import cv2
import numpy as np

from ..support.arrays import convert
from ..support.errors import UserError
from . import metadata
from .chatter import muted

DEEP_SUFFIXES = frozenset({".png", ".tif", ".tiff"})
WRITABLE_SUFFIXES = DEEP_SUFFIXES | {".bmp", ".jpeg", ".jpg", ".webp"}


def check_writable(suffix: str, alpha: np.ndarray | None = None) -> None:
    if suffix.lower() not in WRITABLE_SUFFIXES:
        raise UserError(f"cannot write {suffix or 'extensionless'} images: use .png, .tif or .jpg")
    if alpha is not None and suffix.lower() in (".jpg", ".jpeg"):
        raise UserError("it has transparency, which a JPEG cannot hold: write it as PNG")


def encode_image(
    image: np.ndarray, suffix: str, options: tuple[int, ...] = (), *, alpha: np.ndarray | None = None, exif: bytes = b""
) -> memoryview:
    """The bytes of a file that holds this image, at 16 bits if both have them. `options` are `cv2.IMWRITE_*` pairs."""
    check_writable(suffix := suffix.lower(), alpha)
    image = convert(image, np.uint16 if image.dtype != np.uint8 and suffix in DEEP_SUFFIXES else np.uint8)
    if alpha is not None:
        image = np.dstack([image, convert(alpha, image.dtype)])
    if suffix in (".tif", ".tiff") and (exif or alpha is not None):
        return _encode_tiff(image, exif)
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR if alpha is None else cv2.COLOR_RGBA2BGRA)
    blocks = {cv2.IMAGE_METADATA_EXIF: np.frombuffer(exif, np.uint8)} if exif and suffix != ".bmp" else {}
    with muted():
        encoded, content = cv2.imencodeWithMetadata(suffix, image, list(blocks), list(blocks.values()), options)
    if not encoded:
        raise UserError(f"a {image.shape[1]}×{image.shape[0]} image does not fit in a {suffix} file: use .png")
    return content.data


def _encode_tiff(image: np.ndarray, exif: bytes) -> memoryview:
    """An EXIF block is a TIFF without pixels, so it is given some: no library of ours writes both at 16 bits."""
    from PIL.ExifTags import Base

    height, width, bands = np.atleast_3d(image).shape
    tags = metadata.editable(exif, metadata.orientation(exif))
    strip = zlib.compress(np.diff(image, axis=1, prepend=image.dtype.type(0)).astype(f">u{image.itemsize}").data, 1)
    tags.update({
        Base.ImageWidth: width, Base.ImageLength: height, Base.RowsPerStrip: height,
        Base.SamplesPerPixel: bands, Base.BitsPerSample: (8 * image.itemsize,) * bands,
        Base.PhotometricInterpretation: 2 if bands > 1 else 1,  # RGB or grey
        Base.Compression: 8, Base.Predictor: 2,  # Deflate, of differences
        Base.StripOffsets: 0, Base.StripByteCounts: len(strip),  # Pillow counts from the end of the tags
    } | ({Base.ExtraSamples: 2} if bands == 4 else {}))  # fmt: skip
    return memoryview(tags.tobytes().removeprefix(b"Exif\0\0") + strip)
