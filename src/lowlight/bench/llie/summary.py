"""From a score for each image to a row for each method."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...metrics import Metric
from ..statistics import clear_winner, interval
from .contenders import Contender
from .inputs import Suite
from .measure import Identity
from .published import published_columns

FIRST_COLUMNS = ["dataset", "method", "n", "psnr", "ssim", "ssim_luma", "psnr_gtmean", "ms"]


def summarise(
    scores: pd.DataFrame, suites: Sequence[Suite], contenders: Sequence[Contender], identities: Mapping[str, Identity]
) -> pd.DataFrame:
    """The rows of summary.csv. A method that failed on any image has no means: over fewer images they would mislead."""
    rows: list[dict[str, Any]] = []
    for suite in suites:
        dataset = suite.dataset
        here = scores[scores["dataset"] == dataset.name]
        finished = here[~here["method"].isin(here.loc[here["error"] != "", "method"])]
        statistics = [_statistics(finished, metric) for metric in suite.metrics]
        for contender in contenders:
            own = here[here["method"] == contender.name]
            errors = own.loc[own["error"] != "", "error"]
            row = {"dataset": dataset.name, "method": contender.name, "n": len(own) - len(errors)}
            for by_method in statistics:
                row |= by_method.get(contender.name, {})
            rows.append(
                row
                | {
                    "ms": own["ms"].astype(float).median() if errors.empty else np.nan,
                    "status": "ok" if errors.empty else "failed",
                    "error": next(iter(errors), ""),
                    "weights": identities[contender.name].weights,
                    "synthetic": dataset.synthetic,
                    "partial": dataset.partial,
                }
                | published_columns(suite.published_as, contender.family)
            )
    frame = pd.DataFrame(rows)
    return frame.reindex(columns=list(dict.fromkeys([*FIRST_COLUMNS, *frame.columns])))


def _statistics(scores: pd.DataFrame, metric: Metric) -> dict[str, dict[str, Any]]:
    """Each method's mean, interval and verdict, over the same images for all."""
    name = metric.name
    grid = scores.pivot(index="image", columns="method", values=name).astype(float)
    grid = grid.dropna(how="all").dropna(axis="columns")  # first the images that the metric is not defined on
    if grid.empty:
        return {}
    winner = clear_winner(grid, higher_is_better=metric.higher_is_better)
    columns = (name, f"{name}_low", f"{name}_high", f"{name}_clear")
    return {
        str(method): dict(zip(columns, (values.mean(), *interval(values), method == winner), strict=True))
        for method, values in grid.items()
    }


def list_failures(scores: pd.DataFrame) -> list[str]:
    """One line for each method, dataset and reason, which names the images unless it hit them all."""
    lines = []
    for (dataset, method), own in scores.groupby(["dataset", "method"], sort=False):
        for reason, hit in own.groupby(own["error"] + own["undefined"], sort=False):
            names = ", ".join(hit["image"][:5]) + (f" and {len(hit) - 5} more" if len(hit) > 5 else "")
            if reason:
                lines.append(f"{method} on {dataset}{'' if len(hit) == len(own) else f' ({names})'}: {reason}")
    return lines
