"""A user's own response curve, as a spreadsheet or an editor saves it."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from ..data.spreadsheets import Rows, may_be_header, read_rows
from ..datasets.words import words
from ..support.errors import UserError

MAX_TABLE_BYTES = 20_000_000
FULL_SCALES = (1, 100, 255, 1023, 4095, 16383, 65535)
NEAR_WHITE = (0.95, 1.005)  # of a full scale: a measured curve may stop short of it, or be rounded past it
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
# What a word in a header says of its column: above 0 that it is the light, and below 0 that it is the pixel value.
# The weak words decide only where no strong one does: "intensity" is DoRF's brightness, but not in "light intensity".
LEANINGS = {
    **dict.fromkeys(("irradiance", "radiance", "luminance", "illuminance", "light", "exposure", "linear"), 4),
    **dict.fromkeys(("lux", "reflectance", "scene"), 4),
    **dict.fromkeys(("input", "in", "i", "l", "e", "x"), 1),
    **dict.fromkeys(("brightness", "bright", "dn", "adu", "pixel", "code", "digital", "response", "encoded"), -4),
    **dict.fromkeys(("intensity", "output", "out", "grey", "gray", "b", "y", "z"), -1),
}


def read_table(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Irradiance and brightness, both rising over 0..1, from two columns in that order or as a header names them.

    Titles, blank lines and `#` comments are skipped. A column may run to 1, 100, 255, ... or 65535.
    """
    above, rows = read_rows(path, _holds_numbers, MAX_TABLE_BYTES)
    rows = {line: _before_comment(cells) for line, cells in rows.items()}
    if not rows:
        raise UserError(f"{path} holds no rows of numbers: give two columns, irradiance and brightness")
    width, lines = len(next(iter(rows.values()))), list(rows)
    if longer := [line for line, cells in rows.items() if any(cells[width:])]:
        where = f"{path}, line {longer[0]}"
        raise UserError(f"{where}: its rows have different lengths: give irradiance and brightness in each")
    cells = [(row + [""] * width)[:width] for row in rows.values()]
    columns = _find_columns(path, above, [place for place in range(width) if any(row[place] for row in cells)])
    if len(columns) != 2 or len(rows) < 2:
        raise UserError(f"{path} has {len(rows)} rows of {len(columns)} columns: give irradiance and brightness")
    values = np.array([[_number(row[place], path, n) for place in columns] for n, row in zip(rows, cells, strict=True)])
    order = np.lexsort(values.T[::-1])
    light, brightness = (_on_unit_scale(column, path) for column in values[order].T)
    if len(falling := order[1:][np.diff(brightness) < 0]):
        raise UserError(f"{path}, line {lines[falling[0]]}: brightness falls as irradiance rises; a curve must not")
    if light[0] > 0:
        light, brightness = np.insert(light, 0, 0), np.insert(brightness, 0, 0)
    return light, brightness


def _before_comment(cells: list[str]) -> list[str]:
    return [cell.partition("#")[0].strip() for cell in takewhile(lambda cell: not cell.startswith("#"), cells)]


def _holds_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in _before_comment(cells) if cell]
    return len(filled) > 1 and bool(NUMBER.fullmatch(filled[0]) or sum(map(bool, map(NUMBER.fullmatch, filled))) > 1)


def _find_columns(path: Path, above: Rows, filled: list[int]) -> list[int]:
    """The places of the irradiance and the brightness. Of two columns, it is enough that a header names one."""
    headers = {line: cells for line, cells in above.items() if len(filled) <= len(cells) <= filled[-1] + 2}
    for cells in reversed(headers.values()):
        leaning = {k: sum(LEANINGS.get(word, 0) for word in words("".join(cells[k : k + 1]))) for k in filled}
        light, brightness = [k for k in filled if leaning[k] > 0], [k for k in filled if leaning[k] < 0]
        if len(light) == len(brightness) == 1:
            return light + brightness
        if len(filled) == 2 and abs(leaning[filled[0]] - leaning[filled[1]]) > 1 and not cells[0].startswith("#"):
            return sorted(filled, key=leaning.__getitem__, reverse=True)
    if unclear := [line for line, cells in headers.items() if may_be_header(cells)]:
        where = f"{path}, line {unclear[-1]}"
        raise UserError(f"{where}: cannot tell which column is which: name them irradiance and brightness")
    return filled


def _number(cell: str, path: Path, line: int) -> float:
    """A comma that is left inside a cell is a decimal comma."""
    if not (NUMBER.fullmatch(cell) and 0 <= (value := float(cell.replace(",", "."))) < np.inf):
        raise UserError(f"{path}, line {line}: {cell!r} is not a number from 0 up: mend it")
    return value


def _on_unit_scale(column: np.ndarray, path: Path) -> np.ndarray:
    for scale in FULL_SCALES:
        if NEAR_WHITE[0] * scale <= column.max() <= NEAR_WHITE[1] * scale:
            return np.minimum(column / scale, 1)
    raise UserError(f"a column of {path} ends at {column.max():g}: it must reach white, which is 1, 255 or 65535")
