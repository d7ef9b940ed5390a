"""What calibration keeps of one photo."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...data.images import check_peak, open_photo
from ...datasets.dataset import middle
from ...support.arrays import convert
from ...support.errors import UserError, explain
from .jpeg import jpeg_quality
from .masking import usable_units
from .measuring import UNIT, Cells, cut_units, flat_cells, join
from .sharpness import softness

CROP = 128
PLAIN_SHARE, AS_PLAIN = 0.3, 1.5  # this share of the cells is taken to be plain, and so is any within this factor of it


@dataclass(frozen=True)
class Reading:
    means: np.ndarray  # of its usable units, N×3 grey levels
    cells: list[Cells]
    softness: float  # NaN if it has no edges
    crop: np.ndarray
    jpeg_quality: int


def read_file(path: Path, reference: Path | None = None, bits: int | None = None) -> Reading | str:
    """A reading, or why there is none."""
    try:
        opened, clean = open_photo(path, bits=bits), None
        if reference:
            bright = open_photo(reference, bits=bits)
            check_peak(f"{reference} is", bright.peak)
            clean = bright.pixels
    except UserError as error:
        return str(error)
    except MemoryError as error:
        return f"{path}: {explain(error)}"
    photo = opened.pixels
    if clean is not None and clean.shape != photo.shape:
        return f"{path} and its reference differ in size: give aligned pairs, or no references"
    reading = read_photo(photo, path, clean, opened.alpha) if min(photo.shape[:2]) >= UNIT else None
    if reading is None or not reading.cells:
        return f"{path} is too small or too blank to show noise: use photos of 128×128 or more with something in them"
    return reading


def read_photo(
    photo: np.ndarray, path: Path | None = None, reference: np.ndarray | None = None, alpha: np.ndarray | None = None
) -> Reading | None:
    """Measure an H×W×3 image of at least one unit, which came from `path`."""
    photo = convert(photo, np.uint8)
    usable = usable_units(photo, alpha)
    if not usable.any():
        return None
    units = cut_units(photo, usable)
    scene = photo if reference is None else _exposed_like(convert(reference, np.uint8), units, usable)
    cells = flat_cells(units, None if reference is None else cut_units(scene, usable))
    quality = jpeg_quality(path, units) if path else 0
    return Reading(units.mean((1, 2)), cells, softness(scene, usable), middle(photo, CROP), quality)


def flat_table(readings: list[Reading]) -> Cells:
    """The flat cells of all these photos, numbered by photo, less those that show the scene."""
    cells = join([replace(cell, photo=np.array([n])) for n, one in enumerate(readings) for cell in one.cells])
    return cells[cells.scene <= AS_PLAIN * np.quantile(cells.scene, PLAIN_SHARE)]


def _exposed_like(reference: np.ndarray, units: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """The reference under the cubic curve of each channel that brings it nearest to the photo's units."""
    clean, powers = cut_units(reference, usable), np.vander(np.linspace(-1, 1, 256), 4)
    curves = [powers @ np.linalg.lstsq(powers[clean[..., c].ravel()], units[..., c].ravel())[0] for c in range(3)]
    return np.dstack([curve.astype(np.float32)[reference[..., c]] for c, curve in enumerate(curves)])
