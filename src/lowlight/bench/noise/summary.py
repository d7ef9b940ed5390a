"""From one row per measurement to the summary and its tables."""

from dataclasses import replace

import pandas as pd

from ..tables import Cell, Table

FLOOR = "floor"
SET_LEVELS = ("white", "clipped")  # the kinds of noise whose level is chosen rather than measured
NOTES = {
    "white": "Mean absolute error (ABE). floor is the error of the added noise's own sample deviation.",
    "clipped": "The truth is the level before clipping.",
    "camera": "The truth is the RMS difference from the noise-free rendering. Under 1 % of the samples are clipped.",
    "real": "The truth is the deviation of the photo minus its reference.",
}


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each dataset, noise, method and level. Camera and real noise have one, at their mean level."""
    rows = scores.assign(
        level=scores["sigma"].where(scores["noise"].isin(SET_LEVELS), 0),
        bias=scores["estimate"] - scores["sigma"],
        percent=100 * scores["abe"] / scores["sigma"].where(scores["sigma"] > 0),
    )
    summary = rows.groupby(["dataset", "noise", "method", "level"], sort=False).agg(
        sigma=("sigma", "mean"),
        abe=("abe", "mean"),
        ms=("ms", "median"),
        bias=("bias", "mean"),
        median_percent=("percent", "median"),
        n=("estimate", "count"),
        failed=("error", "count"),
    )
    return summary.reset_index().drop(columns="level")


def by_method(rows: pd.DataFrame) -> pd.DataFrame:
    """One dataset's and noise's summary, over all its levels."""
    return rows.groupby("method", sort=False).agg(abe=("abe", "mean"), ms=("ms", "median"), failed=("failed", "sum"))


def make_table(title: str, rows: pd.DataFrame) -> Table:
    """NAI2's Table 1, for one dataset and noise."""
    noise, overall = rows["noise"].iloc[0], by_method(rows)
    if noise in SET_LEVELS:
        errors = rows.pivot(index="method", columns="sigma", values="abe").rename(columns=lambda s: f"σ = {s:g}")
        errors = errors.loc[overall.index].assign(mean=overall["abe"])
    else:
        title += f", mean level {rows['sigma'].mean():.1f}"
        errors = rows.set_index("method")[["abe", "median_percent"]].set_axis(["ABE", "median error (%)"], axis=1)
    rivals = (overall.index != FLOOR) & (overall["failed"] == 0)
    frame = errors.apply(_cells, rivals=rivals).assign(ms=overall["ms"])
    table = Table(title, frame.rename_axis(index="method").reset_index(), notes=[NOTES[noise]])
    if not overall["failed"].any():
        return table
    warning = "A method's errors leave out the images that it failed on."
    return replace(table, frame=table.frame.assign(failed=overall["failed"].to_numpy()), notes=[*table.notes, warning])


def _cells(errors: pd.Series, rivals: pd.Series) -> pd.Series:
    """The least error is bold, of the methods that did every image."""
    best, digits = errors[rivals].min(), 1 if "%" in str(errors.name) else 3
    return errors.map(lambda error: Cell(f"{error:.{digits}f}", error, bold=error == best), na_action="ignore")


def describe_failures(scores: pd.DataFrame) -> list[str]:
    """One line for each image and cause."""
    failed = scores.groupby(["dataset", "image", "error"], sort=False)["method"].unique()
    return [
        f"{', '.join(methods)} on {dataset}/{image}: {error}" for (dataset, image, error), methods in failed.items()
    ]
