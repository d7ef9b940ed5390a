"""A table of results, and its plain-text, Markdown, LaTeX and CSV forms. Users' text stays text in each."""

import io
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import rich.box
import rich.console
import rich.table
import rich.text

from ..support.progress import printable
from .escaping import escape_latex, escape_markdown

MISSING = "–"


@dataclass(frozen=True)
class Cell:
    """What a table shows in one place. `value` sorts it, and `detail` (an interval, say) is set small beneath."""

    text: str
    value: float | None = None
    detail: str = ""
    bold: bool = False


@dataclass(frozen=True)
class Table:
    """`frame` is shown as it is, without its index: its column names are the headings.

    It holds text, numbers (NaN is a dash) or `Cell`s. `digits` gives the decimals of all its floats, or of each
    column's; `best` maps a column to "max" or "min", and that value is set in bold.
    """

    title: str
    frame: pd.DataFrame
    digits: int | Mapping[str, int] = 2
    best: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def headings(self) -> list[str]:
        return [str(name) for name in self.frame.columns]

    def columns(self) -> list[list[Cell]]:
        columns = []
        for name, values in self.frame.items():
            digits = self.digits if isinstance(self.digits, int) else self.digits.get(name, 2)
            cells = [_to_cell(value, digits) for value in values]
            if name in self.best:
                pick = {"max": max, "min": min}[self.best[name]]
                top = pick((cell.value for cell in cells if cell.value is not None), default=None)
                cells = [replace(cell, bold=True) if top is not None and cell.value == top else cell for cell in cells]
            columns.append(cells)
        return columns

    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.columns(), strict=True))

    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so are set flush right."""
        return [any(cell.value is not None for cell in column) for column in self.columns()]


def _to_cell(value: Any, digits: int) -> Cell:
    if isinstance(value, Cell):
        return value
    if pd.isna(value):
        return Cell(MISSING)
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return Cell(str(value) if isinstance(value, numbers.Integral) else f"{value:.{digits}f}", float(value))
    return Cell(str(value))


def to_text(table: Table) -> str:
    """For a terminal or a pipe: no colour, and no cell is cut."""
    grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, numeric in zip(table.headings, table.numeric(), strict=True):
        grid.add_column(rich.text.Text(printable(heading)), justify="right" if numeric else "left")
    for row in table.rows():
        grid.add_row(*(rich.text.Text(f"{printable(cell.text)}\n{printable(cell.detail)}".rstrip()) for cell in row))
    page = io.StringIO()
    rich.console.Console(file=page, width=100_000, color_system=None).print(grid)
    lines = [printable(table.title), *page.getvalue().splitlines(), *map(printable, table.notes)]
    return "".join(f"{line.rstrip()}\n" for line in lines)


def to_markdown(table: Table) -> str:
    def show(cell: Cell) -> str:
        text = escape_markdown(cell.text)
        return f"{f'**{text}**' if cell.bold else text} {escape_markdown(cell.detail)}".strip()

    rule = ["---:" if numeric else "---" for numeric in table.numeric()]
    rows = [map(escape_markdown, table.headings), rule, *(map(show, row) for row in table.rows())]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([f"### {escape_markdown(table.title)}", grid, *map(escape_markdown, table.notes)]) + "\n"


def latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def to_latex(table: Table) -> str:
    """A float that needs only the booktabs package."""

    def show(cell: Cell) -> str:
        return rf"\textbf{{{escape_latex(cell.text)}}}" if cell.bold else escape_latex(cell.text)

    def stack(heading: str) -> str:
        """A long heading on two lines, as headings make most tables too wide."""
        parts = re.split(r" (?=\()", heading, maxsplit=1)
        return r"\shortstack{" + r"\\".join(map(escape_latex, parts)) + "}" if parts[1:] else escape_latex(heading)

    body = []
    for row in table.rows():
        body.append(latex_row([show(cell) for cell in row]))
        if any(cell.detail for cell in row):
            body[-1] += "[-3pt]"
            body.append(latex_row(rf"{{\tiny {escape_latex(cell.detail)}}}" if cell.detail else "" for cell in row))
    lines = [
        r"\begin{table*}[tp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{escape_latex(table.title)}}}",
        r"\makebox[\linewidth]{%",  # a wide table then spills evenly into both margins
        rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in table.numeric())}}}",
        r"\toprule",
        latex_row([stack(heading) for heading in table.headings]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        *(rf"\par\smallskip{{\scriptsize\raggedright {escape_latex(note)}\par}}" for note in table.notes),
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def guard(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        formula = value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{printable(value)}" if formula else printable(value)

    text = frame.select_dtypes(exclude="number")
    guarded = frame.assign(**{name: text[name].map(guard) for name in text}).rename(columns=guard)
    return guarded.to_csv(index=False, lineterminator="\n")
