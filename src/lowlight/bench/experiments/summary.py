"""From an experiment's rows to its means, its paired differences and its sheet of pictures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from matplotlib.figure import Figure

from ...metrics import get_metric
from ..escaping import escape_plot
from ..statistics import SIGNIFICANCE, interval, paired_p_value
from ..tables import Cell, Table
from .trials import decode_picture

Published = Mapping[str, Mapping[str, float]]  # method -> metric -> its paper's figure

COMPARED = ("psnr", "ssim")
SPREAD = "± is the standard deviation over {} seeds."
VERDICTS = (
    "Brackets: bootstrap 95 % interval over images. Better or worse means that a paired test over images says so at "
    "5 % and that every seed agrees."
)
ONE_SEED = "With one seed, the luck of training is not measured: add --seeds 3 before trusting a small difference."


def published_figures(experiment: str) -> Published:
    return yaml.safe_load(Path(__file__).with_name("published.yaml").read_bytes())[experiment]


@dataclass(frozen=True)
class Scores:
    """`rows` has a method, a seed, an image and figures. A method that is not trained has only seed 0."""

    rows: pd.DataFrame
    metrics: Sequence[str]
    published: Published

    @property
    def seeds(self) -> int:
        return self.rows["seed"].nunique()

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
        """A row for each method that has PSNR: its means, their deviations over seeds, and the published figures."""
        rows = self.rows.dropna(subset="psnr").dropna(axis=1, how="all")
        means = rows.drop(columns="image").groupby(["method", "seed"], sort=False).mean().groupby("method", sort=False)
        counts = rows.groupby("method", sort=False).agg(n=("image", "nunique"), seeds=("seed", "nunique"))
        published = pd.DataFrame.from_dict(dict(self.published), orient="index").add_prefix("published_")
        deviations = means.std()[list(self.metrics)].add_suffix("_std")
        summary = counts.join(means.mean()).join(deviations).join(published)
        return summary.loc[list(dict.fromkeys([*self.published, *summary.index]))].rename_axis("method").reset_index()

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
        """A table of how far each pair's first method is ahead, and whether that is more than chance."""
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
        notes = [VERDICTS, *[ONE_SEED] * (self.seeds == 1)]
        return [Table("Paired differences", pd.DataFrame(rows), notes=notes)] if rows else []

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


def contact_sheet(rows: pd.DataFrame, methods: Sequence[str]) -> Figure:
    """The middle of the first test image: its reference, and each method's output from the first seed."""
    first = rows.groupby("method")["picture"].first()
    halves = [np.hsplit(decode_picture(first[method]), 2) for method in methods]
    panels = [("reference", halves[0][1]), *zip(methods, (half[0] for half in halves), strict=True)]
    lines = math.ceil(len(panels) / 7)
    columns = math.ceil(len(panels) / lines)
    figure = Figure(figsize=(1.6 * columns, 1.85 * lines), layout="constrained")
    for place, (name, picture) in enumerate(panels, 1):
        axes = figure.add_subplot(lines, columns, place)
        axes.imshow(picture, interpolation="nearest")
        axes.set_title(escape_plot(name), fontsize=8)
        axes.set_axis_off()
    return figure
