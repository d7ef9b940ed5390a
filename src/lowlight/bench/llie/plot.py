"""Quality against time."""

import itertools
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from ..escaping import escape_plot
from .inputs import Suite
from .presentation import heading

PANELS_ACROSS = 3


def plot_quality_against_time(summary: pd.DataFrame, suites: Sequence[Suite]) -> Figure:
    """A panel for each dataset: its first metric with the 95 % interval. An untimed method is a dashed line."""
    across, down = min(len(suites), PANELS_ACROSS), -(-len(suites) // PANELS_ACROSS)
    methods = summary.loc[summary["status"] == "ok", "method"].unique()
    figure = Figure(figsize=(3.4 * across + 3.4, max(3.6 * down, 0.23 * len(methods))), layout="constrained")
    colours, markers = itertools.cycle(matplotlib.color_sequences["tab10"]), itertools.cycle("osD^vPX")
    styles: dict[str, Any] = {method: {"color": next(colours), "marker": next(markers)} for method in methods}
    handles = {}
    for index, suite in enumerate(suites, 1):
        axes = figure.add_subplot(down, across, index)
        metric = suite.metrics[0].name
        title = escape_plot(suite.dataset.name) + " (synthetic)" * suite.dataset.synthetic
        axes.set(title=title, xlabel="ms per image", ylabel=heading(suite.metrics[0]))
        axes.grid(alpha=0.25)
        rows = summary[summary["dataset"] == suite.dataset.name]
        for _, row in rows.iterrows():
            if pd.isna(row.get(metric)):
                continue
            style = styles[row["method"]]
            if np.isnan(row["ms"]):
                handles[row["method"]] = axes.axhline(row[metric], color=style["color"], linestyle="--")
            else:
                axes.vlines(row["ms"], row[f"{metric}_low"], row[f"{metric}_high"], style["color"], alpha=0.5)
                handles[row["method"]] = axes.plot(row["ms"], row[metric], linestyle="", **style)[0]
        if rows["ms"].notna().any():
            axes.set(xscale="log", xlim=(rows["ms"].min() / 3.2, rows["ms"].max() * 3.2))
            axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
        axes.autoscale(axis="y")
    if handles:
        labels = [escape_plot(name if len(name) <= 30 else f"…{name[-29:]}") for name in handles]
        figure.legend(handles.values(), labels, loc="outside right upper", frameon=False)
    return figure
