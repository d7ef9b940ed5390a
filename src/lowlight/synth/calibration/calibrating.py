"""From dark photos to a camera: how many cameras took them, and which model fits each one's noise."""

import os
from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy
from threadpoolctl import threadpool_limits

from ...data.images import check_bits
from ...datasets import named_photos
from ...support.arrays import evenly_spaced
from ...support.errors import UserError
from ...support.executors import open_executor
from ..camera import Camera, mixture
from .doubts import find_doubts
from .fitting import KINDS, NoiseFit, first_guess, refine, unexplained
from .measuring import Cells, join
from .ranges import fitted_camera
from .reading import Reading, flat_table, read_file

MOST_PHOTOS = 200
OTHER_CURVES = ("gamma:2.2", "scurve:2.6:0.45", "50", "60")
# A model is preferred to a simpler or commoner one if its misfit is under this part of the other's.
BETTER_MODEL, BETTER_THAN_PLAIN, BETTER_SPLIT = 0.93, 0.8, 0.7
DISTINCT = 1.0  # the RMS difference of two groups' residuals, from which on they are worth fitting apart
FEWEST_PHOTOS = 3  # of one camera among several
MOST_SPLITS = 2  # so each format has at most four cameras
Paths = Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Group:
    """The photos that look like one camera's. `kind` is `plain`, `developed`, `reduced` or `processed`."""

    camera: Camera
    kind: str
    readings: list[Reading]


@dataclass(frozen=True)
class Calibration:
    """A fitted camera and its evidence, as `calibrate` returns them.

    Attributes:
        camera: The fit, with a mode for each group. It goes wherever a camera is asked for.
        groups: The photos that look like one camera's, each with its own `camera` and `kind`.
        readings: What was measured in each usable photo.
        cells: The flat areas that the noise was measured in.
        doubts: A sentence for each thing that these photos cannot tell.
        skipped: A message for each photo that could not be used.
    """

    camera: Camera
    groups: list[Group]
    readings: list[Reading]
    cells: Cells
    doubts: list[str]
    skipped: list[str]


def calibrate(
    photos: str | os.PathLike[str] | Paths, references: Paths | None = None, *, bits: int | None = None
) -> Calibration:
    """Fit a camera to dark photos, so that synthetic data gets their noise, exposure and softness.

    It measures the flattest areas of each photo by brightness, colour and spatial frequency, and moves the settings
    until simulated flat patches measure the same. Photos from several cameras give one camera with a mode for each.

    Args:
        photos: Noisy photos, at the size at which you will use them: a list of paths, a folder, or a dataset's name.
            Of pairs, only the dark training photos are read. A dozen of different scenes from each camera are
            enough. Of more than 200, 200 evenly spaced ones are read.
        references: The paths of aligned clean photos, in the order of a list. They are not needed, but help where the
            photos have no plain surfaces, as their scenes are then taken out of the noise.
        bits: The depth of samples that lie unscaled in 16-bit files: see `read_image`.

    Returns:
        The fitted `camera`, with the `doubts` about it and the photos that were `skipped`.

    Raises:
        UserError: No photo can be used, or there is not one reference for each.

    Examples:
        >>> from lowlight.synth import calibrate
        >>> camera = calibrate("sample").camera
        >>> camera.exposure[1] < 1
        True
    """
    check_bits(bits)
    if isinstance(photos, str | os.PathLike):
        photos = named_photos([Path(photos)], "dark")
    paths = list(map(Path, photos))
    clean = [None] * len(paths) if references is None else list(map(Path, references))
    if len(clean) != len(paths):
        raise UserError(f"there are {len(paths)} photos and {len(clean)} references: give one for each")
    chosen = evenly_spaced(len(paths), min(len(paths), MOST_PHOTOS))
    # The fits already fill the cores, and their matrices are small: BLAS's own threads would only wait for each other.
    with threadpool_limits(1, "blas"), open_executor() as (executor, _):
        found = list(
            executor.map(partial(read_file, bits=bits), [paths[n] for n in chosen], [clean[n] for n in chosen])
        )
        skipped = [entry for entry in found if isinstance(entry, str)]
        readings = [entry for entry in found if isinstance(entry, Reading)]
        if not readings:
            raise UserError(f"no photo can be used: {skipped[0]}" if skipped else "there are no photos to calibrate on")
        search = _Search(readings, executor)
        fits = [found for photos in search.by_format() for found in search.split(photos, MOST_SPLITS)]
        groups = []
        for members, fit in fits:
            own = {int(photo): readings[photo] for photo in members}
            shows_demosaic = fit.kind in ("plain", "developed")
            best = search.best_response(members, fit, with_demosaic=shows_demosaic and len(fits) == 1)
            groups.append(Group(fitted_camera(best, own), best.kind, list(own.values())))
    camera = mixture([group.camera for group in groups], [len(group.readings) for group in groups])
    cells = flat_table(readings)
    return Calibration(camera, groups, readings, cells, find_doubts(readings, cells), skipped)


class _Search:
    """Fits to subsets of the photos, which are given by their numbers."""

    def __init__(self, readings: list[Reading], executor: Executor) -> None:
        self.readings, self.executor = readings, executor
        self.qualities = np.array([reading.jpeg_quality for reading in readings])

    def best_kind(self, photos: np.ndarray) -> NoiseFit:
        """A camera that saves JPEGs nearly always reduces their noise, so of those that is the usual kind."""
        cells, usual = self._cells(photos), "processed" if self.qualities[photos].all() else "developed"
        starts = [first_guess(cells, len(self.readings), kind) for kind in dict.fromkeys([usual, *KINDS])]
        fits = {fit.kind: fit for fit in self._refine(cells, starts)}
        plain = fits.pop("plain")  # with so few settings it cannot fit a scene's texture, as the others partly do
        best = _simplest(*fits.values())
        return best if best.misfit < BETTER_THAN_PLAIN * plain.misfit else plain

    def best_response(self, photos: np.ndarray, fit: NoiseFit, *, with_demosaic: bool) -> NoiseFit:
        """All modes of a camera share its demosaic, so that is chosen only for a single one."""
        cells = self._cells(photos)
        starts = [first_guess(cells, len(self.readings), fit.kind, crf) for crf in OTHER_CURVES]
        best = _simplest(fit, *self._refine(cells, starts))
        if with_demosaic:
            best = _simplest(best, *self._refine(cells, [replace(best, demosaic="bilinear")]))
        return best

    def by_format(self) -> list[np.ndarray]:
        """The compressed photos apart from the others, if there are enough of each."""
        parts = [np.flatnonzero(self.qualities > 0), np.flatnonzero(self.qualities == 0)]
        return parts if min(map(len, parts)) >= FEWEST_PHOTOS else [np.arange(len(self.readings))]

    def split(self, photos: np.ndarray, depth: int) -> list[tuple[np.ndarray, NoiseFit]]:
        """Photos from another camera leave another pattern in what one fit cannot explain."""
        fit = self.best_kind(photos)
        if not depth or len(photos) < 2 * FEWEST_PHOTOS:
            return [(photos, fit)]
        flattest = join([min(self.readings[photo].cells, key=lambda cell: cell.scene[0]) for photo in photos])
        residuals = unexplained(fit, replace(flattest, photo=photos), self.qualities)
        first = hierarchy.fcluster(hierarchy.ward(residuals), 2, "maxclust") == 1
        if min(first.sum(), (~first).sum()) < FEWEST_PHOTOS:
            return [(photos, fit)]
        if np.sqrt(np.square(residuals[first].mean(0) - residuals[~first].mean(0)).mean()) < DISTINCT:
            return [(photos, fit)]
        parts = [*self.split(photos[first], depth - 1), *self.split(photos[~first], depth - 1)]
        misfit = np.average([one.misfit for _, one in parts], weights=[len(members) for members, _ in parts])
        return parts if misfit < BETTER_SPLIT * fit.misfit else [(photos, fit)]

    def _cells(self, photos: np.ndarray) -> Cells:
        cells = flat_table([self.readings[photo] for photo in photos])
        return replace(cells, photo=photos[cells.photo])

    def _refine(self, cells: Cells, starts: list[NoiseFit]) -> list[NoiseFit]:
        return list(self.executor.map(lambda start: refine(start, cells, self.qualities), starts))


def _simplest(usual: NoiseFit, *others: NoiseFit) -> NoiseFit:
    best = min(others, key=lambda fit: fit.misfit)
    return best if best.misfit < BETTER_MODEL * usual.misfit else usual
