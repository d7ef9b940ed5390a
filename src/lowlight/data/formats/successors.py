"""JPEG 2000 and JPEG XL, through OpenImageIO, which tells their colour spaces."""

import struct
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import OpenImageIO

from ...support.errors import UserError
from ..colour import LINEAR
from .stored import DAMAGED, Stored, check_size, split_alpha, unsupported

SHORTEST = 128  # bytes: OpenImageIO takes a shorter file for a corrupt one


def jpeg_2000(path: Path) -> Stored:
    return _decode(path.read_bytes(), ".jp2")


def jpeg_xl(path: Path) -> Stored:
    if "jpegxl" not in OpenImageIO.get_string_attribute("input_format_list"):
        raise unsupported("JPEG XL, with this build of OpenImageIO,")
    stored = _decode(content := path.read_bytes(), ".jxl")
    if stored.samples.dtype == np.uint8 and stored.cicp and stored.cicp[1] == LINEAR:
        # libjxl hands these over as 8 bits of linear light, in which the shadows are lost.
        raise unsupported("lossy 8-bit JPEG XL with a profile of its own")
    boxes = _boxes(content)
    return replace(stored, exif=boxes.get(b"Exif", b"")[4:], xmp=boxes.get(b"xml ", b""))


def _decode(content: bytes, suffix: str) -> Stored:
    with tempfile.TemporaryDirectory() as folder:  # it goes by the name, and reads no bytes from memory
        (copy := Path(folder, f"image{suffix}")).write_bytes(content.ljust(SHORTEST, b"\0"))
        hints = OpenImageIO.ImageSpec()
        hints["oiio:UnassociatedAlpha"] = 1
        if not (file := OpenImageIO.ImageInput.open(str(copy), hints)):
            OpenImageIO.geterror()  # or it prints this at exit
            raise UserError(DAMAGED)
        try:
            spec = file.spec()
            check_size(spec.width, spec.height)
            if spec.nchannels > 4:
                raise unsupported(f"an image of {spec.nchannels} bands", "save it as RGB or grey")
            pixels = file.read_image(spec.format if str(spec.format) in ("uint8", "uint16") else "float")
        finally:
            file.geterror()
            file.close()
    if pixels is None:
        raise UserError(DAMAGED)
    icc, cicp = spec.getattribute("ICCProfile"), spec.getattribute("CICP")
    samples, alpha = split_alpha(pixels)
    return Stored(samples, alpha, icc=b"" if icc is None or cicp else bytes(icc), cicp=cicp and cicp[:2])


def _boxes(content: bytes) -> dict[bytes, bytes]:
    """The metadata in a JPEG XL container, which OpenImageIO does not pass on."""
    import imagecodecs

    boxes, place = {}, 0
    while content[4:8] == b"JXL " and place + 16 <= len(content):
        size, kind, long_size = struct.unpack_from(">I4sQ", content, place)
        end = place + max(8, {0: len(content), 1: long_size}.get(size, size))
        if kind == b"brob" and content[place + 8 : place + 12] in (b"Exif", b"xml "):
            boxes[content[place + 8 : place + 12]] = bytes(imagecodecs.brotli_decode(content[place + 12 : end]))
        elif kind in (b"Exif", b"xml "):
            boxes[kind] = content[place + 8 : end]
        place = end
    return boxes
