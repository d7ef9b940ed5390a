"""Image files in and out. A photo is read as it looks."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from ..support.arrays import FAR_PAST_WHITE, check_image, convert, from_float, to_float, white_level
from ..support.errors import UserError, out_of_memory
from ..support.files import write_bytes
from ..support.progress import note
from . import formats, metadata
from .chatter import muted
from .colour import to_srgb
from .encoding import encode_image
from .formats.stored import DAMAGED, Stored
from .linear import meter, to_display

# For each EXIF orientation but the upright one: whether to mirror, and then the anticlockwise quarter turns.
ORIENTATIONS = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}
SENSOR_DEPTHS = (8, 10, 12, 14)


@dataclass(frozen=True)
class Photo:
    """A file's main image: upright, in sRGB, and black where it is wholly transparent."""

    pixels: np.ndarray  # H×W×3
    alpha: np.ndarray | None = None  # H×W, uint8 or uint16; None if all of it is opaque
    exif: bytes = b""
    xmp: bytes = b""
    peak: int | None = None  # the largest sample of a 16-bit file whose range nobody has stated
    turn: int = 1  # EXIF's code for the turn that was left to us by the decoder

    @property
    def orientation(self) -> int:
        """EXIF's code for the turn from the file's rows to these."""
        return self.turn if self.turn != 1 else metadata.orientation(self.exif)


def check_peak(subject: str, peak: int | None) -> None:
    """Refuse what should be well exposed, but leaves the top bits of a 16-bit file empty and so is nearly black."""
    if peak is None or peak >= 2 ** SENSOR_DEPTHS[-1]:
        return
    bits = next(bits for bits in SENSOR_DEPTHS if peak < 2**bits)
    raise UserError(
        f"{subject} never above {peak} of 65535, like {bits}-bit samples stored unscaled: state the depth with "
        f"`bits={bits}`, or with `bits=16` if it is really that dark"
    )


def read_image(path: str | os.PathLike[str], *, bits: int | None = None) -> np.ndarray:
    """Read a photo as it is meant to look: upright, in RGB order and in sRGB.

    Colour profiles are applied, and a file that is untagged or tagged sRGB keeps its exact values. Wholly transparent
    pixels are black. RAW files are developed with the camera's white balance and no brightening, so a dark frame stays
    dark. Radiance and float TIFF files hold linear light, and are shown with white at 1.

    Args:
        path: The file. Its format is recognised by its content, but a RAW file needs its own extension.
        bits: The depth, from 8 to 16, of samples that lie unscaled in a 16-bit file which does not state it. With 12,
            a sample of 4095 is white. Other files are not affected.

    Returns:
        An H×W×3 array, also for a grey file: uint16 if the file holds more than 8 bits, and otherwise uint8.

    Raises:
        UserError: The file is missing, damaged, in an unsupported format or over 250 megapixels.

    Examples:
        >>> import numpy as np
        >>> import lowlight
        >>> lowlight.write_image("twelve.png", np.full((2, 4), 4095, np.uint16))
        >>> image = lowlight.read_image("twelve.png", bits=12)
        >>> image.shape, int(image.max())
        ((2, 4, 3), 65535)
    """
    return open_photo(path, bits=bits).pixels


def open_photo(path: str | os.PathLike[str], *, bits: int | None = None) -> Photo:
    """`read_image`, with the alpha channel and the metadata."""
    photo = _read(Path(path), bits, raw_as_light=False)
    if photo.pixels.dtype.kind != "f":
        return photo
    if (middle := np.median(photo.pixels[::4, ::4])) > FAR_PAST_WHITE:
        raise UserError(
            f"cannot read {path}: its floats lie around {middle:.0f}, and white is 1; divide them by their white"
        )
    return replace(photo, pixels=to_display(photo.pixels, np.uint16))


def open_scene(path: str | os.PathLike[str], *, raw_as_light: bool = True, bits: int | None = None) -> Photo:
    """Like `open_photo`, but Radiance, float TIFF and RAW files give float32 linear light with all their highlights.

    Its scale is arbitrary in such files, so it is metered to mid grey.
    """
    photo = _read(Path(path), bits, raw_as_light)
    return replace(photo, pixels=meter(photo.pixels)) if photo.pixels.dtype.kind == "f" else photo


def write_image(path: str | os.PathLike[str], image: np.ndarray) -> None:
    """Write an image. A file of that name is replaced, but only once the new one is complete.

    Args:
        path: The file, whose extension chooses the format: PNG, TIFF, JPEG, WebP or BMP. Missing folders are made.
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1. PNG and TIFF keep the 16 bits of uint16;
            the other formats hold 8.

    Raises:
        UserError: The array is not an image, or the format cannot be written.

    Examples:
        >>> import lowlight
        >>> from skimage import data
        >>> lowlight.write_image("copies/coffee.png", data.coffee())
        >>> bool((lowlight.read_image("copies/coffee.png") == data.coffee()).all())
        True
    """
    check_image(image)
    write_bytes(Path(path), encode_image(image, Path(path).suffix))


def check_bits(bits: int | None) -> None:
    if bits is not None and bits not in range(8, 17):
        raise UserError(f"`bits` is {bits}: it must be from 8 to 16")


def _read(path: Path, bits: int | None, raw_as_light: bool) -> Photo:
    check_bits(bits)
    try:
        if not path.is_file():
            raise FileNotFoundError
        with muted():
            stored = formats.decode(path, raw_as_light=raw_as_light)
            photo = _interpret(stored, bits)
    except FileNotFoundError:
        raise UserError(f"{path} is not a file: check the path") from None
    except UserError as error:
        raise UserError(f"cannot read {path}: {error}") from None
    except ImportError:
        raise
    except Exception as error:  # what the decoders raise on a damaged file is not a closed set
        if out_of_memory(error):
            raise MemoryError(f"reading {path}") from error
        cause = error.strerror if isinstance(error, PermissionError) else DAMAGED
        raise UserError(f"cannot read {path}: {cause}") from error
    if stored.pictures > 1:
        _note_once(f"{path} holds {stored.pictures} pages or frames, and only the first is read.")
    return photo


_note_once = lru_cache(maxsize=4096)(note)


def _interpret(stored: Stored, bits: int | None) -> Photo:
    samples, alpha, white, peak = stored.samples, stored.alpha, stored.white, None
    if alpha is not None:
        alpha = _scale(alpha, white) if alpha.dtype.kind == "u" else from_float(alpha.astype(np.float32), np.uint16)
        alpha = None if alpha.min() == white_level(alpha.dtype) else alpha
    if alpha is not None:
        samples = np.where(alpha[..., None] > 0, samples, 0)
    if samples.dtype.kind == "f" and not np.isfinite(samples).all():
        raise UserError("it holds NaN or infinity; replace those values")
    if samples.dtype == np.uint16 and white is None:
        peak = int(samples.max())
        if bits:
            if peak >= 2**bits:
                raise UserError(f"it reaches {peak}, which is more than {bits} bits hold; correct `bits`")
            white, peak = 2**bits - 1, None
    samples = _scale(samples, white)
    if alpha is not None and stored.premultiplied:
        samples = convert(to_float(samples) / to_float(alpha).clip(1e-6)[..., None], samples.dtype)
    pixels = to_srgb(samples, stored.icc, stored.cicp)
    if alpha is not None:
        pixels[alpha == 0] = 0  # no ink is white
        alpha = upright(alpha, stored.orientation)
    return Photo(upright(pixels, stored.orientation), alpha, stored.exif, stored.xmp, peak, stored.orientation)


def _scale(samples: np.ndarray, white: int | None) -> np.ndarray:
    """To the whole range of their type."""
    full = white_level(samples.dtype)
    if white is None or white == full:
        return samples
    return from_float(np.arange(int(full) + 1) / white, samples.dtype)[samples]


def as_stored(image: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`. Only the two plain quarter turns are not their own."""
    return upright(image, {6: 8, 8: 6}.get(orientation, orientation))


def upright(image: np.ndarray, orientation: int) -> np.ndarray:
    """The image as a file with this EXIF orientation is shown."""
    mirrored, turns = ORIENTATIONS.get(orientation, (False, 0))
    image = cv2.flip(image, 1) if mirrored else image
    if turns:
        image = cv2.rotate(image, (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[turns - 1])
    return image if image.flags.carray else image.copy()
