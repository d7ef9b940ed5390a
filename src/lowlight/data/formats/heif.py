"""HEIC and AVIF. libheif reads the container of both, but is shipped without a decoder for AVIF."""

import io
import struct
from pathlib import Path

import numpy as np
import pi_heif

from .. import metadata
from .stored import Stored, check_size, split_alpha, unsupported


def decode(path: Path) -> Stored:
    content = path.read_bytes()
    brands = content[8 : int.from_bytes(content[:4])]
    if not any(brand in brands for brand in (b"hei", b"hev", b"mif1", b"avif")):
        raise unsupported("video, or another codec in its container,")
    file = pi_heif.open_heif(io.BytesIO(content), convert_hdr_to_8bit=False)
    check_size(*file.size)
    info, box = file.info, file.info.get("nclx_profile")
    if b"avif" in brands:
        pixels, orientation, pictures = _avif(content, file.size)
        white = min(2 ** info["bit_depth"], 256**pixels.itemsize) - 1
    else:
        pixels, orientation, pictures = np.array(file), 1, len(file)
        white = (2 ** info["bit_depth"] - 1) << (8 * pixels.itemsize - info["bit_depth"])  # they come shifted up
    return Stored(
        *split_alpha(pixels),
        premultiplied=file.premultiplied_alpha and b"avif" not in brands,  # libavif undoes it
        white=white,
        icc=info.get("icc_profile", b""),
        cicp=(box["color_primaries"], box["transfer_characteristics"]) if box else None,
        orientation=orientation,
        exif=info["exif"] or b"",
        xmp=info.get("xmp", b""),
        pictures=pictures,
    )


def _avif(content: bytes, size: tuple[int, int]) -> tuple[np.ndarray, int, int]:
    """The pixels at their full depth, which Pillow lacks; and the turn and the frames, which only Pillow tells."""
    import imagecodecs
    from PIL.AvifImagePlugin import AvifImageFile

    header = AvifImageFile(io.BytesIO(content))
    check_size(*header.size)
    # imagecodecs crashes when it is asked for one frame of several.
    pixels = imagecodecs.avif_decode(content) if header.n_frames == 1 else np.array(header)
    if sorted(size) != sorted(header.size):  # the clean aperture: a size, and an offset from the centre, as fractions
        box = struct.unpack_from(">8i", content, content.index(b"clap") + 4)
        width, height, right, down = np.divide(box[::2], box[1::2])
        left, top = round((header.width - width) / 2 + right), round((header.height - height) / 2 + down)
        pixels = pixels[top : top + round(height), left : left + round(width)]
    return pixels, metadata.orientation(header.info.get("exif", b"")), header.n_frames
