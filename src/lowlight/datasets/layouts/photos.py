"""Photos without references, and the check that they are not pairs under names that we do not know."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np

from ...data.folders import list_images, output_names
from ...data.images import read_image
from ...support.errors import UserError
from ..dataset import Item
from ..scenes import differ, signature
from ..splits import Files
from ..words import DARK, PLAIN_ROLES, ROLES, role, words

SAMPLED_PAIRS = 3
# How much of a folder must differ in one label. A number also tells frames and scenes apart, so it takes nearly all.
SHARE_BY_WORD, SHARE_BY_SETTING = 0.25, 0.9

Cuts = Iterator[tuple[str, tuple[str, ...]]]  # each label in a path, and the rest of the path


def unpaired(folder: Path, files: Files) -> list[Item]:
    """Every photo by itself. A folder that looks paired is refused, or its references would pass for inputs."""
    _refuse_lone_side(folder, files)
    twins = _find_twins(files, _by_word, SHARE_BY_WORD)
    if not twins and folder.name.lower() not in ROLES:  # SID's short/ has each scene at two exposures
        twins = _find_twins(files, _by_setting, SHARE_BY_SETTING)
    sampled = twins[:: math.ceil(len(twins) / SAMPLED_PAIRS) or 1]
    if 2 * sum(_may_be_pair(first, second, files) for first, second in sampled) > len(sampled):
        raise ask_for_table(folder, f"{twins[0][0]} and {twins[0][1]} look like a pair, but which is the reference")
    return name_items(files, {})


def name_items(darks: Files, references: Mapping[Path, Path]) -> list[Item]:
    """An item for each dark photo, called as its enhanced version is."""
    names = output_names(darks)
    return [Item(names[path].as_posix().removesuffix(".png"), path, references.get(path)) for path in darks]


def ask_for_table(folder: Path, doubt: str) -> UserError:
    return UserError(
        f"cannot tell how to pair the images in {folder} ({doubt}): name one folder of photos alone, or list the pairs "
        f"in {folder / 'pairs.csv'}, with the header dark,reference,split and rows like before/1.png,after/1.png,test"
    )


def _refuse_lone_side(folder: Path, files: Files) -> None:
    """A folder such as `low` or `gt`, whose partner is empty or has a name that says nothing."""
    folders = {parent for path in files for parent in path.parents[: len(path.parts) - len(folder.parts) - 1]}
    for side in sorted(side for side in folders if side.name.lower() in PLAIN_ROLES):
        siblings = [other for other in side.parent.iterdir() if other.is_dir() and other != side]
        for other in siblings:
            opposite = PLAIN_ROLES.get(other.name.lower()) not in (None, role(side.name))
            if opposite and (role(side.name) != DARK or not list_images(other)):  # our results are no references
                raise UserError(f"{other} is empty or holds no images of yours, so {side} is alone: fill it")
        filled = [other for other in siblings if other in folders]
        if len(filled) == 1 and all(path.is_relative_to(side) or path.is_relative_to(filled[0]) for path in files):
            raise ask_for_table(folder, f"{filled[0]} may be the other side of {side}")


def _find_twins(files: Files, cuts: Callable[[Path], Cuts], share: float) -> list[tuple[Path, Path]]:
    """Files whose paths differ in one label, if that same difference recurs through this share of the folder."""
    groups: dict[tuple[str, ...], dict[str, Path]] = defaultdict(dict)
    for path, relative in files.items():
        for label, rest in cuts(relative):
            groups[rest][label] = path
    twins = [(labels, group) for group in groups.values() for labels in itertools.pairwise(sorted(group))]
    for commonest, count in Counter(labels for labels, _ in twins).most_common(1):
        if count >= max(2, share * len(files) / 2):
            return [(group[labels[0]], group[labels[1]]) for labels, group in twins if labels == commonest]
    return []


def _by_word(relative: Path) -> Cuts:
    folders = relative.parent.parts
    found = [word for part in (*folders, relative.stem) for word in words(part)]
    yield from ((word, tuple(other for other in found if other != word)) for word in found if not word.isdigit())
    for depth, name in enumerate(folders):
        if not words(name) or not words(name)[-1].isdigit():  # clip1 and clip2 are scenes
            yield f"{name}/", ("/", *folders[:depth], *folders[depth + 1 :], relative.stem)


def _by_setting(relative: Path) -> Cuts:
    """Labels with numbers in them, such as iso100 and iso6400."""
    parts = re.split("[_ /-]", relative.with_suffix("").as_posix())
    return ((part, (*parts[:k], "/", *parts[k + 1 :])) for k, part in enumerate(parts) if not part.isdigit())


def _may_be_pair(first: Path, second: Path, files: Files) -> bool:
    """Two cameras' IMG_0001 show different scenes, and a backup is the same picture."""
    try:
        images = read_image(first), read_image(second)
    except UserError:
        return True
    if images[0].shape != images[1].shape or np.array_equal(*images):
        return False
    return role(str(files[first])) != role(str(files[second])) or not differ(*map(signature, images))
