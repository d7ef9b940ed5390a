"""The papers' own figures, which are shown beside ours and never mixed with them."""

import functools
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from ..tables import Cell, Table

CAUTION = "Published figures are copied from the papers. They compare with measured ones only on the same split."


@dataclass(frozen=True)
class Published:
    """One paper's table for one dataset. The figures stay text, to keep the digits that were printed."""

    dataset: str
    source: str
    split: str
    metrics: list[str]
    figures: dict[str, list[str]]

    def of(self, method: str) -> dict[str, str]:
        return {metric: figure for metric, figure in zip(self.metrics, self.figures[method], strict=True) if figure}


@functools.cache
def all_published() -> list[Published]:
    tables = yaml.load(Path(__file__).with_name("published.yaml").read_bytes(), yaml.BaseLoader)
    return [Published(**table) for table in tables]


def published_columns(dataset: str, method: str) -> dict[str, str | float]:
    """A method's figures in the dataset's first table that has it, as columns of summary.csv."""
    for table in all_published():
        if table.dataset == dataset and method in table.figures:
            figures = {f"published_{metric}": float(figure) for metric, figure in table.of(method).items()}
            return {**figures, "published_source": table.source, "published_split": table.split}
    return {}


def published_table(dataset: str, measured: Collection[str]) -> Table | None:
    """All that the papers print for a dataset. `measured` names the methods that also ran here."""
    rows = [
        {
            "method": method,
            "here": "run" if method in measured else "not run",
            **{metric: Cell(figure, float(figure)) for metric, figure in table.of(method).items()},
            "source": table.source,
            "split": table.split,
        }
        for table in all_published()
        if table.dataset == dataset
        for method in table.figures
    ]
    if not rows:
        return None
    metrics = dict.fromkeys(name for table in all_published() if table.dataset == dataset for name in table.metrics)
    frame = pd.DataFrame(rows, columns=["method", "here", *metrics, "source", "split"])
    return Table(f"{dataset}: published figures, not measured here", frame, notes=[CAUTION])
