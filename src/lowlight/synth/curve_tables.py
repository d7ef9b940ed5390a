"""A user's own response curve, as a spreadsheet or an editor saves it."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..support.errors import UserError

MAX_TABLE_BYTES = 20_000_000
FULL_SCALES = (1, 100, 255, 1023, 4095, 16383, 65535)
LIGHT = r"irradiance|linear|light|radiance|exposure|input|^[ilex]$"
BRIGHTNESS = r"bright|intensity|pixel|response|output|^[by]$"
STARTS_WITH_NUMBER = re.compile(r"""[\s"',;]*[-+]?[.,]?\d[\d.,eE+-]*\s*(["',;%|\s]|$)""")


def read_table(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Irradiance and brightness, both rising over 0..1, from two columns in that order or as a header names them.

    Titles, a header, blank lines and `#` comments are skipped. A column may run to 1, 100, 255, ... or 65535.
    """
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise UserError(f"{path} is over {MAX_TABLE_BYTES // 10**6} MB: a curve needs at most 65,536 rows")
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text: save it as CSV in UTF-8")
    lines = {n: line.split("#")[0] for n, line in enumerate(text.split("\n"), 1)}
    lines = {n: line for n, line in lines.items() if re.search(r"\w", line)}
    first = next((n for n, line in lines.items() if STARTS_WITH_NUMBER.match(line)), None)
    if first is None:
        raise UserError(f"{path} holds no rows of numbers: give two columns, irradiance and brightness")
    header = [line for n, line in lines.items() if n < first][-1:]
    lines = {n: line for n, line in lines.items() if n >= first}
    separator = next((mark for mark in ";\t|," if mark in lines[first]), r"\s+")
    try:
        body = io.StringIO("\n".join(lines.values()))
        cells = pd.read_csv(body, sep=separator, header=None, dtype=str, skipinitialspace=True)
    except pd.errors.ParserError:
        raise UserError(
            f"{path} has rows of different lengths: give each two numbers, irradiance and brightness"
        ) from None
    named = _named_columns(header[0], separator) if header else []
    cells = (cells[named] if named and max(named) < cells.shape[1] else cells.dropna(axis=1, how="all")).fillna("")
    if cells.shape[1] != 2 or len(cells) < 2:
        raise UserError(f"{path} has {len(cells)} rows of {cells.shape[1]} columns: give irradiance and brightness")
    # A comma that is left inside a cell is a decimal comma.
    values = cells.apply(lambda column: pd.to_numeric(column.str.replace(",", "."), errors="coerce")).to_numpy(float)
    for row, column in np.argwhere(~(np.isfinite(values) & (values >= 0)))[:1]:
        raise UserError(
            f"{path}, line {list(lines)[row]}: {cells.iat[row, column]!r} is not a number from 0 up: mend it"
        )
    order = np.lexsort(values.T[::-1])
    light, brightness = (_on_unit_scale(column, path) for column in values[order].T)
    for row in order[1:][np.diff(brightness) < 0][:1]:
        raise UserError(f"{path}, line {list(lines)[row]}: brightness falls as irradiance rises; a curve must not")
    if light[0] > 0:
        light, brightness = np.insert(light, 0, 0), np.insert(brightness, 0, 0)
    return light, brightness


def _named_columns(header: str, separator: str) -> list[int]:
    """The places of the irradiance and the brightness, if the header names one of each."""
    names = [cell.strip("\"' ") for cell in re.split(separator.replace("|", r"\|"), header.lower().strip(" "))]
    light, brightness = ([k for k, name in enumerate(names) if re.search(kind, name)] for kind in (LIGHT, BRIGHTNESS))
    return light + brightness if len(light) == len(brightness) == 1 and light != brightness else []


def _on_unit_scale(column: np.ndarray, path: Path) -> np.ndarray:
    for scale in FULL_SCALES:
        if 0.95 * scale <= column.max() <= 1.005 * scale:
            return np.minimum(column / scale, 1)
    raise UserError(f"a column of {path} ends at {column.max():g}: it must reach white, which is 1, 255 or 65535")
