"""Which of a folder's files are for training, for validation and for testing."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..support.progress import note
from .dataset import Item
from .words import SPLIT_WORDS, role, split_of

VALIDATION_STRIDE = 5

Files = dict[Path, Path]  # each image -> its path below the folder, without the split's own folder


class _Place(NamedTuple):
    """A folder on an image's path that names a split."""

    split: str
    depth: int
    plain: bool  # its name says nothing else


def find_splits(folder: Path, images: Sequence[Path]) -> dict[str, Files]:
    """The images of each split, however deep its folder lies. The only key is "" if there are no splits."""
    below = {path: Path(*path.parts[len(folder.parts) :]) for path in images}
    places = _true_places(below)
    if not places:
        return {"": below}
    if outside := [path for path in images if path not in places]:
        note(f"Left out {len(outside)} images that lie in no split of {folder}, such as {outside[0]}.")
    above = [Path(*below[path].parts[: place.depth]) for path, place in places.items()]
    wrappers = len(Path(os.path.commonpath(above)).parts)
    splits: dict[str, Files] = defaultdict(dict)
    for path, (split, depth, plain) in places.items():
        parts = below[path].parts
        splits[split][path] = Path(*parts[wrappers:depth], *parts[depth + 1 if plain else depth :])
    return {split: splits[split] for split in SPLIT_WORDS if split in splits}


def _true_places(below: Files) -> dict[Path, _Place]:
    """Each image's split, if it has one. A folder called "test" or "train station" among a user's others is none."""
    places = {path: place for path, relative in below.items() if (place := _split_place(relative))}
    plain = {path: place for path, place in places.items() if place.plain}
    if len({place.split for place in places.values()}) < 2:
        inside = {part for path, place in plain.items() for part in below[path].parent.parts[place.depth :]}
        return plain if len(plain) == len(below) or any(map(role, inside)) else {}
    certain = len({place.split for place in plain.values()}) >= 2
    return places if certain or len(places) >= len(below) / 2 else {}


def _split_place(relative: Path) -> _Place | None:
    """The outermost folder that is plainly a split, or else the innermost that speaks of one."""
    named = [
        _Place(split, depth, part.lower() in SPLIT_WORDS[split])
        for depth, part in enumerate(relative.parent.parts)
        if (split := split_of(part))
    ]
    return next((place for place in named if place.plain), named[-1] if named else None)


def listed_scenes(folder: Path, list_name: str) -> str:
    """A pattern for the items in the scenes' folders that a text file names, one to a line. Empty if there is none."""
    if not list_name:
        return ""
    if not (listing := min(folder.rglob(list_name), default=None)):
        note(f"{folder} has no list of test scenes, so every scene counts as one: put test_list.txt there.")
        return ""
    scenes = listing.read_text("utf-8-sig", "replace").split()
    return rf"(^|/)({'|'.join(map(re.escape, scenes))})/"


def hold_out(items: Sequence[Item], pattern: str = "") -> tuple[list[Item], list[Item]]:
    """The items that stay, and those whose names match, or else every fifth. Frames of one reference stay together."""
    scenes = list(dict.fromkeys(item.scene for item in items))
    held = set(scenes[VALIDATION_STRIDE - 1 :: VALIDATION_STRIDE])
    if pattern:
        held = {item.scene for item in items if re.search(pattern, item.name)}
    return [item for item in items if item.scene not in held], [item for item in items if item.scene in held]
