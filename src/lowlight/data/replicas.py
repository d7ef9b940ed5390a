"""Writing a new picture in the form of an old one's file, so that it can take that file's place."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from . import metadata
from .chatter import muted
from .encoding import encode_image
from .formats import JPEG_SUFFIXES
from .images import Photo, as_stored

NETPBM_SUFFIXES = frozenset({".pgm", ".pnm", ".ppm"})


def encode_like(path: Path, image: np.ndarray, photo: Photo) -> memoryview:
    """An upright RGB image in the form of the file that `photo` came from: its format, channels and orientation.

    Some programs obey EXIF's orientation and others ignore it. This way, each sees the geometry that it saw there.
    """
    suffix = ".jpg" if path.suffix.lower() in JPEG_SUFFIXES else path.suffix.lower()
    turn = photo.orientation
    if photo.alpha is None and _is_grey(path):
        image = image[..., 1]  # green, as for a grey array
    if suffix in NETPBM_SUFFIXES:
        return cv2.imencode(".pnm", image[..., ::-1] if image.ndim == 3 else image)[1].data
    whole_colour = cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444  # it keeps the colour noise
    return encode_image(
        as_stored(image, turn), suffix, whole_colour if suffix == ".jpg" else (),
        alpha=None if photo.alpha is None else as_stored(photo.alpha, turn),
        exif=metadata.for_result(photo.exif, photo.xmp, turn),
    )  # fmt: skip


def _is_grey(path: Path) -> bool:
    try:
        with muted(), Image.open(path) as file:
            return file.mode != "P" and len(file.getbands()) == 1
    except (OSError, Image.DecompressionBombError):
        return False
