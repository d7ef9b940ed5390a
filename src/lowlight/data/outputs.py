"""PNG results that record what they were made from, so that a rerun skips its own work and spares everything else."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..support.errors import UserError
from ..support.files import write_bytes
from .images import encode_image

HEADER_BYTES = 33  # PNG's signature and its IHDR chunk, which must come first
KEYWORD = b"tEXtlowlight\0"


@dataclass(frozen=True)
class Stamp:
    """Hexadecimal digests of the source photo and of the settings."""

    source: str
    settings: str


def write_stamped(path: Path, image: np.ndarray, stamp: Stamp) -> None:
    """Write a PNG with the stamp in a text chunk."""
    chunk = KEYWORD + f"{stamp.source} {stamp.settings}".encode()
    framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    png = encode_image(image, ".png")
    write_bytes(path, b"".join((png[:HEADER_BYTES], framed, png[HEADER_BYTES:])))


def is_current(path: Path, stamp: Stamp) -> bool:
    """Whether `path` already is this result. A file there that was not made from the same photo is an error."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        text = file.read(512)[HEADER_BYTES + 4 :]
    if not text.startswith(KEYWORD + f"{stamp.source} ".encode()):
        raise UserError(f"{path} exists and was not made from this photo: choose another --out, or add --force")
    return text.startswith(KEYWORD + f"{stamp.source} {stamp.settings}".encode())
