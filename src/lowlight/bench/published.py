"""The papers' own figures, which are shown beside ours and never mixed with them."""

import functools
from dataclasses import dataclass
from pathlib import Path

import yaml

CAUTION = "Published figures are copied from the papers. They compare with measured ones only on the same split."


@dataclass(frozen=True)
class Published:
    """One paper's table for one dataset or experiment. The figures stay text, to keep the digits that were printed."""

    source: str
    split: str
    metrics: list[str]
    figures: dict[str, list[str]]
    dataset: str = ""
    experiment: str = ""

    def of(self, method: str) -> dict[str, str]:
        return {metric: figure for metric, figure in zip(self.metrics, self.figures[method], strict=True) if figure}


@functools.cache
def all_published() -> list[Published]:
    tables = yaml.load(Path(__file__).with_name("published.yaml").read_bytes(), yaml.BaseLoader)
    return [Published(**table) for table in tables]


def published_figures(experiment: str) -> dict[str, dict[str, float]]:
    """Each method's figures in one of the papers' own experiments."""
    tables = [table for table in all_published() if table.experiment == experiment]
    return {name: {k: float(x) for k, x in table.of(name).items()} for table in tables for name in table.figures}


def published_columns(key: str, method: str) -> dict[str, str | float]:
    """A method's figures in the first table of this dataset or experiment that has it, as columns of summary.csv."""
    for table in all_published():
        if key == (table.dataset or table.experiment) and method in table.figures:
            figures = {f"published_{metric}": float(figure) for metric, figure in table.of(method).items()}
            return {**figures, "published_source": table.source, "published_split": table.split}
    return {}
