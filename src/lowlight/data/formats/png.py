"""PNG, whose chunks state its colours, its depth and its transparency in several ways."""

import struct
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from .. import colour, metadata
from .bitmap import through_opencv
from .stored import Stored, split_alpha, unsupported

ALPHA = 4  # the bit of the colour type


def decode(path: Path) -> Stored:
    chunks = _chunks_before_pixels(content := path.read_bytes())
    stored = _with_alpha(content) if chunks[b"IHDR"][9] & ALPHA else through_opencv(content)
    if b"tRNS" in chunks and stored.alpha is None:
        stored = _with_key(stored, content)
    if b"cICP" in chunks:
        primaries, transfer, _, full_range = chunks[b"cICP"]
        if not full_range:
            raise unsupported("a PNG in video range", "export it in full range")
        stored = replace(stored, icc=b"", cicp=(primaries, transfer))
    elif not stored.icc and b"sRGB" not in chunks and chunks.keys() & {b"gAMA", b"cHRM"}:
        gamma, points = (np.frombuffer(chunks.get(name, b""), ">u4") / 1e5 for name in (b"gAMA", b"cHRM"))
        stored = replace(stored, icc=colour.png_profile(*gamma[:1], points=tuple(points)))
    if b"acTL" in chunks:
        stored = replace(stored, pictures=int.from_bytes(chunks[b"acTL"][:4]))
    if b"sBIT" in chunks and stored.samples.dtype == np.uint16:
        stored = replace(stored, white=_white(stored.samples, chunks[b"sBIT"][0]))
    return stored


def _chunks_before_pixels(content: bytes) -> dict[bytes, bytes]:
    chunks, place = {}, 8
    while (head := struct.unpack_from(">I4s", content, place))[1] != b"IDAT":
        chunks[head[1]] = content[place + 8 : place + 8 + head[0]]
        place += head[0] + 12
    return chunks


def _with_alpha(content: bytes) -> Stored:
    stored = through_opencv(content, cv2.IMREAD_UNCHANGED)
    samples = cv2.cvtColor(stored.samples, cv2.COLOR_BGRA2RGB)
    return replace(stored, samples=samples, alpha=stored.samples[..., 3], orientation=metadata.orientation(stored.exif))


def _with_key(stored: Stored, content: bytes) -> Stored:
    """OpenCV overlooks a grey file's transparent level."""
    import imagecodecs

    samples, alpha = split_alpha(imagecodecs.png_decode(content))
    return replace(stored, samples=samples, alpha=alpha, orientation=metadata.orientation(stored.exif))


def _white(samples: np.ndarray, bits: int) -> int | None:
    """The standard has samples scaled up to 16 bits whatever `sBIT` says, but cameras' programs leave them unscaled.

    A dark picture that was scaled up is as small, but its low bits follow from its high ones.
    """
    if not 0 < bits < 16:
        return None
    white, shift = 2**bits - 1, 16 - bits
    if samples.max() > white:
        return 65535
    levels = np.unique(samples)
    shifted = levels >> shift << shift == levels
    stretched = np.abs(levels - (levels >> shift) * (65535 / white)) < 1
    return 65535 if shifted.all() or stretched.all() else white
