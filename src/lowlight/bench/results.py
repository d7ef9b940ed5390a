"""What every benchmark hands back, and the one writer of its files."""

import base64
import io
import json
import platform
import shlex
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from .. import __version__
from ..support.errors import UserError
from ..support.files import PARTIAL_FILES, exclusive, write_bytes, write_text
from .cache import Cache
from .escaping import escape_latex, escape_markdown, printable
from .tables import Table, to_csv, to_latex, to_markdown, to_text

FORMAT_VERSION = 1
LIBRARIES = ("numpy", "scipy", "torch", "numba", "scikit-image", "opencv-python-headless")


@dataclass(frozen=True)
class Results:
    """A finished benchmark. `scores` has a row per measurement; it and `summary` become CSV files as they are."""

    title: str
    scores: pd.DataFrame
    summary: pd.DataFrame
    tables: Sequence[Table]
    notes: Sequence[str] = ()
    figures: Mapping[str, Figure] = field(default_factory=dict)  # each is also saved as <key>.png
    record: Mapping[str, Any] = field(default_factory=dict)  # for run.json: device, seeds, hashes of data and weights
    failures: Sequence[str] = ()  # one line each; the command's exit status is 1 if there are any
    viewer: Mapping[str, Any] | None = None  # pictures for the report: see llie/viewer.py

    @property
    def remarks(self) -> list[str]:
        return [*self.notes, *(f"Failed: {failure}" for failure in self.failures)]

    @property
    def page(self) -> list[Table]:
        """The tables as they stand on one page, where a note that several share is given once."""
        earlier: set[str] = set()
        tables = []
        for table in self.tables:
            tables.append(replace(table, notes=[note for note in table.notes if note not in earlier]))
            earlier.update(table.notes)
        return tables

    def text(self) -> str:
        """The tables, notes and failures, for standard output."""
        remarks = "".join(f"{printable(remark)}\n" for remark in self.remarks)
        return "\n".join([*map(to_text, self.page), remarks]).rstrip()


@contextmanager
def open_output(out: Path, *, inputs: Iterable[Path] = ()) -> Iterator[Cache]:
    """Hold `out` for one run, and yield its cache. `inputs` are the folders that the run reads images from."""
    if out.exists() and not out.is_dir():
        raise UserError(f"--out {out} is a file: name a folder")
    for folder in inputs:
        if out.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"--out {out} is inside {folder}, so results would be read as inputs: choose another --out")
    cache = out.resolve() / ".cache"
    # Arrow's strings, which pandas prefers where it is installed, cannot hold a file name that is not Unicode.
    with exclusive(cache), pd.option_context("mode.string_storage", "python"):
        for left_by_crash in [*out.glob(PARTIAL_FILES), *cache.glob(PARTIAL_FILES)]:
            left_by_crash.unlink(missing_ok=True)
        yield Cache(cache)


def write_results(results: Results, out: Path) -> None:
    """Write scores.csv, summary.csv, summary.md, summary.tex, the figures, report.html and, last, run.json."""
    record = {
        "format_version": FORMAT_VERSION,
        "benchmark": results.title,
        "command": shlex.join(["toolkit", *sys.argv[1:]]),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"lowlight": __version__, "python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        "platform": platform.platform(),
        **results.record,
        "failures": list(results.failures),
    }
    pictures = {name: _draw(figure) for name, figure in results.figures.items()}
    comments = [f"% {escape_latex(remark)}\n" for remark in results.remarks]
    remarks = [f"{escape_markdown(remark)}\n" for remark in results.remarks]
    # Everything is made before anything is written, so that a fault leaves the last run's files as one set.
    texts = {
        "scores.csv": to_csv(results.scores),
        "summary.csv": to_csv(results.summary),
        "summary.md": "\n".join([*map(to_markdown, results.page), *remarks]),
        "summary.tex": "\n".join(["% Needs \\usepackage{booktabs}", *map(to_latex, results.tables), "".join(comments)]),
        "report.html": _render_report(results, record, pictures),
        "run.json": json.dumps(record, indent=2, default=str) + "\n",
    }
    for name, picture in pictures.items():
        write_bytes(out / f"{name}.png", picture)
    for name, text in texts.items():
        write_text(out / name, text)


def _draw(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the tables hold the name in full
        figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def _render_report(results: Results, record: Mapping[str, Any], pictures: Mapping[str, bytes]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lowlight.bench"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
    )
    return environment.get_template("report.html").render(
        results=results,
        record=record,
        record_lines=json.dumps(record, indent=2, default=str, ensure_ascii=False).splitlines(),
        figures={name: base64.b64encode(picture).decode() for name, picture in pictures.items()},
    )
