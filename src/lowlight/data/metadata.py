"""EXIF: what we need from it, and what of it a result keeps. Pillow parses it. A flawed block never costs the photo."""

import io
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Exif

ORIENTATION, ARTIST, COPYRIGHT, COLOUR_SPACE = 0x0112, 0x013B, 0x8298, 0xA001
PHOTO, GPS, INTEROPERABILITY = 0x8769, 0x8825, 0xA005  # the directories below the first
# Of the first directory: description, make, model, date, author, copyright, rating, Windows' fields.
KEPT = (0x010E, 0x010F, 0x0110, 0x0132, ARTIST, COPYRIGHT, 0x4746, *range(0x9C9B, 0x9CA0), PHOTO, GPS)
# What describes the old file's bytes or layout: components, compression, the subject's place, the maker's note, the
# size, the sensor's pattern and the gamma.
STALE = (0x9101, 0x9102, 0x9214, 0x927C, 0xA002, 0xA003, INTEROPERABILITY, 0xA214, 0xA302, 0xA500)
DUBLIN_CORE = {ARTIST: "creator", COPYRIGHT: "rights"}
MAX_BYTES = 16_000  # of one tag or directory: all must fit in a JPEG segment of 64 KB


def parse(block: bytes) -> "Exif":
    from PIL.Image import Exif

    exif = Exif()
    with suppress(Exception):  # what it raises on a flawed block is not a closed set
        exif.load(block)
        return exif
    return Exif()


def orientation(block: bytes) -> int:
    with suppress(Exception):  # Pillow parses a tag when it is asked for
        return int(parse(block)[ORIENTATION]) if block else 1
    return 1


def says_adobe_rgb(block: bytes) -> bool:
    """Cameras that are set to Adobe RGB say so in EXIF alone."""
    with suppress(Exception):
        return b"R03\0" in block and parse(block).get_ifd(INTEROPERABILITY)[1] == "R03"
    return False


def of_tiff(path: Path) -> bytes:
    """The EXIF of a TIFF, or of a RAW file that is built like one."""
    from PIL.Image import Exif

    with suppress(Exception), path.open("rb") as file:
        exif = Exif()
        exif.load_from_fp(file)
        return _select(exif).tobytes()
    return b""


def of_jpeg(content: bytes) -> bytes:
    from PIL.JpegImagePlugin import JpegImageFile

    with suppress(SyntaxError, OSError):
        return JpegImageFile(io.BytesIO(content)).info.get("exif", b"")
    return b""


def editable(block: bytes, turn: int = 1) -> "Exif":
    """The tags that still hold for an sRGB picture made from this one, whose orientation is `turn`."""
    exif = _select(parse(block))
    if exif or turn != 1:
        exif[ORIENTATION] = turn
    return exif


def for_result(block: bytes, xmp: bytes = b"", turn: int = 1) -> bytes:
    """The EXIF of a picture made from this one: its date, camera, place and copyright, but no thumbnail."""
    from xml.etree import ElementTree

    exif = editable(block, turn)
    with suppress(ElementTree.ParseError, ValueError, LookupError):  # editors often put these in XMP alone
        root = ElementTree.fromstring(xmp.strip(b"\0"))
        for tag, name in DUBLIN_CORE.items():
            text = root.findtext(f".//{{http://purl.org/dc/elements/1.1/}}{name}//{{*}}li")
            if text and not str(exif.get(tag, "")).strip():
                exif[tag] = text.encode()
    return exif.tobytes().removeprefix(b"Exif\0\0") if exif else b""


def _select(source: "Exif") -> "Exif":
    kept = parse(b"")
    for tag in set(KEPT) & source.keys():
        with suppress(Exception):
            if tag in (PHOTO, GPS):
                entries = {key: _raw(value) for key, value in source.get_ifd(tag).items() if key not in STALE}
                entries |= {COLOUR_SPACE: 1} if tag == PHOTO else {}
                value: object = {key: value for key, value in entries.items() if _fits({tag: {key: value}})}
            else:
                value = _raw(source[tag])
            if _fits({tag: value}):
                kept[tag] = value
    return kept


def _raw(value: object) -> object:
    """Pillow reads text as Latin-1 and writes it as ASCII, which would lose a © or an accent."""
    return value.encode("latin-1") if isinstance(value, str) and not value.isascii() else value


def _fits(entries: dict) -> bool:
    """Cameras write tags of the wrong type, which Pillow reads and then refuses to write."""
    trial = parse(b"")
    with suppress(Exception):
        trial.update(entries)
        return len(trial.tobytes()) < MAX_BYTES
    return False
