"""Which library decodes a file. Each module here calls one, and is imported only when a file needs it."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from .stored import Stored

RAW_SUFFIXES = frozenset({
    ".3fr", ".arq", ".arw", ".bay", ".bmq", ".cap", ".cine", ".cr2", ".cr3", ".crw", ".cs1", ".dc2", ".dcr", ".dcs",
    ".dng", ".drf", ".erf", ".fff", ".gpr", ".ia", ".iiq", ".k25", ".kc2", ".kdc", ".mdc", ".mef", ".mos", ".mrw",
    ".nef", ".nrw", ".orf", ".ori", ".pef", ".ptx", ".pxn", ".qtk", ".raf", ".raw", ".rdc", ".rw2", ".rwl", ".sr2",
    ".srf", ".srw", ".sti", ".x3f",
})  # fmt: skip
HEIF_SUFFIXES = frozenset({".avif", ".heic", ".heif", ".hif"})
JPEG_SUFFIXES = frozenset({".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"})
IMAGE_SUFFIXES = RAW_SUFFIXES | HEIF_SUFFIXES | JPEG_SUFFIXES | {
    ".apng", ".bmp", ".gif", ".hdr", ".j2c", ".j2k", ".jp2", ".jpf", ".jpx", ".jxl", ".pbm", ".pgm", ".png", ".pnm",
    ".ppm", ".tif", ".tiff", ".webp",
}  # fmt: skip
UNSUPPORTED_SUFFIXES = frozenset({
    ".bpg", ".cur", ".dcm", ".dds", ".dpx", ".eip", ".exr", ".fit", ".fits", ".ico", ".jls", ".jxr", ".pam", ".pcx",
    ".pfm", ".psb", ".psd", ".qoi", ".ras", ".sgi", ".svg", ".tga", ".wdp", ".xcf",
})  # fmt: skip

CANON_CR3 = b"ftypcrx "  # RAW, in HEIF's container
# The bytes that a file starts with, and its decoder.
SIGNATURES = {
    b"\xff\xd8\xff": "bitmap.jpeg",
    b"\x89PNG": "png.decode",
    b"RIFF": "bitmap.webp",
    b"BM": "bitmap.bmp",
    b"GIF8": "bitmap.gif",
    b"#?": "bitmap.radiance",
    b"\x93NUMPY": "arrays.decode",
    **{b"P%d" % kind: "bitmap.netpbm" for kind in range(1, 7)},
    **dict.fromkeys((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "tiff.decode"),
    **dict.fromkeys((b"\xff\x0a", b"\0\0\0\x0cJXL "), "successors.jpeg_xl"),
    **dict.fromkeys((b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "), "successors.jpeg_2000"),
}


def choose_decoder(path: Path) -> str:
    """By content, as phones and browsers misname files. But many RAW files look like a TIFF of their thumbnail."""
    with path.open("rb", buffering=0) as file:
        start = file.read(12)
    known = (decoder for signature, decoder in SIGNATURES.items() if start.startswith(signature))
    decoder = next(known, "heif.decode" if start[4:8] == b"ftyp" else "bitmap.unknown")
    named_raw = path.suffix.lower() in RAW_SUFFIXES and decoder not in ("bitmap.jpeg", "png.decode")
    return "raw.decode" if named_raw or start[4:] == CANON_CR3 else decoder


def decode(path: Path, *, raw_as_light: bool = False) -> Stored:
    """The file's main image. With `raw_as_light`, a RAW file gives floats in linear light."""
    name = choose_decoder(path)
    return _decoder("raw.decode_light" if raw_as_light and name == "raw.decode" else name)(path)


@cache
def _decoder(name: str) -> Callable[[Path], Stored]:
    return resolve_name(f"{__name__}.{name}")
