"""JPEG and the simpler formats, through OpenCV. Pillow takes the kinds that OpenCV would flatten."""

import io
import re
from dataclasses import replace
from pathlib import Path

import cv2
import imagesize
import numpy as np

from ...support.errors import UserError
from .. import colour, metadata
from . import UNSUPPORTED_SUFFIXES
from .stored import DAMAGED, Stored, check_size, split_alpha, unsupported

UPRIGHT_RGB = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH
NETPBM_HEADER_BYTES, RADIANCE_HEADER_BYTES = 4096, 65536  # at most, with their comments
XMP_MARKER = b"http://ns.adobe.com/xap/1.0/\0"


def through_opencv(content: bytes, flags: int = UPRIGHT_RGB) -> Stored:
    """The pixels, with the file's profile and metadata."""
    check_size(*imagesize.get(io.BytesIO(content), exif_rotation=False))
    image, kinds, blocks = cv2.imdecodeWithMetadata(np.frombuffer(content, np.uint8), flags=flags)
    if image is None:
        raise UserError(DAMAGED)
    found = {kind: block.tobytes() for kind, block in zip(kinds, blocks, strict=True)}
    icc, exif, xmp = (
        found.get(k, b"") for k in (cv2.IMAGE_METADATA_ICCP, cv2.IMAGE_METADATA_EXIF, cv2.IMAGE_METADATA_XMP)
    )
    return Stored(image, icc=icc, exif=exif, xmp=xmp.removeprefix(XMP_MARKER))


def jpeg(path: Path) -> Stored:
    stored = through_opencv(content := path.read_bytes())
    if colour.space_of(stored.icc) == "cmyk":
        from PIL.JpegImagePlugin import JpegImageFile

        inks = np.atleast_3d(np.asarray(JpegImageFile(io.BytesIO(content))))
        return replace(stored, samples=inks, orientation=metadata.orientation(stored.exif))
    if not stored.icc and metadata.says_adobe_rgb(stored.exif):
        stored = replace(stored, icc=colour.adobe_rgb())
    return replace(stored, pictures=_count_views(content)) if path.suffix.lower() == ".mpo" else stored


def _count_views(content: bytes) -> int:
    from PIL.JpegImagePlugin import jpeg_factory

    return getattr(jpeg_factory(io.BytesIO(content)), "n_frames", 1)


def webp(path: Path) -> Stored:
    content = path.read_bytes()
    if content[12:16] == b"VP8 ":  # the simple kind, which has no alpha, frames or metadata
        return through_opencv(content)
    from PIL.WebPImagePlugin import WebPImageFile

    check_size(*imagesize.get(io.BytesIO(content)))
    file = WebPImageFile(io.BytesIO(content))
    icc, exif, xmp = (file.info.get(key) or b"" for key in ("icc_profile", "exif", "xmp"))
    if file.mode != "RGBA" and file.n_frames == 1:  # OpenCV is faster, but misses the turn in some writers' EXIF
        samples, alpha = _decode(content, UPRIGHT_RGB | cv2.IMREAD_IGNORE_ORIENTATION), None
    else:
        samples, alpha = split_alpha(np.array(file))
    return Stored(
        samples, alpha, icc=icc, orientation=metadata.orientation(exif), exif=exif, xmp=xmp, pictures=file.n_frames
    )


def gif(path: Path) -> Stored:
    from PIL.GifImagePlugin import GifImageFile

    check_size(*imagesize.get(path))
    with GifImageFile(path) as file:
        return Stored(*split_alpha(np.array(file.convert("RGBA"))), pictures=file.n_frames)


def bmp(path: Path) -> Stored:
    content = path.read_bytes()
    if content[14] >= 40 and content[28:30] == b"\x18\0":  # Windows' header and 24 bits: OpenCV misreads some others
        return through_opencv(content)
    from PIL.BmpImagePlugin import BmpImageFile

    check_size(*(file := BmpImageFile(io.BytesIO(content))).size)
    samples, alpha = split_alpha(np.array(file if file.mode in ("L", "RGB", "RGBA") else file.convert("RGB")))
    return Stored(samples, alpha if alpha is not None and alpha.any() else None)  # all zero is padding


def netpbm(path: Path) -> Stored:
    content = path.read_bytes()
    kind, width, height, maxval = re.sub(rb"#[^\r\n]*", b"", content[:NETPBM_HEADER_BYTES]).split(maxsplit=4)[:4]
    check_size(int(width), int(height))
    image = _decode(content)
    # Bitmaps have no maxval, and OpenCV scales 8-bit text files itself.
    scaled = kind in (b"P1", b"P4") or (kind in (b"P2", b"P3") and image.dtype == np.uint8)
    # 65535 is only the container's limit, which a writer states whatever the samples' depth.
    return Stored(image, white=None if scaled or int(maxval) == 65535 else int(maxval))


def radiance(path: Path) -> Stored:
    content = path.read_bytes()
    if not (found := re.search(rb"\n\n([-+][XY]) (\d+) ([-+][XY]) (\d+)\n", content[:RADIANCE_HEADER_BYTES])):
        raise UserError(DAMAGED)
    if (found[1], found[3]) != (b"-Y", b"+X") or b"FORMAT=32-bit_rle_xyze" in content[: found.start()]:
        raise unsupported("a Radiance file that is turned, or in XYZ,")
    check_size(int(found[4]), int(found[2]))
    return Stored(_decode(content))


def unknown(path: Path) -> Stored:
    if path.suffix.lower() in UNSUPPORTED_SUFFIXES:
        raise unsupported(f"the {path.suffix.lower()} format")
    raise UserError(DAMAGED)


def _decode(content: bytes, flags: int = UPRIGHT_RGB) -> np.ndarray:
    image = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if image is None:
        raise UserError(DAMAGED)
    return image
