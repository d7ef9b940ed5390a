"""What `--data` names, read in the form that a recipe asks for, with a record of what was read."""

import hashlib
import math
import os
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ..data.catalogue import SAMPLE, find_photos, is_present, name_or_sample
from ..data.images import read_image
from ..datasets import Dataset, load_dataset
from ..support.arrays import convert
from ..support.errors import UserError
from ..support.files import sha256
from ..synth import PatchSet
from .batches import Draw, patch_rows

PIXEL_BUDGET = 200_000_000  # of each kind that is held in memory; past it, each photo gives a window
SMALLEST = 64  # the largest patch that is synthesised for training
SMALLEST_WINDOW = 160
THUMBNAIL = 128
TOO_DARK = 35  # grey levels


class Sources:
    """The training data of one run. With `data=None`, each kind comes from its usual set, or else from `sample`."""

    def __init__(self, data: str | os.PathLike[str] | None = None) -> None:
        self.data = data
        self.is_patch_set = data is not None and (Path(data).is_file() or Path(data).suffix in (".h5", ".hdf5"))
        self._names: dict[str, None] = {}
        self._digest = hashlib.sha256()

    def describe(self) -> str:
        return ", ".join(self._names)

    def digest(self) -> str:
        return self._digest.hexdigest()

    def is_paired(self) -> bool:
        """Whether the user named pairs of dark and good photos."""
        return self.data is not None and not self.is_patch_set and load_dataset(self.data, "train").paired

    def patches(self) -> Draw:
        """Batches of the user's patch set's training rows."""
        assert self.data is not None
        patches = PatchSet(self.data, "train")
        if not len(patches):
            raise UserError(f"{self.data} has no training patches: make it again with a larger --n")
        self._record(Path(self.data).name, [Path(self.data)])
        return patch_rows(patches)

    def clean_photos(self, *, own: bool = True) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Well-exposed photos to synthesise from, and their thumbnails. `own=False` passes over the user's data."""
        name = self.data if own and self.data is not None else name_or_sample("bsds500")
        paths = find_photos(name)
        self._record(Path(name).resolve().name, paths)
        photos, thumbnails = zip(
            *(_reduce(_read_clean(path), n, len(paths)) for n, path in enumerate(paths)), strict=True
        )
        if np.median([thumbnail.mean() for thumbnail in thumbnails]) < TOO_DARK:
            raise UserError(
                f"the photos in {name} are dark, and this training needs well-exposed ones: to learn their camera, "
                "run `toolkit calibrate` and `toolkit synth --camera`, then train dawn on that patch set"
            )
        return list(photos), list(thumbnails)

    def dark_photos(self) -> list[np.ndarray]:
        """Dark photos. Their references, if there are any, are never opened."""
        usual = [name for name in ("lol", "mit") if is_present(name)]
        names = [self.data] if self.data is not None else usual or [name_or_sample("lol")]
        paths = []
        for dataset in (load_dataset(name, "train") for name in names):
            paths += [item.low for item in dataset.items]
            self._record(f"{dataset.name} inputs" if dataset.name != SAMPLE else SAMPLE, paths[-len(dataset.items) :])
        return [_reduce(read_image(path), n, len(paths))[0] for n, path in enumerate(paths)]

    def pairs(self) -> tuple[dict[str, list[np.ndarray]], dict[str, list[np.ndarray]]]:
        """The user's training pairs and their thumbnails, each as lists under `low` and `clean`."""
        assert self.data is not None
        dataset: Dataset = load_dataset(self.data, "train")
        self._record(f"{dataset.name} pairs", [p for item in dataset.items for p in (item.low, item.high) if p])
        photos: dict[str, list[np.ndarray]] = {"low": [], "clean": []}
        thumbnails: dict[str, list[np.ndarray]] = {"low": [], "clean": []}
        for n, item in enumerate(dataset.items):
            for name, image in zip(photos, item.read(), strict=True):
                assert image is not None
                window, thumbnail = _reduce(image, n, len(dataset.items))
                photos[name].append(window)
                thumbnails[name].append(thumbnail)
        return photos, thumbnails

    def _record(self, name: str, paths: Iterable[Path]) -> None:
        self._names[name] = None
        for path in paths:
            self._digest.update(sha256(path).encode())


def _read_clean(path: Path) -> np.ndarray:
    photo = convert(read_image(path), np.uint8)
    if min(photo.shape[:2]) < SMALLEST:
        raise UserError(f"{path} is smaller than the {SMALLEST}×{SMALLEST} patches that training cuts: remove it")
    return photo


def _reduce(photo: np.ndarray, index: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The part of the photo that fits its share of memory, and a thumbnail of all of it."""
    side = max(math.isqrt(PIXEL_BUDGET // count), SMALLEST_WINDOW)
    y, x = np.random.default_rng(index).integers([max(length - side, 0) + 1 for length in photo.shape[:2]])
    thumbnail = cv2.resize(photo, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)
    return photo[y : y + side, x : x + side].copy(), thumbnail
