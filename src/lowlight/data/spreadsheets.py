"""Tables as a spreadsheet or an editor saves them."""

import csv
import re
from collections.abc import Callable
from pathlib import Path

from ..support.errors import UserError

SEPARATORS = ";\t|, "  # the comma comes late, as it may be a decimal one
SNIFFED_LINES = 200  # the separator is chosen on these

Rows = dict[int, list[str]]  # the cells of each line that has any, by its number


def read_rows(path: Path, holds_data: Callable[[list[str]], bool], max_bytes: int) -> tuple[Rows, Rows]:
    """The titles and headers above the first row of data, and the rows from there on.

    The separator is the one that cuts the most lines into several cells that `holds_data` accepts, and then the
    most to one width. A `#` comment is kept only above the data, where it may be a header.
    """
    if path.stat().st_size > max_bytes:
        raise UserError(f"{path} is over {max_bytes // 10**6} MB, which is more than such a table needs")
    text = path.read_text("utf-8-sig", errors="replace")
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text: save it as CSV in UTF-8")
    lines = [re.sub(r"^\s*#+\s*", "#", line).strip(" ") for line in text.split("\n")]

    def cut(line: str, separator: str) -> list[str]:
        try:
            return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
        except csv.Error as error:
            raise UserError(f"{path} is not a table ({error}): save it as CSV") from None

    def fit(separator: str) -> tuple[int, int]:
        start = [cut(line, separator) for line in lines[:SNIFFED_LINES]]
        widths = [len(cells) for cells in start if len(cells) > 1 and holds_data(cells)]
        return len(widths), sum([len(cells)] == widths[:1] for cells in start)

    separator = max(SEPARATORS, key=fit)
    rows = {n: cells for n, line in enumerate(lines, 1) if any(cells := cut(line, separator))}
    body = {n: cells for n, cells in rows.items() if not lines[n - 1].startswith("#")}
    first = next((n for n, cells in body.items() if holds_data(cells)), len(lines) + 1)
    return {n: rows[n] for n in rows if n < first}, {n: body[n] for n in body if n >= first}


def may_be_header(cells: list[str]) -> bool:
    """Whether a line above the data seems to name columns, unlike a comment or a title."""
    named = [cell for cell in cells if cell]
    return len(named) > 1 and not cells[0].startswith("#") and not any(cell[0].isdigit() for cell in named)
