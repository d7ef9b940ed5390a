"""What every benchmark hands back, and the one writer of its files."""

import base64
import json
import platform
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from .. import __version__
from ..support.fingerprints import library_versions
from ..support.outputs import Output
from ..support.plots import to_png
from ..support.progress import printable
from .escaping import escape_latex, escape_markdown
from .tables import Table, to_csv, to_latex, to_markdown, to_text

FORMAT_VERSION = 1
FILES = ("scores.csv", "summary.csv", "summary.md", "summary.tex", "report.html", "run.json")


@dataclass(frozen=True)
class Results:
    """A finished benchmark.

    Attributes:
        title: The benchmark's name in words.
        scores: A row for each dataset, method and image, with a column for each metric. It is `scores.csv`.
        summary: A row for each dataset and method. Each metric has its mean, the ends of that mean's 95 % interval
            (`_low`, `_high`) and whether it beats all the others in a paired test (`_clear`). It is `summary.csv`.
        tables: The tables as they are printed, each with its `title`, `frame` and `notes`.
        notes: What holds for all the tables.
        figures: The plots, by name. Each is also saved as NAME.png.
        record: What `run.json` keeps: seeds, settings, and digests of the data and the weights.
        failures: A line for each method or image that failed. The command's exit status is 1 if there are any.
        captions: Those of the figures, by name.
        files: Further text files, such as `paper.tex`, by name.
    """

    title: str
    scores: pd.DataFrame
    summary: pd.DataFrame
    tables: Sequence[Table]
    notes: Sequence[str] = ()
    figures: Mapping[str, Figure] = field(default_factory=dict)
    record: Mapping[str, Any] = field(default_factory=dict)
    failures: Sequence[str] = ()
    captions: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    viewer: Callable[[Output], Mapping[str, Any]] | None = None  # writes the report's pictures: see llie/viewer.py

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


def write_results(results: Results, output: Output) -> None:
    """Write FILES, the figures and whatever else the results bring."""
    record = {
        "format_version": FORMAT_VERSION,
        "benchmark": results.title,
        "command": shlex.join([Path(sys.argv[0]).name.replace("__main__.py", "toolkit"), *sys.argv[1:]]),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"lowlight": __version__, "python": platform.python_version(), **library_versions()},
        "platform": platform.platform(),
        **results.record,
        "failures": list(results.failures),
    }
    pictures = {name: to_png(figure) for name, figure in results.figures.items()}
    comments = [f"% {escape_latex(remark)}\n" for remark in results.remarks]
    remarks = [f"{escape_markdown(remark)}\n" for remark in results.remarks]
    texts = (
        to_csv(results.scores),
        to_csv(results.summary),
        "\n".join([*map(to_markdown, results.page), *remarks]),
        "\n".join(["% Needs \\usepackage{booktabs}", *map(to_latex, results.tables), "".join(comments)]),
        _render_report(results, record, pictures, results.viewer(output) if results.viewer else None),
        json.dumps(record, indent=2, default=str) + "\n",
    )
    files = {f"{name}.png": picture for name, picture in pictures.items()}
    files |= {name: text.encode() for name, text in [*zip(FILES, texts, strict=True), *results.files.items()]}
    output.write_all({output.folder / name: content for name, content in files.items()})


def _render_report(
    results: Results, record: Mapping[str, Any], pictures: Mapping[str, bytes], viewer: Mapping[str, Any] | None
) -> str:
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
        viewer=viewer,
        record_lines=json.dumps(record, indent=2, default=str, ensure_ascii=False).splitlines(),
        figures={name: base64.b64encode(picture).decode() for name, picture in pictures.items()},
    )
