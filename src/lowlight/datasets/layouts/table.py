"""`pairs.csv`, which describes any arrangement: a row of dark photo, reference and split for each pair."""

import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from ...data.formats import IMAGE_SUFFIXES
from ...data.spreadsheets import Rows, may_be_header, read_rows
from ...support.errors import UserError
from ...support.files import absolute
from ..dataset import Item
from ..words import DARK, REFERENCE, SPLIT_WORDS, role, split_of, words
from .photos import name_items

COLUMNS = (DARK, REFERENCE, "split")
SPLIT_HEADINGS = {"split", "set", "subset", "partition"}
MAX_BYTES = 200_000_000


def read_pairs(table: Path) -> dict[str, list[Item]]:
    """The items of each split, sorted by their dark photos' paths. The only key is "" if there are no splits."""
    above, rows = read_rows(table, _holds_data, MAX_BYTES)
    if not rows:
        raise UserError(f"{table} lists no pairs: give rows such as before/1.png,after/1.png")
    places = _find_columns(table, above)
    pairs: dict[Path, tuple[Path | None, str]] = {}
    for line, cells in rows.items():
        where = f"{table}, line {line}"
        dark, reference, split = (cells[place] if 0 <= place < len(cells) else "" for place in places)
        if split and not split_of(split):
            raise UserError(f"{where}: {split!r} is no split: write {', '.join(SPLIT_WORDS)}")
        low, high = _find_file(table, dark, where), _find_file(table, reference, where) if reference else None
        pair = high, split_of(split) or ""
        if low == high or pairs.setdefault(low, pair) != pair:
            raise UserError(f"{where}: {dark} is listed twice, in different ways: keep one")
        for column, value, usual in zip(COLUMNS[1:], pair, next(iter(pairs.values())), strict=True):
            if bool(value) != bool(usual):
                raise UserError(f"{where}: only some rows have a {column}: fill it in for all, or for none")
    splits: dict[str, dict[Path, Path]] = defaultdict(dict)
    for low, (_, split) in sorted(pairs.items()):
        splits[split][low] = absolute(low)
    references = {low: high for low, (high, _) in pairs.items() if high}
    roots = {split: os.path.commonpath([path.parent for path in darks.values()]) for split, darks in splits.items()}
    return {
        split: name_items({low: path.relative_to(roots[split]) for low, path in darks.items()}, references)
        for split, darks in splits.items()
    }


def _holds_data(cells: list[str]) -> bool:
    return any(Path(cell).suffix.lower() in IMAGE_SUFFIXES for cell in cells)


def _find_columns(table: Path, above: Rows) -> list[int]:
    """Where the three columns are, by the header or else in their usual order. −1 is a column that is absent."""
    for cells in (cells for cells in reversed(above.values()) if not _holds_data(cells)):
        names = ["split" if SPLIT_HEADINGS & set(words(cell)) else role(cell) for cell in cells]
        places = [[place for place, name in enumerate(names) if name == column] for column in COLUMNS]
        if len(places[0]) == len(places[1]) == 1 and len(places[2]) <= 1:
            return [found[0] if found else -1 for found in places]
    if headers := [line for line, cells in above.items() if may_be_header(cells)]:
        raise UserError(f"{table}, line {headers[-1]}: name the columns dark, reference and, if you like, split")
    return [0, 1, 2]


def _find_file(table: Path, cell: str, where: str) -> Path:
    for path in (table.parent / cell, table.parent / PureWindowsPath(cell).as_posix()):
        if os.path.isfile(path):  # noqa: PTH113 (it takes a name that is too long)
            return path
    raise UserError(f"{where}: {cell!r} is not a file: give its path from {table.parent}")
