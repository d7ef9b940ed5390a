"""A run's training data, read in the form that a recipe asks for, with a record of what was read."""

from pathlib import Path

import cv2
import numpy as np

from ..data.catalogue import is_present, name_or_sample
from ..data.folders import for_each
from ..datasets import Dataset, Item, Source, clean_photos, load_dataset
from ..datasets.dataset import DIGEST_LENGTH, middle
from ..support.arrays import convert
from ..support.errors import UserError
from ..support.fingerprints import digest
from ..synth import PatchSet
from .batches import BatchSource, patch_rows

SMALLEST = 64  # the largest patch that is synthesised for training
THUMBNAIL = 128
TOO_DARK = 35  # grey levels

Images = dict[str, list[np.ndarray]]  # aligned lists, under `low` and, for pairs, `clean`


class TrainingData:
    """With no `source`, each kind of data comes from its usual set, or else from `sample`."""

    def __init__(self, source: Source | PatchSet | None = None, bits: int | None = None) -> None:
        self.bits = bits
        self.source = source.path if isinstance(source, PatchSet) else source
        path = Path() if self.source is None or isinstance(self.source, Dataset) else Path(self.source)
        self.is_patch_set = path.suffix in (".h5", ".hdf5") or (path.is_file() and path.suffix.lower() != ".csv")
        self.read: dict[str, str | None] = {}  # a few words on each thing that was read -> its digest
        self.images: set[str] = set()  # the digests of every image that was

    def is_paired(self) -> bool:
        """Whether the user named pairs of dark and good photos."""
        return self.source is not None and not self.is_patch_set and load_dataset(self.source, "development").paired

    def patches(self) -> BatchSource:
        """Batches of the user's patch set's training rows."""
        patches = PatchSet(path := Path(str(self.source)), "train")
        if not len(patches):
            raise UserError(f"{path} has no training patches: make it again with more")
        self.read[path.name] = digest(path)
        used = np.unique(PatchSet(path, "train", columns=["source"])[:]["source"])
        self.images.update(patches.digests[index][:DIGEST_LENGTH] for index in used)
        return patch_rows(patches)

    def clean_photos(self, *, own: bool = True) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Well-exposed photos to synthesise from, and their thumbnails. `own=False` passes over the user's data."""
        dataset = clean_photos(self.source if own and self.source is not None else name_or_sample("bsds500"))
        photos, thumbnails = ([convert(x, np.uint8) for x in part["low"]] for part in self._load(dataset, "", SMALLEST))
        if np.median([thumbnail.mean() for thumbnail in thumbnails]) < TOO_DARK:
            raise UserError(
                f"the photos in {dataset.name} are dark, and this training needs well-exposed ones: to learn their "
                "camera, run `toolkit calibrate` and `toolkit synth --camera`, then train on that patch set"
            )
        return photos, thumbnails

    def dark_photos(self) -> list[np.ndarray]:
        """Dark photos. Their references, if there are any, are never opened."""
        usual: list[Source] = [name for name in ("lol", "mit") if is_present(name)]
        sources = [self.source] if self.source is not None else usual or [name_or_sample("lol")]
        datasets = [load_dataset(source, "train").only("dark") for source in sources]
        return [photo for one in datasets for photo in self._load(one, " inputs" * (not one.synthetic))[0]["low"]]

    def pairs(self) -> tuple[Images, Images]:
        """The user's training pairs, and their thumbnails."""
        assert self.source is not None
        return self._load(load_dataset(self.source, "train"), " (paired)")

    def _load(self, dataset: Dataset, kind: str, smallest: int = 0) -> tuple[Images, Images]:
        dataset = dataset.with_bits(self.bits)
        side = dataset.in_memory().side

        def reduce(item: Item) -> tuple[Item, list[np.ndarray], list[np.ndarray]]:
            item, images = item.examine()
            small = [cv2.resize(image, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA) for image in images]
            return item, [middle(image, side) for image in images], small

        found, unreadable = for_each(reduce, dataset.items, f"Reading {dataset.name}")
        if unreadable:
            raise UserError(unreadable[0])
        items, *parts = zip(*found, strict=True)
        Dataset(dataset.name, items).require(side=smallest).require_range(clean=bool(smallest))
        self.read[dataset.name + kind] = digest([item.digests for item in items])
        self.images.update(one for item in items for one in item.digests)
        photos, thumbnails = (
            dict(zip(("low", "clean"), map(list, zip(*part, strict=True)), strict=False)) for part in parts
        )
        return photos, thumbnails
