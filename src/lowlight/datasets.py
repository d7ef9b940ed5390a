"""Datasets by name or by folder, for training and for benchmarks."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from .data.catalogue import SAMPLE, Entry, locate, sample_photos
from .data.images import read_image, write_image
from .data.layouts import Item, find_items, find_splits
from .support.files import sha256

__all__ = ["Dataset", "Item", "load_dataset"]


@dataclass(frozen=True)
class Dataset:
    """One split of a set of photos. In a set of clean photos, such as `cbsd68`, `low` is the clean photo."""

    name: str
    items: list[Item]
    synthetic: bool = False
    split: str = "test"
    entry: Entry | None = None  # None for a user's folder
    folders: tuple[Path, ...] = ()  # where its images are looked for, in every split

    @property
    def paired(self) -> bool:
        return self.items[0].high is not None

    @property
    def partial(self) -> bool:
        """Whether the data home holds less of this split than was published."""
        if self.entry is None or self.synthetic:
            return False
        if self.split == "test" and self.entry.test_count:
            return len(self.items) < self.entry.test_count
        return len(self.entry.items("all")) < (self.entry.count or 0)

    def digest(self) -> str:
        """A hash of its names and its files' contents."""
        files = [(item.name, sha256(item.low), item.high and sha256(item.high)) for item in self.items]
        return hashlib.sha256(ascii(files).encode()).hexdigest()

    def describe(self) -> str:
        """A title for its table, which says if it is synthetic or only partly here."""
        count = len(self.items)
        noun = ("pair" if self.paired else "image") + "s" * (count != 1)
        split = "" if self.split == "test" else f"{self.split} "
        text = f"{self.name}: {count} {'synthetic ' * self.synthetic}{split}{noun}"
        if self.entry and self.partial:
            whole = self.split == "test" and self.entry.test_count
            text += f", only part of the set's {whole or self.entry.count}"
        return text


def load_dataset(name_or_folder: str | os.PathLike[str], split: str = "test") -> Dataset:
    """The "test", "train" or "validation" split (or "all") of a catalogue entry or a folder, sorted by name.

    Validation is every fifth training file, unless it has its own folder. All of `sample`'s splits show the same
    few scenes, so it is only for trying things out.
    """
    source = locate(name_or_folder)
    if isinstance(source, Path):
        name = Path(os.path.abspath(source)).name  # noqa: PTH100 (a link keeps its own name)
        return Dataset(name, find_items(source, split), split=split, folders=_folders(source))
    if source.name == SAMPLE:
        items = _sample_items()
        chosen = {"train": items[:-1], "validation": items[-1:]}.get(split, items)
        return Dataset(SAMPLE, chosen, synthetic=True, split=split, entry=source)
    return Dataset(source.name, source.items(split), split=split, entry=source, folders=_folders(source.folder))


def _folders(root: Path) -> tuple[Path, ...]:
    return tuple(side for sides in find_splits(root).values() for side in sides if side)


def _sample_items() -> list[Item]:
    """Darken the sample photos once for each version of the synthesis code."""
    sources = sorted((Path(__file__).parent / "synth").glob("*.py")) + sample_photos()
    version = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
    folder = platformdirs.user_cache_path("lowlight") / f"sample-{version}"
    items = [Item(photo.stem, folder / f"{photo.stem}.png", photo) for photo in sample_photos()]
    for index, (item, photo) in enumerate(zip(items, sample_photos(), strict=True)):
        if not item.low.is_file():
            from .synth import sample_pair  # it loads numba, which no other dataset needs

            write_image(item.low, sample_pair(read_image(photo), index))
    return items
