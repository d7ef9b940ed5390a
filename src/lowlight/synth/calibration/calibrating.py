"""From dark photos to a camera: which model fits their noise, and the ranges that the photos span."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...data.images import read_image
from ...support.arrays import convert
from ...support.errors import UserError
from ...support.executors import open_executor
from ..camera import BLACKS, RANGES, Camera, Range
from ..profiles import load_camera
from .fitting import NoiseFit, fit_noise
from .jpeg import jpeg_quality
from .measuring import UNIT, Cells, cut_units, flat_cells, join_flat

WELL_EXPOSED = 0.45  # the mean of a well-exposed photo
MOST_PHOTOS = 200
CROP = 128
# Dark photos show only the foot of the curve, so sRGB stands unless another fits their noise clearly better.
OTHER_CURVES = ("gamma:2.2", "scurve:2.6:0.45", "50", "60")
CLEARLY_BETTER = 0.93


@dataclass(frozen=True)
class Reading:
    """What calibration keeps of one photo."""

    means: np.ndarray  # of its units, N×3 grey levels
    cells: list[Cells]
    crop: np.ndarray
    jpeg_quality: int


@dataclass(frozen=True)
class Calibration:
    """A fitted camera and its evidence. `skipped` has a message for each photo that could not be used."""

    camera: Camera
    readings: list[Reading]
    cells: Cells
    skipped: list[str]


def calibrate(photos: Iterable[str | os.PathLike[str]]) -> Calibration:
    """Fit a camera to dark photos, given as paths. A dozen of different scenes from one camera are enough.

    Of more than 200, 200 evenly spaced ones are read. The result's `camera` goes wherever a camera is asked for.
    """
    paths = list(map(Path, photos))
    paths = [paths[index] for index in np.linspace(0, len(paths) - 1, min(len(paths), MOST_PHOTOS)).round().astype(int)]
    with open_executor() as (executor, _):
        found = list(executor.map(_read, paths))
        skipped = [entry for entry in found if isinstance(entry, str)]
        readings = [entry for entry in found if isinstance(entry, Reading)]
        if not readings:
            raise UserError(f"no photo can be used: {skipped[0]}" if skipped else "there are no photos to calibrate on")
        cells = flat_table(readings)

        base = Camera(crf=("srgb",))
        fit = partial(fit_noise, cells, qualities=np.array([reading.jpeg_quality for reading in readings]))
        fits = executor.map(fit, [base, *(replace(base, crf=(name,)) for name in OTHER_CURVES)])
        best = _simplest(*fits)
        best = _simplest(best, fit(replace(best.renderer.camera, demosaic="bilinear")))
    return Calibration(_camera(best, readings, cells), readings, cells, skipped)


def read_photo(photo: np.ndarray, path: Path | None = None) -> Reading:
    """Measure an H×W×3 image of at least one unit, which came from `path`."""
    units = convert(cut_units(photo), np.uint8)
    top, left = (max(0, size - CROP) // 2 for size in photo.shape[:2])
    crop = convert(photo[top : top + CROP, left : left + CROP], np.uint8).copy()
    return Reading(units.mean((1, 2)), flat_cells(units), crop, jpeg_quality(path, units) if path else 0)


def flat_table(readings: list[Reading]) -> Cells:
    """The flat cells of all these photos, numbered by photo."""
    return join_flat([replace(cell, photo=np.array([n])) for n, one in enumerate(readings) for cell in one.cells])


def _read(path: Path) -> Reading | str:
    try:
        photo = read_image(path)
    except UserError as error:
        return str(error)
    reading = read_photo(photo, path) if min(photo.shape[:2]) >= UNIT else None
    if reading is None or not reading.cells:
        return f"{path} is too small or too blank to show noise: use photos of 128×128 or more with something in them"
    return reading


def _simplest(usual: NoiseFit, *others: NoiseFit) -> NoiseFit:
    best = min(others, key=lambda fit: fit.misfit)
    return best if best.misfit < CLEARLY_BETTER * usual.misfit else usual


def _camera(fit: NoiseFit, readings: list[Reading], cells: Cells) -> Camera:
    lights = [fit.true_light(reading.means, photo) for photo, reading in enumerate(readings)]
    sigma_s, sigma_c = fit.sigmas(np.array(_span(fit.scales[np.unique(cells.photo)], 0.25)))
    # No scene is darker than black, so levels below it are black-level error. Levels above it may be the scene's.
    darkest = np.array([np.quantile(light, 0.02, axis=0) for light in lights]) / fit.sigmas(fit.scales)[1][:, None]
    blacks = np.quantile(darkest, [0.05, 0.3], axis=0).clip(max=0)
    offsets = blacks.mean(0) * fit.sigmas(fit.scales)[1][:, None]
    exposures = np.array([_exposure(fit, light - offset) for light, offset in zip(lights, offsets, strict=True)])
    shared = fit.settings() | {"aliasing": 0.3 * (1 - fit.settings()["reduction"])}
    qualities = [reading.jpeg_quality for reading in readings if reading.jpeg_quality]
    ranges = {
        "jpeg_quality": np.quantile(qualities, [0.05, 0.95]).round() if qualities else Camera.jpeg_quality,
        "exposure": _span(exposures, 0.1),
        "sigma_s": sigma_s,
        "sigma_c": sigma_c,
        **dict(zip(BLACKS, blacks.T, strict=True)),
        **{name: (value, value) for name, value in shared.items()},
    }
    rounded = {
        name: [float(f"{end:.3g}") for end in np.clip(ends, *RANGES[name]["limits"])] for name, ends in ranges.items()
    }
    return load_camera(
        fit.renderer.camera, log_noise=True, jpeg_share=round(len(qualities) / len(readings), 2), **rounded
    )


def _span(values: np.ndarray, tail: float) -> Range:
    """The log-uniform range that has the values' median, and their spread between these two quantiles."""
    low, middle, high = np.quantile(np.log(values), [tail, 0.5, 1 - tail])
    half = (high - low) / 2 / (1 - 2 * tail)
    return max(np.exp(middle - half), values.min() / 1.25), min(np.exp(middle + half), values.max() * 1.25)


def _exposure(fit: NoiseFit, light: np.ndarray) -> float:
    """The factor on a well-exposed scene's light that gives this photo."""
    stops = np.linspace(-2, 14, 33)
    means = [fit.brightness(light * 2**stop).mean() for stop in stops]
    return float(2 ** -np.interp(min(WELL_EXPOSED, 0.8 * means[-1]), means, stops))
