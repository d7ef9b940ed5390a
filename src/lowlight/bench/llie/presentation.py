"""The benchmark's tables, and what their reader must be told."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...metrics import Metric
from ..statistics import LEGEND, mean_cell
from ..tables import MISSING, Cell, Table
from .contenders import Contender
from .inputs import Suite
from .published import CAUTION, all_published, published_table

USES_REFERENCE = "psnr_gtmean"
REFERENCE_NOTE = f"† {USES_REFERENCE} uses the reference to correct the brightness: never quote it as PSNR."


def make_tables(
    summary: pd.DataFrame, suites: Sequence[Suite], contenders: Sequence[Contender], *, every_published: bool
) -> list[Table]:
    """For each dataset the scores with and without a reference; then all datasets side by side; then the papers'."""
    tables: list[Table | None] = []
    remarks = _method_notes(summary, contenders)
    measured: dict[str, set[str]] = {}
    for suite in suites:
        rows = summary[summary["dataset"] == suite.dataset.name]
        paired = [metric for metric in suite.metrics if metric.needs == "reference"]
        blind = [metric for metric in suite.metrics if metric.needs != "reference"]
        tables.append(_main_table(suite.dataset.describe(), rows, paired or blind, remarks))
        if paired and blind:
            frame, best = _scores(rows, blind)
            title = f"{suite.dataset.describe()}; without the reference"
            tables.append(Table(title, frame, best=best, notes=[LEGEND, *remarks]))
        finished = set(rows.loc[rows["status"] == "ok", "method"])
        measured[suite.published_as] = {c.family for c in contenders if c.name in finished}
    if len(suites) > 1:
        tables.append(_across_datasets(summary, suites, remarks))
    if every_published:
        measured = {table.dataset: set() for table in all_published()} | measured
    tables += [published_table(dataset, families) for dataset, families in measured.items()]
    return [table for table in tables if table]


def make_notes(scores: pd.DataFrame, suites: Sequence[Suite]) -> list[str]:
    notes = []
    for dataset in (suite.dataset for suite in suites):
        if dataset.synthetic:
            notes.append(f"{dataset.name} is synthetic and small: use it to try commands, not to rank methods.")
        elif dataset.entry and dataset.entry.note:
            notes.append(f"{dataset.name}: {dataset.entry.note}.")
    if devices := sorted(set(scores["device"]) - {""}):
        notes.append(f"ms is the median time per image, after a warm-up, on {' and '.join(devices)}.")
    return notes


def heading(metric: Metric) -> str:
    return f"{metric.name}{' †' * (metric.name == USES_REFERENCE)} {'↑' if metric.higher_is_better else '↓'}"


def _cell(row: pd.Series, metric: Metric, *, with_interval: bool = True) -> Cell:
    name = metric.name
    if pd.isna(row.get(name)):
        return Cell("failed" if row["status"] == "failed" else MISSING)
    low, high = (row[f"{name}_low"], row[f"{name}_high"]) if with_interval else (np.nan, np.nan)
    return mean_cell(row[name], low, high, metric.digits, clear=bool(row[f"{name}_clear"]))


def _direction(metric: Metric) -> str:
    return "max" if metric.higher_is_better else "min"


def _scores(rows: pd.DataFrame, metrics: Sequence[Metric]) -> tuple[pd.DataFrame, dict[str, str]]:
    columns = {heading(metric): [_cell(row, metric) for _, row in rows.iterrows()] for metric in metrics}
    best = {heading(metric): _direction(metric) for metric in metrics if len(rows) > 1}
    return rows[["method"]].assign(**columns), best


def _main_table(title: str, rows: pd.DataFrame, metrics: Sequence[Metric], remarks: list[str]) -> Table:
    frame, best = _scores(rows, metrics)
    frame["ms"] = rows["ms"]
    notes = [LEGEND, *[REFERENCE_NOTE] * any(metric.name == USES_REFERENCE for metric in metrics), *remarks]
    known = rows.dropna(axis="columns", how="all")
    if quoted := [metric for metric in metrics if f"published_{metric.name}" in known]:
        frame[f"published ({' / '.join(metric.name for metric in quoted)})"] = [
            _published_cell(row, quoted) for _, row in rows.iterrows()
        ]
        notes.append(CAUTION)
    return Table(title, frame, digits=1, best=best, notes=notes)


def _published_cell(row: pd.Series, metrics: Sequence[Metric]) -> Cell:
    figures = [row[f"published_{metric.name}"] for metric in metrics]
    if np.isnan(figures).all():
        return Cell(MISSING)
    texts = (MISSING if np.isnan(x) else f"{x:.{metric.digits}f}" for x, metric in zip(figures, metrics, strict=True))
    origin = f"{row['published_source'].partition(',')[0]}: {row['published_split']}"
    return Cell(" / ".join(texts), None if np.isnan(figures[0]) else figures[0], origin)


def _across_datasets(summary: pd.DataFrame, suites: Sequence[Suite], remarks: list[str]) -> Table:
    """Each dataset's first metric, and its mean over the datasets that share the first one's."""
    frame, best = pd.DataFrame({"method": summary["method"].unique()}), {}
    for suite in suites:
        metric, rows = suite.metrics[0], summary[summary["dataset"] == suite.dataset.name]
        column = f"{suite.dataset.name} ({heading(metric)})"
        frame[column] = [_cell(row, metric, with_interval=False) for _, row in rows.iterrows()]
        best[column] = _direction(metric)
    first = max(suites, key=lambda suite: suite.dataset.paired).metrics[0]
    alike = [suite.dataset.name for suite in suites if suite.metrics[0].name == first.name]
    if len(alike) > 1 and first.name in summary:
        means = summary.pivot(index="method", columns="dataset", values=first.name)[alike].mean(axis=1, skipna=False)
        column = f"mean of {len(alike)} ({heading(first)})"
        frame[column], best[column] = frame["method"].map(means), _direction(first)
    title = f"Across datasets ({'; '.join(suite.dataset.describe() for suite in suites)})"
    return Table(title, frame, digits=first.digits, best=best, notes=remarks)


def _method_notes(summary: pd.DataFrame, contenders: Sequence[Contender]) -> list[str]:
    """Which weights ran, and where a method is our reading of its paper."""
    weights = dict(zip(summary["method"], summary["weights"], strict=True))
    notes = []
    for contender in contenders:
        enhancer = contender.enhancer
        renamed = enhancer.name if enhancer and enhancer.name != contender.name else ""
        facts = [renamed, weights[contender.name], enhancer.note if enhancer else "finished outputs, so not timed"]
        if any(facts):
            notes.append(f"{contender.name}: {'; '.join(filter(None, facts))}.")
    return notes
