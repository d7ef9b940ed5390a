"""A worker's part in making a patch set: photos in, rows on disk out. The same on a thread and on a cluster."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..support.arrays import from_float
from ..support.errors import UserError, explain
from ..support.files import atomic_path
from .camera.drawing import draw_captures, place_lamps
from .recipe import SPLITS, Recipe, Run
from .rendering import MOSAICS, Renderer
from .sampler import Scene, load_photo
from .store import CHECKSUMS, Columns, Segment, allocate, checksum, find_damage, read_shard

BLOCK_PIXELS = 2**18  # what is rendered at once stays in the processor's cache until it is written


class UnusablePhoto(UserError):
    """A source that is unreadable or smaller than the patch."""


@dataclass(frozen=True)
class Filler:
    recipe: Recipe
    renderer: Renderer

    @property
    def columns(self) -> Columns:
        square = (self.recipe.patch, self.recipe.patch)
        kinds: dict[str, np.dtype] = dict.fromkeys(("low", "clean"), np.dtype(("u1", (*square, 3))))
        extras = {"dark": kinds["low"], **dict.fromkeys(MOSAICS, np.dtype(("<u2", square)))}
        kinds |= {name: extras[name] for name in self.renderer.also}
        kinds |= dict.fromkeys((*self.renderer.settings, "sigma"), np.dtype("<f4"))
        pattern = () if self.renderer.is_eq8 else ("pattern",)
        return kinds | dict.fromkeys((*pattern, "crf", "source", "y", "x"), np.dtype("<i4"))

    def fill(self, segments: Sequence[Segment], runs: Sequence[Run]) -> Segment:
        """Write these runs' rows into an allocated file."""
        (segment,) = (segment for segment in segments if segment.split == runs[0].split)
        photo, loaded = Scene(np.empty(0)), None
        with segment.path.open("r+b") as file:
            for run in runs:
                if run.source != loaded:
                    photo, loaded = self.load(run.path), run.source
                self._fill_run(file, segment, run, photo)
        return replace(segment, start=runs[0].start, count=sum(run.count for run in runs))

    def fill_shard(self, folder: Path, runs: Sequence[Run]) -> Segment:
        """Write these runs' rows as a file of their own, unless an earlier attempt has."""
        split, rows = runs[0].split, range(runs[0].start, runs[-1].start + runs[-1].count)
        path = folder / f"{split}-{rows.start:010}.h5"
        with suppress(UserError):
            shard = read_shard(path)
            if (shard.start, shard.count) == (rows.start, len(rows)) and not find_damage(shard, self.columns):
                return shard
        with atomic_path(path) as partial:
            return replace(self.fill(allocate(partial, self.columns, {split: rows}), runs), path=path)

    def load(self, path: Path) -> Scene:
        try:
            return load_photo(path, self.recipe.patch, self.recipe.camera, self.recipe.bits)
        except MemoryError as error:
            raise UnusablePhoto(f"{path}: {explain(error)}") from None
        except UserError as error:
            raise UnusablePhoto(str(error)) from None

    def _fill_run(self, file: BinaryIO, segment: Segment, run: Run, scene: Scene) -> None:
        photo = scene.pixels
        renderer, patch, (height, width) = self.renderer, self.recipe.patch, photo.shape[:2]
        rng = np.random.default_rng([self.recipe.seed, SPLITS.index(run.split), run.start])
        ys, xs = (rng.integers(size - patch + 1, size=run.count, dtype=np.int32) for size in (height, width))
        if scene.corners is not None:
            ys, xs = rng.choice(scene.corners, run.count).T.copy()
        captures = draw_captures(renderer.camera, rng, run.count)
        place_lamps(captures, ys, xs, height, width)
        sigma, names = np.empty(run.count, "f4"), sorted(self.columns)
        sums = np.empty((run.count, len(names)), "<u4")

        def write(columns: dict[str, np.ndarray], first: int) -> None:
            for name, values in columns.items():
                sums[first : first + len(values), names.index(name)] = checksum(values, run.start + first)
                segment.write(file, name, run.start + first, values)

        step = max(1, BLOCK_PIXELS // patch**2)
        for first in range(0, run.count, step):
            block = slice(first, first + step)
            pixels = renderer.render(renderer.cut(photo, ys[block], xs[block], patch, patch), captures[block])
            sigma[block] = pixels.pop("sigma")
            if "dark" in pixels:
                pixels["dark"] = from_float(pixels["dark"], np.uint8)
            write(pixels, first)
        places = {"source": np.full(run.count, run.source, "i4"), "y": ys, "x": xs}
        write(renderer.describe(captures) | places | {"sigma": sigma}, 0)
        segment.write(file, CHECKSUMS, run.start, sums)
