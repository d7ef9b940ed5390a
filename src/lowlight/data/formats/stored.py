"""What every decoder returns, and the limits that it checks before it takes memory."""

from dataclasses import dataclass

import numpy as np

from ...support.errors import UserError

MAX_PIXELS = 250_000_000
DAMAGED = "it is damaged or not an image; replace or remove it"


@dataclass(frozen=True)
class Stored:
    """A file's main image as it is stored, with what the file says about it."""

    samples: np.ndarray  # H×W×(grey, RGB or CMYK)
    alpha: np.ndarray | None = None  # H×W
    premultiplied: bool = False
    white: int | None = None  # the sample that means white, where the file states it
    icc: bytes = b""
    cicp: tuple[int, int] | None = None  # ITU-T H.273's codes for the primaries and the transfer function
    orientation: int = 1  # EXIF's code for the turn that is still to be made
    exif: bytes = b""
    xmp: bytes = b""
    pictures: int = 1  # pages or frames, without thumbnails


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UserError(f"it is {width}×{height}, over the limit of {MAX_PIXELS // 10**6} megapixels; reduce it")


def unsupported(what: str, cure: str = "export it as TIFF or PNG") -> UserError:
    """The error for a sound file that we cannot read."""
    return UserError(f"{what} is unsupported; {cure}")


def split_alpha(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Grey or RGB pixels, with or without alpha, as samples and alpha."""
    pixels = np.atleast_3d(pixels)
    return (pixels[..., :-1], pixels[..., -1]) if pixels.shape[2] in (2, 4) else (pixels, None)
