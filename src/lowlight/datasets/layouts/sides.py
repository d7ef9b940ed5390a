"""Pairs whose two sides are told apart by the names of their folders or files."""

import os
import re
from collections import defaultdict
from pathlib import Path

from ...support.errors import UserError
from ...support.progress import note
from ..dataset import Item
from ..pairing import match_references
from ..splits import Files
from ..words import DARK, EITHER_ROLE, PLAIN_ROLES, REFERENCE, role, split_of, words
from .photos import ask_for_table, name_items


def by_folder(folder: Path, files: Files, *, one_set: bool = False) -> list[Item] | None:
    """A folder of dark photos beside one of references: low and high, short and long, trainA and trainB."""
    children: dict[tuple[str, ...], dict[str, Files]] = defaultdict(lambda: defaultdict(dict))
    for path, relative in files.items():
        for depth, name in enumerate(relative.parts[:-1]):
            children[relative.parts[:depth]][name][path] = Path(*relative.parts[depth + 1 :])
    groups: dict[tuple[str, ...], tuple[Files, Files]] = {}
    for parent, folders in children.items():
        if not any(parent[:depth] in groups for depth in range(len(parent))) and (sides := _sides(folder, folders)):
            groups[parent] = sides
    if not groups:
        return None
    darks: Files = {}
    references: Files = {}
    for parent, sides in groups.items():
        prefix = parent if len(groups) > 1 else ()
        for whole, side in zip((darks, references), sides, strict=True):
            whole |= {path: Path(*prefix, name) for path, name in side.items()}
    # Folders for each scene, or for each camera within a split, belong together. LOL-v2's two sets do not.
    alike = one_set or len({re.sub(r"\d", "", "/".join(parent)) for parent in groups}) == 1
    inside = all(any(parent.parts in groups for parent in relative.parents) for relative in files.values())
    if not (inside and (alike or split_of(Path(os.path.commonpath(list(darks))).name))):
        raise ask_for_table(folder, f"it holds pairs among other things, such as those of {next(iter(darks)).parent}")
    if others := sorted(files.keys() - darks.keys() - references.keys()):
        note(f"Left out {len(others)} images that lie beside the pairs in {folder}, such as {others[0]}.")
    return _pair(folder, darks, references)


def by_parts(folder: Path, files: Files) -> list[Item] | None:
    """Several such pairs of folders that are known to be one set, as SDSD's indoor and outdoor clips are."""
    return by_folder(folder, files, one_set=True)


def _sides(folder: Path, folders: dict[str, Files]) -> tuple[Files, Files] | None:
    """The dark and the reference folder among these siblings. A plain name, such as `low`, wins over `low_old`."""
    roles = {name: role(name) for name in folders}
    if not any(roles.values()):
        return None
    sides = []
    for side in DARK, REFERENCE:
        named = [name for name in folders if roles[name] == side]
        either = [name for name in folders if not roles[name] and set(words(name)) & set(EITHER_ROLE)]
        sides.append([name for name in named if name.lower() in PLAIN_ROLES] or named or either)
    if not all(sides):
        return None
    # Without plain names, only files that pair up tell low_light and gt from "dark alleys" and "long walks".
    if not all(side[0].lower() in PLAIN_ROLES for side in sides):
        darks, references = ({path for name in side for path in folders[name].values()} for side in sides)
        if not match_references(darks, references, folder):
            return None
    for names in sides:
        if names[1:]:
            raise ask_for_table(folder, f"{names[0]} and {names[1]} have the same role")
    return folders[sides[0][0]], folders[sides[1][0]]


def by_sequence(folder: Path, files: Files) -> list[Item] | None:
    """SICE: a folder of frames for each scene, beside one folder of references that bear those folders' names."""
    labelled = {path: name for path, name in files.items() if role(name.parent.name) == REFERENCE}
    references = {path: name.parent.with_name(name.name) for path, name in labelled.items()}
    darks = {path: name for path, name in files.items() if path not in labelled}
    scenes = {relative.parent for relative in darks.values()}
    fits = any(relative.with_suffix("") in scenes for relative in references.values())
    return _pair(folder, darks, references) if fits else None


def by_file_name(folder: Path, files: Files) -> list[Item] | None:
    """Both sides together, as `a_real.jpg` and `a_mean.jpg`, or `NOISY_SRGB.png` and `GT_SRGB.png`."""
    roles = {path: role(path.stem) for path in files}
    rest = REFERENCE if REFERENCE not in roles.values() else DARK  # `a.png` beside `a_dark.png`, or beside `a_gt.png`
    darks, references = (
        {path: name for path, name in files.items() if (roles[path] or rest) == side} for side in (DARK, REFERENCE)
    )
    if not darks or not references:
        return None
    try:  # two photos of a user's many may well be called dark_alley and bright_alley
        partners = match_references(darks.values(), references.values(), folder)
    except UserError:
        partners = {name: name for name in references.values()}
    matched = len(partners) + len(set(partners.values()))
    return _pair(folder, darks, references) if matched > len(files) / 2 else None


def _pair(folder: Path, darks: Files, references: Files) -> list[Item]:
    paths = {relative: path for path, relative in references.items()}
    if len(paths) < len(references) or len(set(darks.values())) < len(darks):
        raise ask_for_table(folder, "two of its folders have the same role")
    partners = match_references(darks.values(), paths, folder)
    taken = set(partners.values())
    alone = [path for path, relative in darks.items() if relative not in partners]
    alone += [path for path, relative in references.items() if relative not in taken]
    if alone:
        more = f" ({len(alone) - 1} more: {', '.join(path.name for path in alone[1:4])})" if alone[1:] else ""
        raise ask_for_table(folder, f"{alone[0]} has no partner of the same name{more}: add or remove it")
    return name_items(darks, {path: paths[partners[relative]] for path, relative in darks.items()})
