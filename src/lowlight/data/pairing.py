"""Matching the files of two folders by their names, never by their order."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from ..support.errors import UserError
from .images import IMAGE_SUFFIXES

LOW_WORDS = ("low", "input", "inputs", "noisy", "dark", "lq")
HIGH_WORDS = ("high", "normal", "target", "targets", "gt", "clean", "reference", "ref", "bright", "hq", "groundtruth")
_OTHER_WORDS = ("real", "mean", "short", "long", "enhanced", "output", "out", "result", "pred")
_ROLE = re.compile(rf"(?<![^\W\d_])({'|'.join(LOW_WORDS + HIGH_WORDS + _OTHER_WORDS)})(?![^\W\d_])")


def _plain(path: Path) -> str:
    """The name, without the differences that copying it through macOS or Windows makes."""
    return unicodedata.normalize("NFC", path.as_posix()).casefold()


def _without_outer_suffix(path: Path) -> str:
    """`a.jpg` for both `a.jpg` and `a.jpg.png`, which is how results keep photos of one stem apart."""
    return _plain(path.with_suffix("") if Path(path.stem).suffix.lower() in IMAGE_SUFFIXES else path)


def _stem(path: Path) -> str:
    return _plain(Path(_without_outer_suffix(path)).with_suffix(""))


def _without_role(path: Path) -> str:
    """`00690` for `low00690.png`, `normal00690.bmp` and `00690_gt.tif`."""
    parts = _ROLE.sub(" ", _stem(path)).split("/")
    return "/".join(re.sub(r"[-_. ]+", " ", part).strip() for part in parts)


_KEYS: tuple[Callable[[Path], str], ...] = (Path.as_posix, _without_outer_suffix, _stem, _without_role)


def match_names(wanted: Iterable[Path], offered: Iterable[Path], folder: Path) -> dict[Path, Path]:
    """Map relative paths to their partners among those `offered` below `folder`. One without a partner is left out.

    The strictest key that finds a partner wins, and a choice between two is an error.
    """
    left, right = list(wanted), set(offered)
    partners: dict[Path, Path] = {}
    for key in _KEYS:
        seekers, candidates = _group(left, key), _group(sorted(right), key)
        for shared in sorted(seekers.keys() & candidates.keys()):
            if len(seekers[shared]) > 1 or len(candidates[shared]) > 1:
                ours, theirs = (" and ".join(map(str, side[shared][:2])) for side in (seekers, candidates))
                raise UserError(f"cannot tell how to pair {ours} with {theirs} in {folder}: rename or remove one")
            partners[seekers[shared][0]] = candidates[shared][0]
        left = [path for path in left if path not in partners]
        right -= set(partners.values())
    return partners


def _group(paths: Iterable[Path], key: Callable[[Path], str]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return groups
