"""A patch set's rows as a benchmark's dataset. They are scored against what is stored with them."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..datasets import Dataset, Item, Source, load_datasets
from ..datasets.dataset import DIGEST_LENGTH
from ..support.arrays import evenly_spaced
from ..support.errors import UserError
from ..support.fingerprints import file_digest
from ..synth.patchset import PatchSet
from ..training.data import names_patch_set, split_patches

DEFAULT_COUNT = 2000  # the photos that they were cut from, and not their number, then limit what a mean can tell
CHUNK = 250  # rows in a task, and in a batch
COLUMNS = ("low", "clean", "sigma")


@dataclass(frozen=True)
class Patches(Dataset):
    """Each item is named by its row, and has the digests of the whole file and of the photo that it was cut from."""

    available: int = 0

    @property
    def files(self) -> list[Path]:
        return []  # results may lie in the patch set's folder

    def rows(self) -> list[dict[str, str]]:
        """Each patch's `image` and `scene`. Patches of one photo are alike, so intervals are taken over scenes."""
        return [{"image": item.name, "scene": item.digests[1]} for item in self.items]

    def describe(self) -> str:
        spread = f", evenly spread over its {self.available:,}" if len(self) < self.available else ""
        return f"{self.name}: {len(self):,} synthetic {self.split} patches{spread}"

    def unseen(self, digests: Collection[str]) -> list[Item]:
        return [item for item in self.items if item.digests[1] not in digests]

    def scored(self, digests: Collection[str]) -> Sequence[Item]:
        """The unseen rows; or all, if most are of photos that were trained on. Tables then mark the method."""
        unseen = self.unseen(digests)
        return unseen if len(unseen) >= len(self) / 2 else self.items

    def chunks(self, items: Sequence[Item]) -> Iterator["Patches"]:
        return (replace(self, items=items[start : start + CHUNK]) for start in range(0, len(items), CHUNK))

    def read(self) -> dict[str, Any]:
        """The rows' `low`, `clean` and `sigma`."""
        patches = PatchSet(self.items[0].low, "test" if self.split == "test" else "train", columns=COLUMNS)
        return patches[[int(item.name) for item in self.items]]


def load_benchmark_sets(
    sources: Source | PatchSet | Iterable[Source | PatchSet], split: str, bits: int | None, count: int | None
) -> list[Dataset]:
    """`load_datasets` that takes patch sets too, and keeps `count` items of each, all checked."""
    given = [sources] if isinstance(sources, str | os.PathLike | Dataset | PatchSet) else sources
    plain = [source.path if isinstance(source, PatchSet) else source for source in given]
    paths = list(dict.fromkeys(Path(str(source)) for source in plain if names_patch_set(source)))
    others = [source for source in plain if not names_patch_set(source)]
    datasets = []
    if others or not paths:  # with neither, `load_datasets` refuses
        datasets = [_first(one, count).checked() for one in load_datasets(others, split, bits)]
    alike = len({path.name for path in paths}) < len(paths)
    return datasets + [_load(path, str(path) if alike else path.name, split, count or DEFAULT_COUNT) for path in paths]


def _first(dataset: Dataset, count: int | None) -> Dataset:
    """Its title then says that it is only part of the set."""
    if not count or count >= len(dataset):
        return dataset
    return replace(dataset.first(count), whole=dataset.whole or len(dataset))


def _load(path: Path, name: str, split: str, count: int) -> Patches:
    if split == "all":
        raise UserError(f"{path} is a patch set: choose the `split` test, validation or train")
    patches, rows, photos = split_patches(path, split)
    content, size = file_digest(path)[:DIGEST_LENGTH], patches.columns["low"].shape[:2]
    items = [
        Item(str(rows[n]), patches.path, patches.path, size, (content, patches.digests[photos[n]][:DIGEST_LENGTH]))
        # Spread over the set, whose rows are grouped by photo.
        for n in evenly_spaced(len(rows), min(count, len(rows)))
    ]
    return Patches(name, items, split, available=len(rows))
