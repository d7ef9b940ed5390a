"""RAW files, through LibRaw: the camera's white balance, and no brightening."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import rawpy

from ...support.arrays import from_float, to_float
from ...support.errors import UserError
from .. import metadata
from ..linear import from_srgb, srgb
from .stored import DAMAGED, Stored, check_size, unsupported

SRGB, LINEAR = (2.4, 12.92), (1, 1)  # LibRaw's power and slope
ORIENTATIONS = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's flip -> EXIF's code
CELL = 8  # pixels. The colour of noisy shadows is found on a grid of these,
SMOOTHING = 12  # under a Gaussian of this many pixels.


def decode(path: Path, gamma: tuple[float, float] = SRGB) -> Stored:
    # OpenMP's pool belongs to the thread that made it, and a forked child would wait for that pool for ever.
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(_develop, path, gamma).result()
        except rawpy.LibRawUnsufficientMemoryError:
            raise MemoryError from None
        except (rawpy.LibRawFileUnsupportedError, rawpy.LibRawNotImplementedError):
            raise _refusal(path) from None


def decode_light(path: Path) -> Stored:
    stored = decode(path, LINEAR)
    return replace(stored, samples=to_float(stored.samples), white=None)


def _develop(path: Path, gamma: tuple[float, float]) -> Stored:
    with path.open("rb") as file, rawpy.RawPy() as raw:
        raw.open_buffer(file)
        check_size(raw.sizes.width, raw.sizes.height)
        sizes, image = raw.sizes, _postprocess(raw, gamma)
        if gamma == SRGB:
            _untint_shadows(raw, image)
        exif = metadata.of_tiff(path) or _exif_of_preview(raw)
    top, left = sizes.crop_top_margin - sizes.top_margin, sizes.crop_left_margin - sizes.left_margin
    declared = image[max(top, 0) :, max(left, 0) :][: sizes.crop_height, : sizes.crop_width]
    if image.shape[:2] == (sizes.height, sizes.width) and declared.size:  # not where LibRaw has resampled it
        image = declared
    return Stored(image, white=65535, orientation=ORIENTATIONS.get(sizes.flip, 1), exif=exif)


def _postprocess(raw: rawpy.RawPy, gamma: tuple[float, float], *, half_size: bool = False) -> np.ndarray:
    return raw.postprocess(
        use_camera_wb=True, no_auto_bright=True, adjust_maximum_thr=0, user_flip=0, output_bps=16,
        gamma=gamma, half_size=half_size,
    )  # fmt: skip


def _untint_shadows(raw: rawpy.RawPy, image: np.ndarray) -> None:
    """Clipping noise at black lifts each channel by its own noise, which white balance makes largest in red and blue.

    A smoothed mosaic has little to clip, so it shows the true colour. Where noise is clipped, the image gets that.
    """
    if raw.raw_type != rawpy.RawType.Flat or image.shape[2] != 3 or (pattern := raw.raw_pattern) is None:
        return
    grid = max(1, image.shape[1] // CELL), max(1, image.shape[0] // CELL)

    def smooth(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(cv2.resize(values, grid, interpolation=cv2.INTER_AREA), (0, 0), SMOOTHING / CELL)

    def enlarge(values: np.ndarray) -> np.ndarray:
        return cv2.resize(values, image.shape[1::-1], interpolation=cv2.INTER_LINEAR)

    some = to_float(image[::3, ::3])  # an odd step meets every site of the mosaic
    clipped = smooth((some == 0).astype(np.float32)).min(2, keepdims=True)  # a vivid colour empties only some channels
    if not (weight := ((clipped - 0.01) / 0.05).clip(0, 1)).any():
        return
    mosaic, period = raw.raw_image_visible, len(pattern)
    for row, column in np.ndindex(period, period):
        sites = mosaic[row::period, column::period]
        sites[:] = np.rint(cv2.GaussianBlur(sites.astype(np.float32), (0, 0), SMOOTHING / period / 2))
    light = smooth(to_float(_postprocess(raw, LINEAR, half_size=True)))
    lift = (smooth(from_srgb(some)) - light).mean(2, keepdims=True).clip(0)
    wanted, found = (x / x.mean(2, keepdims=True) for x in (srgb(light + lift) + 1e-4, smooth(some) + 1e-4))
    gain = 1 + weight * ((wanted / found).clip(0.25, 4) - 1)
    for channel in range(3):
        image[..., channel] = from_float(to_float(image[..., channel]) * enlarge(gain[..., channel]), np.uint16)


def _exif_of_preview(raw: rawpy.RawPy) -> bytes:
    with suppress(rawpy.LibRawError):
        if (preview := raw.extract_thumb()).format == rawpy.ThumbFormat.JPEG:
            return metadata.of_jpeg(bytes(preview.data))
    return b""


def _refusal(path: Path) -> UserError:
    """LibRaw says the same of a cut file as of a kind that it lacks. Most are TIFFs, whose structure tells which."""
    import tifffile

    from .tiff import all_pages

    with path.open("rb") as file:
        if not (start := file.read(4)):
            return UserError(DAMAGED)
    if start not in (b"II*\0", b"MM\0*"):
        return UserError("its camera or compression is unsupported by LibRaw, or it is no RAW file; export it as TIFF")
    with tifffile.TiffFile(path) as tiff:
        main = max(all_pages(tiff), key=lambda page: page.size)
        if max(map(sum, zip(main.dataoffsets, main.databytecounts, strict=True))) > path.stat().st_size:
            return UserError(DAMAGED)
    return unsupported(f"this kind of RAW file (compression: {getattr(main.compression, 'name', main.compression)})")
