"""Error against the noise level (NAI2's Fig. 8), and error against time."""

import itertools
from collections.abc import Iterator
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from ...methods import ESTIMATORS
from ..escaping import escape_plot
from .sources import KINDS

FLOOR = "floor"
LEAST_ERROR = 1e-3  # the axis is logarithmic
STYLES: dict[str, dict[str, Any]] = {
    name: {"color": colour, "marker": marker, "label": name}
    for name, colour, marker in zip(
        ESTIMATORS, itertools.cycle(matplotlib.color_sequences["tab10"]), itertools.cycle("osD^vPX")
    )
}
STYLES["adaptive"] |= {"color": "black", "marker": "*", "markersize": 10}
STYLES[FLOOR] = {"color": "grey", "linestyle": "--", "label": FLOOR}


def by_method(rows: pd.DataFrame) -> pd.DataFrame:
    """One dataset's and noise's summary, over all its levels."""
    return rows.groupby("method", sort=False).agg(
        {"abe": "mean", "ms": "median", "per_second": "median", "failed": "sum"}
    )


def _style(method: str) -> dict[str, Any]:
    return STYLES.get(method) or {"color": "magenta", "marker": "h", "label": escape_plot(method)}


def plot_against_sigma(scores: pd.DataFrame) -> Figure:
    """Where every image has a level of its own, the points are the means of up to four groups of them."""
    figure = Figure(layout="constrained")
    for axes, rows in _panels(figure, scores, "true σ"):
        for method, own in rows.dropna(subset="abe").groupby("method", sort=False):
            quartile = (own["sigma"].rank(method="first") - 1) * 4 // len(own)
            group = own["sigma"] if KINDS[own["noise"].iloc[0]].at_levels else quartile
            points = own.groupby(group.to_numpy())[["sigma", "abe"]].mean()
            axes.plot(points["sigma"], points["abe"].clip(lower=LEAST_ERROR), **_style(method))
    return _add_legend(figure)


def plot_against_time(summary: pd.DataFrame) -> Figure:
    """Lower left is better."""
    figure = Figure(layout="constrained")
    for axes, rows in _panels(figure, summary, "ms per image"):
        for method, (abe, ms, *_) in by_method(rows).dropna(subset="abe").iterrows():
            if method == FLOOR:
                axes.axhline(max(abe, LEAST_ERROR), **STYLES[FLOOR])
            else:
                axes.plot(ms, max(abe, LEAST_ERROR), linestyle="", **_style(method))
        if rows["ms"].notna().any():
            axes.set_xscale("log")
            _label_plainly(axes.xaxis)
    return _add_legend(figure)


def _panels(figure: Figure, rows: pd.DataFrame, xlabel: str) -> Iterator[tuple[Axes, pd.DataFrame]]:
    suites = rows.groupby(["dataset", "noise"], sort=False)
    across, down = min(suites.ngroups, 2), -(-suites.ngroups // 2)
    figure.set_size_inches(4.2 * across + 1.5, 3.5 * down)
    for index, ((dataset, noise), own) in enumerate(suites, 1):
        axes = figure.add_subplot(down, across, index)
        axes.set(title=f"{escape_plot(dataset)}: {noise}", xlabel=xlabel, ylabel="mean absolute error")
        axes.grid(alpha=0.25)
        yield axes, own
        if own["abe"].notna().any():
            axes.set_yscale("log")
            _label_plainly(axes.yaxis)


def _label_plainly(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())


def _add_legend(figure: Figure) -> Figure:
    lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    if lines:
        figure.legend(handles=list(lines.values()), loc="outside right upper", frameon=False)
    return figure
