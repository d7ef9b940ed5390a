"""From an experiment's rows to its means, its paired differences and its sheet of pictures."""

import base64
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...metrics import get_metric
from ..escaping import escape_plot
from ..statistics import SIGNIFICANCE, interval, paired_p_value
from ..summary import summarise
from ..tables import Cell, Table

Published = Mapping[str, Mapping[str, float]]  # method -> metric -> its paper's figure

MOST_ACROSS = 7  # pictures in a row
COMPARED = ("psnr", "ssim")
SPREAD = "± is the standard deviation over {} seeds."
VERDICTS = (
    "Brackets: bootstrap 95 % interval over images. Better or worse means that a paired test over images says so at "
    "5 % and that every seed agrees."
)
ONE_SEED = "With one seed, the luck of training is not measured: train with three before trusting a small difference."


@dataclass(frozen=True)
class Scores:
    """`rows` has a dataset, a method, a seed, an image and figures. A method that is not trained has only seed 0."""

    rows: pd.DataFrame
    metrics: Sequence[str]
    published: Published

    @property
    def seeds(self) -> int:
        return self.rows["seed"].nunique()

    def on(self, dataset: str) -> "Scores":
        """The rows of one dataset. With several, ask for its cells and tables this way."""
        return replace(self, rows=self.rows[self.rows["dataset"] == dataset])

    def by_seed(self, method: str, column: str) -> pd.Series:
        """The mean over images, for each seed."""
        return self._grid(method, column).mean()

    def cell(self, method: str, column: str, digits: int) -> Cell:
        """The mean, with its spread if there are several seeds."""
        means = self.by_seed(method, column)
        spread = f" ± {means.std():.{digits}f}" if len(means) > 1 else ""
        return Cell(f"{means.mean():.{digits}f}{spread}", means.mean())

    def cells(self, method: str) -> dict[str, Cell]:
        return {name: self.cell(method, name, get_metric(name).digits) for name in self.metrics}

    def summary(self) -> pd.DataFrame:
        """A row for each dataset and method that has scores: the means of all its figures, and published ones."""
        directions = {name: get_metric(name).higher_is_better for name in self.metrics}
        others = self.rows.select_dtypes("number").columns.drop(["seed", *self.metrics])
        summary = summarise(self.rows, directions, means=list(others)).query("n > 0")
        summary = summary.drop(columns=["status", "failed", "error", *(f"{name}_clear" for name in self.metrics)])
        published = pd.DataFrame.from_dict(dict(self.published), orient="index").add_prefix("published_")
        order = {name: place for place, name in enumerate([*summary["dataset"].unique(), *self.published])}
        summary = summary.sort_values(["dataset", "method"], key=lambda names: names.map(order), kind="stable")
        return summary.join(published, on="method").reset_index(drop=True)

    def table(self, title: str, about: Mapping[str, str], notes: Sequence[str] = ()) -> Table:
        """The methods that `about` describes, with their measured figures and then any published ones."""
        rows = [
            {"method": method, "what it is": words}
            | self.cells(method)
            | {f"{name} (published)": self.published.get(method, {}).get(name, np.nan) for name in self.metrics}
            for method, words in about.items()
        ]
        digits = {f"{name} (published)": get_metric(name).digits for name in self.metrics}
        return Table(title, pd.DataFrame(rows).dropna(axis=1, how="all"), digits, notes=[*notes, *self.spread_note()])

    def spread_note(self) -> list[str]:
        return [SPREAD.format(self.seeds)] if self.seeds > 1 else []

    def differences(self, pairs: Sequence[tuple[str, str]]) -> list[Table]:
        """For each dataset, how far each pair's first method is ahead, and whether that is more than chance."""
        datasets = self.rows.dropna(subset=COMPARED[0])["dataset"].unique()
        titles = {name: "Paired differences" + (f" on {name}" if len(datasets) > 1 else "") for name in datasets}
        return [self.on(name)._differences(title, pairs) for name, title in titles.items() if pairs]

    def _differences(self, title: str, pairs: Sequence[tuple[str, str]]) -> Table:
        rows = []
        for first, second in pairs:
            row: dict[str, object] = {"comparison": f"{first} − {second}"}
            for name in COMPARED:
                gaps, digits = self._gaps(first, second, name), get_metric(name).digits
                low, high = interval(gaps.mean(axis=1))
                detail = "" if math.isnan(low) else f"[{low:+.{digits}f}, {high:+.{digits}f}]"
                row[f"Δ{name}"] = Cell(f"{gaps.mean(axis=None):+.{digits}f}", gaps.mean(axis=None), detail)
                row[f"{name} is"] = verdict(gaps)
                if all(name in self.published.get(method, ()) for method in (first, second)):
                    gap = self.published[first][name] - self.published[second][name]
                    row[f"Δ{name} (published)"] = Cell(f"{gap:+.{digits}f}", gap)
            rows.append(row)
        notes = [VERDICTS, ONE_SEED] if self.seeds == 1 else [VERDICTS]
        return Table(title, pd.DataFrame(rows), notes=notes)

    def _grid(self, method: str, column: str) -> pd.DataFrame:
        """Images down, seeds across."""
        rows = self.rows[self.rows["method"] == method].dropna(subset=column)
        return rows.pivot(index="image", columns="seed", values=column)

    def _gaps(self, first: str, second: str, column: str) -> pd.DataFrame:
        grids = [self._grid(method, column).reindex(columns=range(self.seeds)) for method in (first, second)]
        return grids[0].ffill(axis=1) - grids[1].ffill(axis=1)


def verdict(gaps: pd.DataFrame) -> str:
    """`better`, `worse` or `undecided`, from differences with images down and seeds across."""
    signs = set(np.sign(gaps.mean()))
    if signs not in ({1}, {-1}) or paired_p_value(gaps.mean(axis=1), np.zeros(len(gaps))) >= SIGNIFICANCE:
        return "undecided"
    return "better" if signs == {1} else "worse"


def contact_sheet(rows: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """The middle of each dataset's first test image: its reference, and each method's output from the first seed."""
    first, panels = rows.groupby(["dataset", "method"])["picture"].first(), []
    for dataset, methods in summary.groupby("dataset", sort=False)["method"]:
        files = (np.frombuffer(base64.b64decode(first[dataset, method]), np.uint8) for method in methods)
        halves = [np.hsplit(np.asarray(cv2.imdecode(file, cv2.IMREAD_UNCHANGED)), 2) for file in files]
        panels += [(f"{dataset} reference", halves[0][1]), *zip(methods, (half[0] for half in halves), strict=True)]
    lines = math.ceil(len(panels) / MOST_ACROSS)
    columns = math.ceil(len(panels) / lines)
    figure = Figure(figsize=(1.6 * columns, 1.85 * lines), layout="constrained")
    for place, (name, picture) in enumerate(panels, 1):
        axes = figure.add_subplot(lines, columns, place)
        axes.imshow(picture, interpolation="nearest")
        axes.set_title(escape_plot(name), fontsize=8)
        axes.set_axis_off()
    return figure
