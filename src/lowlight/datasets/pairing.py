"""Matching files by their names, never by their order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from ..data.formats import IMAGE_SUFFIXES
from ..support.errors import UserError
from .words import EITHER_ROLE, RESULT_WORDS, ROLES, words

_ROLE_WORDS = frozenset({*ROLES, *EITHER_ROLE, *RESULT_WORDS})
_SID = re.compile(r"(\d+)_\d+_[\d.]+s")  # scene, frame and exposure time


def _plain(path: Path) -> str:
    return unicodedata.normalize("NFC", path.as_posix()).casefold()


def _without_outer_suffix(path: Path) -> Path:
    """`a.jpg` for both `a.jpg` and `a.jpg.png`, which is how results keep photos of one stem apart."""
    return path.with_suffix("") if Path(path.stem).suffix.lower() in IMAGE_SUFFIXES else path


def _stem(path: Path) -> Path:
    return _without_outer_suffix(path).with_suffix("")


def _without_role(path: Path) -> tuple[str, ...]:
    """`00690` for `low00690.png`, `normal00690.bmp` and `00690_gt.tif`."""
    return tuple(word for part in _stem(path).parts for word in words(part) if word not in _ROLE_WORDS)


_KEYS: tuple[Callable[[Path], Hashable], ...] = (
    Path.as_posix,
    lambda path: _plain(_without_outer_suffix(path)),
    lambda path: _plain(_stem(path)),
    _without_role,
)


def match_names(wanted: Iterable[Path], offered: Iterable[Path], folder: Path) -> dict[Path, Path]:
    """Map relative paths, one to one, to those `offered` below `folder`. One without a partner is left out.

    The strictest key that finds a partner wins, and a choice between two is an error.
    """
    left, right = list(wanted), sorted(offered)
    partners: dict[Path, Path] = {}
    for key in _KEYS:
        seekers, candidates = _group(left, key), _group(right, key)
        for shared in (shared for shared in seekers if shared and shared in candidates):
            if len(seekers[shared]) > 1 or len(candidates[shared]) > 1:
                ours, theirs = (" and ".join(map(str, side[shared][:2])) for side in (seekers, candidates))
                raise UserError(f"cannot tell how to pair {ours} with {theirs} in {folder}: rename or remove one")
            partners[seekers[shared][0]] = candidates[shared][0]
        taken = set(partners.values())
        left, right = [path for path in left if path not in partners], [path for path in right if path not in taken]
    return partners


def match_references(darks: Iterable[Path], references: Iterable[Path], folder: Path) -> dict[Path, Path]:
    """Like `match_names`, but several dark frames may share the reference of their scene.

    That is the only reference in their subfolder, if every subfolder has just one; or the one with their SID number;
    or the one whose name starts theirs (`10` for `10_1` and `10/1`), unless it has a partner of its very name.
    """
    darks, references = list(darks), list(references)
    partners = match_names(darks, references, folder)
    folders, taken = _group(references, lambda path: path.parent), set(partners.values())
    if Path() in folders or any(len(group) > 1 for group in folders.values()):
        folders = {}
    numbered = _group(references, _sid_scene)
    free = _group((path for path in references if path not in taken), _without_role)
    for dark in (dark for dark in darks if dark not in partners):
        name = _without_role(dark)
        starts = (free[name[:length]] for length in range(len(name) - 1, 0, -1) if name[:length] in free)
        found = folders.get(dark.parent) or (_sid_scene(dark) and numbered.get(_sid_scene(dark))) or next(starts, [])
        if len(found) == 1:
            partners[dark] = found[0]
    return partners


def _sid_scene(path: Path) -> Path | None:
    return path.with_name(match[1]) if (match := _SID.fullmatch(path.stem)) else None


def _group(paths: Iterable[Path], key: Callable[[Path], Hashable]) -> dict[Hashable, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return dict(groups)
