"""Quality against time."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from ...datasets import Dataset
from ...metrics import Metric
from ..escaping import escape_plot
from .measure import Metrics

PANELS_ACROSS = 3
LONGEST_LABEL = 30


def heading(metric: Metric) -> str:
    """Its name and its direction. A dagger marks the one that takes its brightness from the reference."""
    dagger = " †" if metric.name == "psnr_gtmean" else ""
    return f"{metric.name}{dagger} {metric.arrow}"


def plot_quality_against_time(summary: pd.DataFrame, datasets: Sequence[Dataset], metrics: Metrics) -> Figure:
    """A panel for each dataset: its first metric with the 95 % interval. An untimed method is a dashed line."""
    across, down = min(len(datasets), PANELS_ACROSS), math.ceil(len(datasets) / PANELS_ACROSS)
    methods = summary.loc[summary["status"] == "ok", "method"].unique()
    figure = Figure(figsize=(3.4 * across + 3.4, max(3.6 * down, 0.23 * len(methods))), layout="constrained")
    colours, markers = itertools.cycle(matplotlib.color_sequences["tab10"]), itertools.cycle("osD^vPX")
    styles: dict[str, Any] = {method: {"color": next(colours), "marker": next(markers)} for method in methods}
    handles = {}
    for index, dataset in enumerate(datasets, 1):
        axes = figure.add_subplot(down, across, index)
        metric = metrics[dataset.name][0].name
        title = escape_plot(dataset.name) + (" (synthetic)" if dataset.synthetic else "")
        axes.set(title=title, xlabel="ms per image", ylabel=heading(metrics[dataset.name][0]))
        axes.grid(alpha=0.25)
        rows = summary[summary["dataset"] == dataset.name]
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
        labels = [
            escape_plot(name if len(name) <= LONGEST_LABEL else f"…{name[1 - LONGEST_LABEL :]}") for name in handles
        ]
        figure.legend(handles.values(), labels, loc="outside right upper", frameon=False)
    return figure
