"""RAW files, through LibRaw: the camera's white balance, and no brightening."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import rawpy

from ...support.arrays import to_float
from ...support.errors import UserError
from .. import metadata
from .stored import DAMAGED, Stored, check_size, unsupported

SRGB, LINEAR = (2.4, 12.92), (1, 1)  # LibRaw's power and slope
ORIENTATIONS = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}  # LibRaw's flip -> EXIF's code
FEW_CLIPPED = 0.001  # a share of the sites
CELL = 4  # sites on a side of the grid of local means
SMOOTHING = 1.5  # cells: the deviation of the Gaussian that smooths that grid
ROUNDS = 3
LEAST_SLOPE = 0.15  # it bounds a step where nearly every site is clipped
# The share of green's lift that stays, by colour. With none, the noise in black would be sparse specks. Red and blue
# keep less, as demosaicing adds green's noise to them, and that is clipped once more.
KEPT = (0.35, 0.5, 0.35, 0.5)
GREEN = 1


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
        sizes = raw.sizes
        _cancel_clipping(raw)
        image = raw.postprocess(
            use_camera_wb=True, no_auto_bright=True, adjust_maximum_thr=0, user_flip=0, output_bps=16, gamma=gamma
        )
        exif = metadata.of_tiff(path) or _exif_of_preview(raw)
    top, left = sizes.crop_top_margin - sizes.top_margin, sizes.crop_left_margin - sizes.left_margin
    declared = image[max(top, 0) :, max(left, 0) :][: sizes.crop_height, : sizes.crop_width]
    if image.shape[:2] == (sizes.height, sizes.width) and declared.size:  # not where LibRaw has resampled it
        image = declared
    return Stored(image, white=65535, orientation=ORIENTATIONS.get(sizes.flip, 1), exif=exif)


def _cancel_clipping(raw: rawpy.RawPy) -> None:
    """LibRaw clips noise at black, which lifts the shadows, and white balance then turns that lift red and blue.

    So each colour's sites are first lowered, until what is left of their local lift is small and, once balanced, grey.
    """
    if raw.raw_type != rawpy.RawType.Flat or raw.num_colors != 3 or (pattern := raw.raw_pattern) is None:
        return
    period, blacks = len(pattern), raw.black_level_per_channel
    mosaic = raw.raw_image[: raw.sizes.raw_height // period * period, : raw.sizes.raw_width // period * period]
    if np.mean(mosaic[::5, ::5] < min(blacks)) < FEW_CLIPPED:
        return
    gains = raw.camera_whitebalance if all(raw.camera_whitebalance[:3]) else raw.daylight_whitebalance
    row, column = np.argwhere(pattern == GREEN)[0]
    green_lift = _local_mean((blacks[GREEN] - mosaic[row::period, column::period].astype(np.float32)).clip(0))
    for (row, column), colour in np.ndenumerate(pattern):
        sites, gain = mosaic[row::period, column::period], gains[colour if colour < 3 else GREEN] / gains[GREEN]
        light = sites.astype(np.float32) - blacks[colour]
        wanted = _local_mean(light).clip(0) + green_lift * (KEPT[colour] / gain)
        lowered, offset = light, np.float32(0)
        for _ in range(ROUNDS):  # Newton's method: the slope is the share that is not clipped
            slope = _local_mean((lowered > 0).astype(np.float32)).clip(LEAST_SLOPE)
            offset = (offset + (_local_mean(lowered.clip(0)) - wanted) / slope).clip(0)
            lowered = light - cv2.resize(offset, light.shape[::-1])
        sites[:] = np.rint(lowered + blacks[colour]).clip(0, 65535)


def _local_mean(plane: np.ndarray) -> np.ndarray:
    grid = [max(1, side // CELL) for side in plane.shape[::-1]]
    return cv2.GaussianBlur(cv2.resize(plane, grid, interpolation=cv2.INTER_AREA), (0, 0), SMOOTHING)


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
