"""A run's training data, read in the form that a recipe asks for, with a record of what was read."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeVar

import cv2
import numpy as np

from ..data.catalogue import SAMPLE, is_present, name_or_sample
from ..data.folders import for_each
from ..datasets import Dataset, Item, Source, clean_photos, load_dataset
from ..datasets.dataset import DIGEST_LENGTH, middle
from ..support.arrays import convert
from ..support.errors import UserError
from ..support.fingerprints import digest
from ..synth import PatchSet
from .batches import BatchSource, one_of, patch_rows

SMALLEST = 64  # the largest patch that is synthesised for training
THUMBNAIL = 128
TOO_DARK = 35  # grey levels
HELD_OUT_STRIDE, FEWEST_TO_HOLD_OUT = 10, 4

Images = dict[str, list[np.ndarray]]  # aligned lists, under `low` and, for pairs, `clean`
Split = Literal["train", "validation", "development"]  # the last is the first two together
Data = Source | PatchSet | Iterable[Source | PatchSet] | None
Photo = TypeVar("Photo")


def names_patch_set(source: Source) -> bool:
    """Whether this is the path of a patch set, and not a dataset's name, folder or table."""
    path = Path() if isinstance(source, Dataset) else Path(source)
    return path.suffix.lower() in (".h5", ".hdf5") or (path.is_file() and path.suffix.lower() != ".csv")


def list_sources(data: Data) -> list[Source]:
    """One source, a list, or text with commas between them. A path that holds a comma is one source."""
    if isinstance(data, str) and not Path(data).exists():
        data = [name.strip() for name in data.split(",") if name.strip()] or [data]
    given = [data] if isinstance(data, str | os.PathLike | Dataset | PatchSet) else data or []
    return [source.path if isinstance(source, PatchSet) else source for source in given]


def split_photos(photos: Sequence[Photo], split: str) -> list[Photo]:
    """One split of photos that have none of their own: validation is every tenth, from the last."""
    last = len(photos) - 1
    held = range(last, -1, -HELD_OUT_STRIDE) if len(photos) >= FEWEST_TO_HOLD_OUT and split != "development" else ()
    return [photo for index, photo in enumerate(photos) if (index in held) == (split == "validation")]


def split_patches(path: Path, split: str) -> tuple[PatchSet, np.ndarray, np.ndarray]:
    """A patch set's group, the rows of one split in it, and each row's photo. Validation is cut from `train`."""
    group = "test" if split == "test" else "train"
    photos = PatchSet(path, group, columns=["source"])[:]["source"]
    chosen = split_photos(np.unique(photos).tolist(), split if split in ("train", "validation") else "development")
    if not len(rows := np.flatnonzero(np.isin(photos, chosen))):
        raise UserError(f"{path} has no {split} patches: make it again with more, from more photos")
    return PatchSet(path, group), rows, photos[rows]


@dataclass(frozen=True)
class TrainingData:
    """With no `sources`, each kind of data comes from its usual set, or else from `sample`."""

    sources: Sequence[Source] = ()
    bits: int | None = None
    split: Split = "train"
    read: dict[str, str | None] = field(default_factory=dict)  # a few words on each thing that was read -> its digest
    images: set[str] = field(default_factory=set)  # the digests of every image that was

    def held_out(self) -> "TrainingData":
        """The validation data. Photos and patches that have no split of their own count as seen, like the rest."""
        if any(isinstance(source, Dataset) and source.paired for source in self.sources):
            raise UserError("a Dataset of pairs is one split, and has no validation split: give its name or folder")
        return replace(self, split="validation", read={})

    def each(self) -> list["TrainingData"]:
        """The sources one by one, for a recipe that takes any mix. They share this record."""
        return [replace(self, sources=[source]) for source in self.sources] or [self]

    @property
    def is_patch_set(self) -> bool:
        return self._all_or_none([names_patch_set(source) for source in self.sources], "patch sets")

    def is_paired(self) -> bool:
        """Whether the user named pairs of dark and good photos."""
        sources = () if self.is_patch_set else self.sources
        return self._all_or_none([load_dataset(source, "development").paired for source in sources], "pairs")

    def test_sets(self) -> list[Source]:
        """The sources that also have test pairs, apart from those for training and validation."""

        def has_test_split(source: Source) -> bool:
            try:
                test = load_dataset(source)
                return test.paired and not set(test.files) & set(load_dataset(source, "train").files)
            except UserError:
                return False

        return [source for source in self.sources if names_patch_set(source) or has_test_split(source)]

    def patches(self) -> BatchSource:
        """Batches of the rows of the user's patch sets."""
        draws = []
        for path in (Path(str(source)) for source in self.sources):
            patches, rows, photos = split_patches(path, self.split)
            self._record(path.name, digest(path))
            self.images.update(patches.digests[index][:DIGEST_LENGTH] for index in np.unique(photos))
            draws.append(patch_rows(patches, rows))
        return one_of(*draws)

    def clean_photos(self, *, own: bool = True) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Well-exposed photos to synthesise from, and their thumbnails. `own=False` passes over the user's data."""
        datasets = [clean_photos(source) for source in (own and self.sources) or [self._usual("bsds500")]]
        parts = self._load([replace(one, items=split_photos(one.items, self.split)) for one in datasets], "", SMALLEST)
        photos, thumbnails = ([convert(x, np.uint8) for x in part["low"]] for part in parts)
        if self.split != "validation" and np.median([thumbnail.mean() for thumbnail in thumbnails]) < TOO_DARK:
            raise UserError(
                f"the photos in {', '.join(one.name for one in datasets)} are dark, and this training needs "
                "well-exposed ones: to learn their camera, run `toolkit calibrate` and `toolkit synth --camera`, then "
                "train on that patch set"
            )
        return photos, thumbnails

    def dark_photos(self, usual: Sequence[str] = ("lol", "mit")) -> list[np.ndarray]:
        """Dark photos. Their references, if there are any, are never opened."""
        sources = self.sources or [name for name in usual if is_present(name)] or [self._usual(usual[0])]
        return self._load([load_dataset(source, self.split).only("dark") for source in sources], " inputs")[0]["low"]

    def pairs(self) -> tuple[Images, Images]:
        """The user's pairs, and their thumbnails."""
        assert self.sources
        return self._load([load_dataset(source, self.split) for source in self.sources], " (paired)")

    def _usual(self, name: str) -> str:
        return SAMPLE if self.split == "validation" and not is_present(name) else name_or_sample(name)  # one note

    def _all_or_none(self, answers: Sequence[bool], kind: str) -> bool:
        if any(answers) and not all(answers):
            raise UserError(f"this method cannot mix {kind} with other data: give `data` of one kind")
        return any(answers)

    def _record(self, words: str, content: str | None) -> None:
        if words not in self.read or self.read[words] == content:
            self.read[words] = content
        else:
            self._record(f"another {words}", content)

    def _load(self, datasets: Sequence[Dataset], kind: str, smallest: int = 0) -> tuple[Images, Images]:
        rows = [row for dataset in datasets for row in self._read(dataset.with_bits(self.bits), kind, smallest)]
        photos, thumbnails = (
            dict(zip(("low", "clean"), map(list, zip(*part, strict=True)), strict=False))
            for part in zip(*rows, strict=True)
        )
        return photos, thumbnails

    def _read(self, dataset: Dataset, kind: str, smallest: int) -> list[list[list[np.ndarray]]]:
        """For each item, its images and their thumbnails."""
        if not dataset.items:
            raise UserError(f"{dataset.name} has too few photos for a {self.split} split")
        side = dataset.in_memory().side

        def reduce(item: Item) -> tuple[Item, list[list[np.ndarray]]]:
            item, images = item.examine()
            small = [cv2.resize(image, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA) for image in images]
            return item, [[middle(image, side) for image in images], small]

        found, unreadable = for_each(reduce, dataset.items, f"Reading {dataset.name}")
        if unreadable:
            raise UserError(unreadable[0])
        items = [item for item, _ in found]
        Dataset(dataset.name, items).require(side=smallest).require_range(clean=bool(smallest))
        self._record(dataset.name + kind * (not dataset.synthetic), digest([item.digests for item in items]))
        if smallest or self.split != "validation":  # a benchmark may be asked to score a validation split
            self.images.update(one for item in items for one in item.digests)
        return [images for _, images in found]
