"""The noise benchmark's summary and tables."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
import pandas as pd

from ...methods import Method
from ..devices import describe_timings
from ..published import CAUTION, published_figures
from ..results import Results
from ..summary import summarise
from ..tables import Cell, Table
from .plots import FLOOR, by_method, plot_against_sigma, plot_against_time
from .sources import KINDS, Settings

COLUMNS = [
    "dataset", "noise", "image", "trial", "method", "sigma", "estimate", "abe", "ms", "device", "error", "per_second",
    "scene",
]  # fmt: skip
SUMMARY_COLUMNS = [
    "dataset", "noise", "method", "sigma", "abe", "ms", "bias", "median_percent", "n", "failed", "per_second",
]  # fmt: skip


def report(
    titles: dict[tuple[str, str], str],
    settings: Settings,
    methods: Mapping[str, Method],
    notes: list[str],
    scores: pd.DataFrame,
) -> Results:
    """The summary has a row for each level. Noise whose level is measured has one, at its mean level."""
    scores = scores.reindex(columns=[*COLUMNS, "refused"])
    scores["error"] = scores["error"].astype(object).fillna(scores.pop("refused"))
    bias, sigma = scores["estimate"] - scores["sigma"], scores["sigma"]
    scores["abe"] = bias.abs()
    at_levels = scores["noise"].map({name: noise.at_levels for name, noise in KINDS.items()})
    rows = scores.assign(level=sigma.where(at_levels, 0), bias=bias, median_percent=100 * bias.abs() / sigma[sigma > 0])
    summary = summarise(
        rows, {"abe": False}, within=["dataset", "noise", "level"], means=["sigma", "bias"],
        medians=["ms", "per_second", "median_percent"], strict=False,
    ).reindex(columns=SUMMARY_COLUMNS)  # fmt: skip
    tables = [_table(titles[suite], own) for suite, own in summary.groupby(["dataset", "noise"], sort=False)]
    if "white" in set(summary["noise"]):
        tables += _published_table(methods)
    return Results(
        "Noise estimation",
        scores,
        summary,
        tables,
        notes=["Levels are on the 0–255 scale.", *describe_timings(scores), *_method_notes(methods), *notes],
        figures={"error-sigma": plot_against_sigma(scores), "error-time": plot_against_time(summary)},
        record=asdict(settings),
    )


def _table(title: str, rows: pd.DataFrame) -> Table:
    """NAI2's Table 1, for one dataset and noise. The least error is bold, of the methods that did every image."""
    noise, overall = KINDS[rows["noise"].iloc[0]], by_method(rows)
    if noise.at_levels:
        errors = rows.pivot(index="method", columns="sigma", values="abe").rename(columns=lambda s: f"σ = {s:g}")
        errors = errors.loc[overall.index].assign(mean=overall["abe"])
    else:
        title += f", mean level {rows['sigma'].mean():.1f}"
        errors = rows.set_index("method")[["abe", "median_percent"]].set_axis(["ABE", "median error (%)"], axis=1)

    def cells(column: pd.Series) -> pd.Series:
        best = column[(overall.index != FLOOR) & (overall["failed"] == 0)].min()
        digits = 1 if "%" in str(column.name) else 3
        return column.map(lambda error: Cell(f"{error:.{digits}f}", error, bold=error == best), na_action="ignore")

    frame, notes = errors.apply(cells).assign(ms=overall["ms"]), [noise.truth]
    if overall["per_second"].notna().any():
        frame["per second"] = overall["per_second"].round().astype("Int64")
    sound = overall["abe"][(overall.index != FLOOR) & (overall["failed"] == 0)].dropna()
    if len(sound) > 1:
        frame["best"] = np.where(overall.index == sound.idxmin(), "least error", "")
    if overall["failed"].any():
        frame["failed"] = overall["failed"]
        notes.append("A method's errors leave out the images that it failed on.")
    return Table(title, frame.rename_axis(index="method").reset_index(), notes=notes)


def _published_table(methods: Mapping[str, Method]) -> list[Table]:
    """NAI2's own figures for those of its methods that ran."""
    figures = pd.DataFrame.from_dict(published_figures("noise-est"), orient="index")
    frame = figures[figures.index.isin([method.published_as for method in methods.values()])]
    title = "Published, not measured here: NAI2's Table 1, white noise on dark photos of MIT, timed on its authors' CPU"
    table = Table(
        title,
        frame.rename_axis(index="method").reset_index(),
        digits={"ms": 0} | dict.fromkeys(frame.columns[:-1], 3),
        notes=[CAUTION],
    )
    return [table] if len(frame) else []


def _method_notes(methods: Mapping[str, Method]) -> list[str]:
    facts = {
        label: [one.note, f"weights from {one.own_weights.name}" if one.own_weights else ""]
        for label, one in methods.items()
    }
    return [f"{label}: {'; '.join(filter(None, some))}." for label, some in facts.items() if any(some)]
