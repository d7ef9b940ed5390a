"""Which of a folder's files are for training, for validation and for testing."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..support.progress import note
from .dataset import Item
from .words import SPLIT_WORDS, role, split_of

VALIDATION_STRIDE = 5

Files = dict[Path, Path]  # each image -> its path below the folder, without the split's own folder


def find_splits(folder: Path, images: Sequence[Path]) -> dict[str, Files]:
    """The images of each split, however deep its folder lies. The only key is "" if there are no splits."""
    below = {path: Path(*path.parts[len(folder.parts) :]) for path in images}
    places = {path: place for path, relative in below.items() if (place := _split_place(relative))}
    found = {split for split, _, _ in places.values()}
    # A folder called "test" or "train station", among a user's others, is not a split.
    if len(found) < 2:
        places = {path: place for path, place in places.items() if place[2]}
        inside = {part for path, (_, depth, _) in places.items() for part in below[path].parent.parts[depth:]}
        places = places if len(places) == len(images) or any(map(role, inside)) else {}
    elif len(places) < len(images) and len({split for split, _, plain in places.values() if plain}) < 2:
        places = {} if 2 * len(places) < len(images) else places
    if not places:
        return {"": below}
    if outside := [path for path in images if path not in places]:
        note(f"Left out {len(outside)} images that lie in no split of {folder}, such as {outside[0]}.")
    wrapper = len(Path(os.path.commonpath([Path(*below[path].parts[: places[path][1]]) for path in places])).parts)
    splits: dict[str, Files] = defaultdict(dict)
    for path, (split, depth, plain) in places.items():
        parts = below[path].parts
        splits[split][path] = Path(*parts[wrapper:depth], *parts[depth + plain :])
    return {split: splits[split] for split in SPLIT_WORDS if split in splits}


def _split_place(relative: Path) -> tuple[str, int, bool] | None:
    """The split that a folder on this path names, that folder's depth, and whether its name says nothing else."""
    named = [(split, depth, part) for depth, part in enumerate(relative.parent.parts) if (split := split_of(part))]
    plain = [(split, depth, True) for split, depth, part in named if part.lower() in SPLIT_WORDS[split]]
    return plain[0] if plain else (*named[-1][:2], False) if named else None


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
    scenes = list(dict.fromkeys(item.high or item.low for item in items))
    held = set(scenes[VALIDATION_STRIDE - 1 :: VALIDATION_STRIDE])
    if pattern:
        held = {item.high or item.low for item in items if re.search(pattern, item.name)}
    return [i for i in items if (i.high or i.low) not in held], [i for i in items if (i.high or i.low) in held]
