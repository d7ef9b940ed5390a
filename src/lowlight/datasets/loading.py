"""From a name or a folder to a Dataset."""

import atexit
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

import platformdirs

from ..data.catalogue import IMAGE_KINDS, SAMPLE, Entry, entries, is_present, require, sample_photos
from ..data.folders import find_inputs, gather_images, list_images
from ..data.formats import IMAGE_SUFFIXES
from ..data.images import read_image, write_image
from ..support.errors import UserError, check_names
from ..support.files import absolute
from ..support.fingerprints import fingerprint
from ..support.progress import note
from .dataset import Dataset, Item
from .layouts import LAYOUTS, arrange
from .layouts.table import read_pairs
from .splits import VALIDATION_STRIDE, find_splits, hold_out, listed_scenes
from .words import SPLIT_WORDS

Source = str | os.PathLike[str] | Dataset
SPLITS = (*SPLIT_WORDS, "development", "all")


def load_dataset(name_or_folder: Source, split: str = "test", *, bits: int | None = None) -> Dataset:
    """Open one split of a dataset. No image is decoded until it is asked for.

    Args:
        name_or_folder: A name from `toolkit data list`, a folder, or a `pairs.csv`. A `Path` is never taken for a
            name. A `Dataset` is returned as it is.
        split: "test", "train", "validation", "development" (the training files with none held out) or "all".
            Validation is every fifth training scene, unless it has its own folder. A folder with no splits is all
            "test", and its "train" and "validation" are cut in the same way.
        bits: The depth of samples that lie unscaled in 16-bit files: see `read_image`.

    Returns:
        The photos, sorted by name. It has a length and takes an index, so a torch `DataLoader` accepts it.

    Raises:
        UserError: The dataset or the split is not there, or its files cannot be paired.

    Examples:
        >>> import lowlight
        >>> dataset = lowlight.load_dataset("sample")
        >>> len(dataset), dataset[0]["name"], dataset[0]["low"].shape
        (5, 'astronaut', (512, 512, 3))
    """
    if bits is not None:
        return load_dataset(name_or_folder, split).with_bits(bits)
    if isinstance(name_or_folder, Dataset):
        return name_or_folder
    check_names("split", [split], SPLITS)
    entry, place = _locate(name_or_folder)
    dataset = _load_entry(entry, split) if entry else _load_folder(place, split)
    if split == "test" and dataset.entry and dataset.entry.known_by:
        named = dataset.name if entry else f"{dataset.name}, which by its files' names is {dataset.entry.name}"
        note(f"Warning on {named}: {dataset.entry.note}.")
    return dataset


def _load_folder(place: Path, split: str) -> Dataset:
    name = absolute(place.parent if place.is_file() else place).name
    items = _choose(place, _read(place, None, split), split, None)
    for entry in entries().values():
        if split == "test" and entry.known_by and all(re.fullmatch(entry.known_by, item.low.stem) for item in items):
            return Dataset(name, items, split, entry, _whole(len(items), entry.test_count))
    return Dataset(name, items, split)


def _load_entry(entry: Entry, split: str) -> Dataset:
    if entry.name == SAMPLE:
        items = _sample_items()
        return Dataset(SAMPLE, {"train": items[:-1], "validation": items[-1:]}.get(split, items), split, entry)
    splits = _read(entry.folder, entry, "all")
    items = _choose(entry.folder, splits, split, entry)
    if split == "test" and entry.test_count:
        return Dataset(entry.name, items, split, entry, _whole(len(items), entry.test_count))
    scenes = {item.scene for part in splits.values() for item in part}
    return Dataset(entry.name, items, split, entry, _whole(len(scenes), entry.count))


def _whole(present: int, published: int) -> int:
    """The value of `Dataset.whole`."""
    return published if present < published else 0


def load_datasets(sources: Source | Iterable[Source], split: str, bits: int | None = None) -> list[Dataset]:
    """One or several datasets, each under its own name: two folders called `test` also get their parents' names."""
    given = [sources] if isinstance(sources, str | os.PathLike | Dataset) else list(sources)
    loaded = ((source, load_dataset(source, split, bits=bits)) for source in given)
    distinct = {tuple(path.absolute() for path in dataset.files): (source, dataset) for source, dataset in loaded}
    counts = Counter(dataset.name for _, dataset in distinct.values())
    datasets: dict[str, Dataset] = {}
    for source, dataset in distinct.values():
        named = dataset.entry and dataset.entry.name == dataset.name
        if counts[dataset.name] > 1 and not named and not isinstance(source, Dataset):
            dataset = replace(dataset, name="/".join(absolute(source).parts[-2:]))
        if datasets.setdefault(dataset.name, dataset) is not dataset:
            raise UserError(f"two datasets would both be called {dataset.name}: rename one, or run them apart")
    if not datasets:
        raise UserError("there is no dataset to run on: give at least one")
    return list(datasets.values())


def clean_photos(source: Source) -> Dataset:
    """Clean photos to synthesise from: never those of a test split, and of pairs only the training references."""
    if isinstance(source, str) and source == SAMPLE and (entry := _locate(source)[0]):
        return Dataset(SAMPLE, [Item(path.stem, path) for path in sample_photos()], "development", entry)
    dataset = load_dataset(source, "development")
    held_out = dataset.paired or (dataset.entry and dataset.entry.kind != "clean")
    return (load_dataset(source, "train") if held_out else dataset).only("clean")


def named_photos(inputs: Iterable[Path], side: str) -> dict[Path, Path]:
    """`gather_images` for a command that takes "clean" or "dark" photos, as files, folders or a dataset's name.

    Of pairs, it gets that side of the training split. A folder of clean photos keeps its subfolders, splits included.
    """

    def find(given: Path) -> list[tuple[Path, Path]]:
        source, roots = given if given.exists() else str(given), []
        named = _locate(source)[0] is not None
        if side == "dark":
            dataset = load_dataset(source, "train" if named else "development").only(side)
        elif not named and not (dataset := load_dataset(source, "all")).paired:
            roots = [given.absolute()]
        else:
            dataset = clean_photos(source)
        root = os.path.commonpath([*roots, *(path.absolute().parent for path in dataset.files)])
        return [(path, path.absolute().relative_to(root)) for path in dataset.files]

    return gather_images(inputs, find)


def describe_status(entry: Entry) -> str:
    """How much of a catalogue entry is here, in a few words."""
    if entry.name == SAMPLE:
        return "built in"
    if not is_present(entry.name):
        return "absent" if entry.downloads else "absent (manual step)"
    if entry.kind not in IMAGE_KINDS:
        return "present"
    try:
        count = len(_load_entry(entry, "all").only("clean"))
    except UserError:
        return f"faulty: run toolkit data audit {entry.name}"
    return f"present ({count} of {entry.count})" if entry.count else f"present ({count})"


def _locate(name_or_folder: str | os.PathLike[str]) -> tuple[Entry | None, Path]:
    """The entry, if it is one, and the place that a user means. A `Path`, or `./lol`, is never taken for a name."""
    place = Path(name_or_folder).expanduser()
    entry = entries().get(name_or_folder) if isinstance(name_or_folder, str) else None
    if entry and place.resolve() != entry.folder.resolve() and list_images(place):
        if is_present(entry.name):
            cure = f"write ./{entry.name} for the folder, or run from elsewhere for the dataset"
            raise UserError(f"{entry.name} names both a dataset and a folder here: {cure}")
        entry = None
    # A set in the data home keeps its rules, such as "test only", when it is named by its path.
    known = entries().get(place.absolute().name)
    if not entry and known and known.name != SAMPLE and known.folder.resolve() == place.resolve():
        entry = known
    if entry:
        if entry.kind not in IMAGE_KINDS:
            raise UserError(f"{entry.name} is not a set of images: see `toolkit data list`")
        return entry, require(entry.name)
    if place.is_file() and place.suffix.lower() != ".csv":
        raise UserError(f"{place} is a file: name the folder that holds the images")
    if not place.exists():
        names = ", ".join(name for name, known in entries().items() if known.kind in IMAGE_KINDS)
        raise UserError(f"{place} does not exist, and is no dataset: check the path, or choose from {names}")
    return None, place


def _read(place: Path, entry: Entry | None, wanted: str) -> dict[str, list[Item]]:
    """The items of each split, or of "" if there are none. A fault in a split that is not wanted is not met."""
    tables = [place] if place.is_file() else [path for path in place.iterdir() if path.name.lower() == "pairs.csv"]
    if tables:
        return read_pairs(tables[0])

    def read(*also: str) -> dict[str, list[Item]]:
        images = find_inputs(place, entry.suffixes if entry else IMAGE_SUFFIXES, also=also)
        splits = find_splits(place, entry.select(place, images) if entry else images)
        needed = {"all": {*splits}, "test": {"", "test"}}.get(wanted, {"", wanted, "train"})
        layouts = entry.layout if entry else LAYOUTS
        return {split: arrange(place, files, layouts) if split in needed else [] for split, files in splits.items()}

    # What `darken` wrote may be a split of this dataset, or may just lie among the photos that it was made from.
    try:
        splits = read("darken")
    except UserError:
        splits = read()
    return {"": splits[entry.part]} if entry and entry.part and entry.part in splits else splits


def _choose(place: Path, splits: dict[str, list[Item]], split: str, entry: Entry | None) -> list[Item]:
    if entry and "" in splits and (tested := entry.test or listed_scenes(place, entry.test_list)):
        splits = dict(zip(("train", "test"), hold_out(splits[""], tested), strict=True))
    if split == "all":
        return [replace(item, name=f"{part}/{item.name}") if part else item for part in splits for item in splits[part]]
    if entry and entry.test_only and split != "test" and (split, entry.kind) != ("development", "clean"):
        raise UserError(f"{entry.name} has no {split} images, as it is kept for testing: use another dataset")
    if "" in splits:
        source = ""
    elif split in splits or split == "test":
        source = split
    else:  # it is cut from the training files
        source = "train"
    if source not in splits:
        cure = "use `split='validation'`" if source == "test" and "validation" in splits else "add one"
        raise UserError(f"{place} has no {source} folder, only {' and '.join(splits)}: {cure}, or name a subfolder")
    items = splits[source]
    if split in ("train", "validation") and "validation" not in splits:
        kept, held_out = hold_out(items, entry.validation if entry else "")
        items = held_out if split == "validation" else kept
    if entry and split != "test":
        items = [item for item in items if item.name not in entry.unused]
    if not items and entry and (entry.test or entry.test_list):
        raise UserError(f"{place} holds none of {entry.name}'s {split} scenes: add the rest of the set")
    if not items:
        raise UserError(f"{place} has too few images for a {split} split: give {VALIDATION_STRIDE} scenes or more")
    return items


def _sample_items() -> list[Item]:
    """Darken the sample photos once for each version of the code."""
    name = f"sample-{str(fingerprint(sample_photos()))[:12]}"
    try:
        return _darken_samples(platformdirs.user_cache_path("lowlight") / name)
    except OSError:  # a read-only home, as on many clusters and in containers
        return _darken_samples(Path(_scratch().name, name))


@cache
def _scratch() -> TemporaryDirectory[str]:
    atexit.register((folder := TemporaryDirectory(prefix="lowlight-")).cleanup)
    return folder


def _darken_samples(folder: Path) -> list[Item]:
    items = [Item(photo.stem, folder / f"{photo.stem}.png", photo) for photo in sample_photos()]
    for index, (item, photo) in enumerate(zip(items, sample_photos(), strict=True)):
        if not item.low.is_file():
            write_image(item.low, resolve_name(entries()[SAMPLE].darkened_by)(read_image(photo), index))
    return items
