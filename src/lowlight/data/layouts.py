"""Reading a folder as a dataset: its splits, its dark and reference sides, and its pairs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..support.errors import UserError, unknown_name
from .folders import list_images, output_names
from .images import read_image
from .pairing import HIGH_WORDS, LOW_WORDS, match_names

SPLIT_FOLDERS = {
    "train": ("train", "training", "our485"),
    "validation": ("validation", "valid", "val"),
    "test": ("test", "testing", "eval", "eval15"),
}
VALIDATION_STRIDE = 5


@dataclass(frozen=True)
class Item:
    """A dark photo and, in a paired set, its reference. `name` is unique in its split, and may hold slashes."""

    name: str
    low: Path
    high: Path | None = None

    def read(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Both images, which must be of one size."""
        low, high = read_image(self.low), read_image(self.high) if self.high else None
        if high is not None and high.shape != low.shape:
            raise SizeMismatch(
                f"{self.low} is {low.shape[1]}×{low.shape[0]} but its reference {self.high} is "
                f"{high.shape[1]}×{high.shape[0]}: a pair must be of one size"
            )
        return low, high


class SizeMismatch(UserError):
    """The two images of a pair differ in size."""


def find_items(folder: Path, split: str) -> list[Item]:
    """One split of a folder, sorted by name.

    With no folder for "validation", every fifth training file is held out for it. A folder with no splits is all
    "test", and its "train" and "validation" are cut in the same way. "development" is the training files with
    none held out, and "all" is everything.
    """
    if split not in (known := (*SPLIT_FOLDERS, "development", "all")):
        raise unknown_name("split", split, known)
    splits = find_splits(folder)
    if split == "all" and "" not in splits:
        return [Item(f"{part}/{item.name}", item.low, item.high) for part in splits for item in _pair(*splits[part])]
    source = "" if "" in splits else split if split in splits or split == "test" else "train"
    if source not in splits:
        raise UserError(f"{folder} has no {source} folder, only {' and '.join(splits)}: add one, or name a subfolder")
    items = _pair(*splits[source])
    if split in ("train", "validation") and "validation" not in splits:
        held_out = split == "validation"
        items = [item for n, item in enumerate(items, 1) if (n % VALIDATION_STRIDE == 0) == held_out]
    if not items:
        raise UserError(
            f"{folder} has too few images to hold some out for validation: give {VALIDATION_STRIDE} or more"
        )
    return items


def find_splits(folder: Path) -> dict[str, tuple[Path, Path | None]]:
    """Each split's dark and reference folders. The only key is "" if there are no splits."""
    images = list_images(folder)
    if not images:
        raise UserError(f"{folder} holds no images: name a folder of PNG, JPEG, TIFF, WebP, BMP, HEIC or RAW files")
    if all(len(path.parts) == len(folder.parts) + 1 for path in images):
        return {"": (folder, None)}
    if splits := _split_folders(folder):
        return {split: _sides(part) for split, part in splits.items()}
    low, high = _sides(folder)
    if high and (lows := _split_folders(low)) and lows.keys() == (highs := _split_folders(high)).keys():
        return {split: (lows[split], highs[split]) for split in lows}  # low/train rather than train/low
    return {"": (low, high)}


def _children(folder: Path) -> list[Path]:
    """The images and the folders of images in `folder`, looking through a wrapper such as unpacking leaves."""
    children = [folder / name for name in sorted({path.parts[len(folder.parts)] for path in list_images(folder)})]
    return _children(children[0]) if is_wrapper(children) else children


def is_wrapper(children: list[Path]) -> bool:
    """Whether a folder with these children only wraps one other folder. A split's name is too telling to drop."""
    return len(children) == 1 and children[0].is_dir() and not any(_named(children, n) for n in SPLIT_FOLDERS.values())


def _named(children: list[Path], names: tuple[str, ...]) -> Path | None:
    found = [child for child in children if child.name.lower() in names]
    if len(found) > 1:
        raise UserError(f"{found[0]} and {found[1]} have the same role in a dataset: move one away")
    return found[0] if found else None


def _split_folders(folder: Path) -> dict[str, Path]:
    children = _children(folder)
    splits = {split: child for split, names in SPLIT_FOLDERS.items() if (child := _named(children, names))}
    # One folder of photos called "test", among a user's others, is not a split.
    if len(splits) > 1 or len(children) == 1 or any(_sides(part)[1] for part in splits.values() if part.is_dir()):
        return splits
    return {}


def _sides(folder: Path) -> tuple[Path, Path | None]:
    """The dark and reference folders. Where references might be taken for dark photos, it refuses to guess."""
    children = _children(folder)
    low, high = _named(children, LOW_WORDS), _named(children, HIGH_WORDS)
    if low and high:
        return low, high
    for parent in sorted({above for path in list_images(folder) for above in path.parents if folder in above.parents}):
        beside = [other for other in parent.parent.iterdir() if other.is_dir() and other.name.lower() in HIGH_WORDS]
        if parent.name.lower() in LOW_WORDS and beside:
            if not list_images(beside[0]):
                raise UserError(f"{beside[0]} holds no images, so {parent} has no partners: fill it or remove it")
            raise UserError(f"{folder} holds pairs among other things: name {parent.parent}, or another such, alone")
    folders = {child.name.lower(): child for child in folder.iterdir() if child.is_dir()}
    if folders.keys() & HIGH_WORDS and (empty := sorted(folders.keys() & LOW_WORDS)):
        raise UserError(f"{folders[empty[0]]} is empty, so the references beside it have no partners: fill it")
    if low and len(children) == 2 and all(child.is_dir() for child in children):
        other = next(child for child in children if child != low)
        raise UserError(f"cannot tell whether {other} holds references: if so rename it to high, else name {low} alone")
    return folder, None


def _pair(low: Path, high: Path | None) -> list[Item]:
    lows = {path: Path(*path.parts[len(low.parts) :]) for path in list_images(low)}
    names = {path: name.as_posix().removesuffix(".png") for path, name in output_names(lows).items()}
    if high is None:
        return [Item(names[path], path) for path in lows]
    highs = [path.relative_to(high) for path in list_images(high)]
    partners = match_names(lows.values(), highs, high)
    taken = set(partners.values())
    alone = [(path, high) for path, relative in lows.items() if relative not in partners]
    alone += [(high / relative, low) for relative in highs if relative not in taken]
    if alone:
        more = f" ({len(alone) - 1} more: {', '.join(path.name for path, _ in alone[1:4])})" if alone[1:] else ""
        raise UserError(f"{alone[0][0]} has no partner of the same name in {alone[0][1]}{more}: add or remove it")
    return [Item(names[path], path, high / partners[relative]) for path, relative in lows.items()]
