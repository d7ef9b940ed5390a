"""The benchmark's summary and tables, and what their reader must be told."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...datasets import Dataset
from ...methods import Method
from ...metrics import Metric
from ..devices import describe_timings
from ..published import CAUTION, all_published, published_columns
from ..results import Results
from ..statistics import LEGEND, mean_cell
from ..summary import summarise
from ..tables import MISSING, Cell, Table
from . import cost
from .measure import Metrics, Weights
from .overlap import MARKS, explain_marks, saw_scenes
from .paper import paper_files
from .plot import heading, plot_quality_against_time
from .viewer import write_viewer

FIRST_COLUMNS = ["dataset", "method", "n", "psnr", "ssim", "ssim_luma", "psnr_gtmean", "ms"]
TIMES = ["ms", "per_second"]
TEXT_COLUMNS = ["device", "output", "error", "undefined"]
REFERENCE_NOTE = "† psnr_gtmean uses the reference to correct the brightness: never quote it as PSNR."
PLOT_CAPTION = (
    "Each dataset's first metric against time. A bar is the 95 % interval of the mean, and a dashed line is a method "
    "that was not timed."
)


def report(
    datasets: Sequence[Dataset],
    methods: Mapping[str, Method],
    weights: Mapping[str, Weights],
    metrics: Metrics,
    every_published: bool,
    seed: int,
    saved: bool,
    scores: pd.DataFrame,
    *,
    single_file: bool = False,
) -> Results:
    """For each dataset the scores with and without a reference; then all datasets side by side; then the papers'."""
    known = {metric.name: metric for some in metrics.values() for metric in some}
    measurements = scores["image"].notna()  # the other rows are from `count_cost`
    costs = scores[~measurements].reindex(columns=["method", *cost.COLUMNS]).set_index("method").astype(float)
    scene = ["scene"] if "scene" in scores else []
    columns = ["dataset", "method", "image", *scene, *known, *TIMES, *TEXT_COLUMNS]
    scores = scores[measurements].reindex(columns=columns)
    scores[TEXT_COLUMNS] = scores[TEXT_COLUMNS].astype(object).fillna("")
    remarks, parts, tables = _method_notes(methods, weights), [], []
    measured: dict[str, set[str]] = {table.dataset: set() for table in all_published()}
    for dataset in datasets:
        here, title = scores[scores["dataset"] == dataset.name], dataset.describe()
        # A user's folder that happens to be called `lol` has no published figures.
        key = dataset.entry.name if dataset.entry and dataset.split == "test" else ""
        facts = costs.reindex(list(methods))
        facts["saw_scenes"] = [saw_scenes(method, weights[label], dataset) for label, method in methods.items()]
        rows = _summarise(here, metrics[dataset.name], facts)
        rows["trained_on"] = len(dataset) - rows["method"].map(here["method"].value_counts())
        rows["weights"] = [weights[label].words for label in rows["method"]]
        quoted = pd.DataFrame([published_columns(key, methods[label].published_as) for label in rows["method"]])
        rows = rows.assign(synthetic=dataset.synthetic, partial=bool(dataset.whole)).join(quoted)
        parts.append(rows)
        cautions = _dataset_notes(dataset, known.keys() - {metric.name for metric in metrics[dataset.name]})
        for label, count in rows.loc[rows["trained_on"] > 0, ["method", "trained_on"]].to_numpy():
            cautions += [f"{label} was trained on {count} of the images of {dataset.name}, and is scored on the rest."]
        own = _dataset_tables(title, rows[rows["trained_on"] == 0], metrics[dataset.name])
        if rows["trained_on"].any():
            own += _unseen_tables(dataset, here, rows, metrics[dataset.name], facts)
        tables += [replace(table, notes=[*table.notes, *cautions, *remarks]) for table in own]
        measured[key] = {methods[label].published_as for label in rows.loc[rows["status"] == "ok", "method"]}
    summary = pd.concat(parts, ignore_index=True)
    summary = summary.reindex(columns=list(dict.fromkeys([*FIRST_COLUMNS, *summary.columns, *known])))
    comparable = summary.copy()
    summary["params"] = summary["params"].astype("Int64")
    comparable.loc[summary["trained_on"] > 0, summary.columns.intersection(list(known))] = np.nan
    if len(datasets) > 1:
        tables.append(_across_datasets(comparable, datasets, metrics, remarks))
    if every_published:
        tables += [table for key, run in measured.items() if key and (table := _published_table(key, run))]
    photos = [dataset for dataset in datasets if dataset.files]  # a patch set's results are not kept
    sources = {label: str(method.outputs or method.target) for label, method in methods.items()}
    record = {
        label: {"source": sources[label], "weights": one.words, "weights_sha256": one.sha256, "error": one.error}
        for label, one in weights.items()
    }
    return Results(
        "Low-light enhancement",
        scores,
        summary,
        tables,
        figures={"quality-time": plot_quality_against_time(comparable, datasets, metrics)},
        captions={"quality-time": PLOT_CAPTION},
        files=paper_files(comparable, datasets, methods, metrics),
        record={"methods": record, "metrics": {name: metric.note for name, metric in known.items()}, "seed": seed},
        viewer=partial(write_viewer, scores, photos, methods, metrics, single_file) if saved and photos else None,
    )


def _summarise(scores: pd.DataFrame, metrics: Sequence[Metric], facts: pd.DataFrame) -> pd.DataFrame:
    """`facts` has more columns for each method."""
    rows = summarise(scores, {metric.name: metric.higher_is_better for metric in metrics}, medians=TIMES)
    devices = scores.groupby("method")["device"].agg(lambda names: " and ".join(sorted(set(names) - {""})))
    return rows.join(facts.assign(device=devices), on="method")


def _dataset_tables(title: str, rows: pd.DataFrame, metrics: Sequence[Metric]) -> list[Table]:
    paired = [metric for metric in metrics if metric.needs == "reference"]
    blind = [metric for metric in metrics if metric.needs != "reference"]
    tables = [_main_table(title, rows, paired or blind)]
    if paired and blind:
        frame, best = _scores(rows, blind)
        tables.append(Table(f"{title}; without the reference", frame, best=best, notes=_legends(rows, blind)))
    return tables if len(rows) else []


def _unseen_tables(
    dataset: Dataset, scores: pd.DataFrame, rows: pd.DataFrame, metrics: Sequence[Metric], facts: pd.DataFrame
) -> list[Table]:
    """Means over different images do not compare, so a method that was trained on some meets the others on the rest."""
    common = scores[scores.groupby("image")["method"].transform("size") == len(rows)]
    trained = rows["method"][rows["trained_on"] > 0]
    groups = [common] if len(common) else [scores[scores["method"] == label] for label in trained]
    titles = (
        f"{dataset.name}: the {group['image'].nunique()} of {len(dataset)} that were not trained on" for group in groups
    )
    return [
        table
        for title, group in zip(titles, groups, strict=True)
        for table in _dataset_tables(title, _summarise(group, metrics, facts), metrics)
    ]


def _dataset_notes(dataset: Dataset, lacking: Collection[str]) -> list[str]:
    if dataset.synthetic:
        caution = "use it to try commands, not to rank methods, which may have been trained on it"
        return [f"{dataset.name} is synthetic and small: {caution}."]
    notes = [f"{dataset.name}: {dataset.entry.note}."] if dataset.entry and dataset.entry.note else []
    if not dataset.paired:
        missing = " or ".join(sorted(lacking) or ["psnr", "ssim"])
        notes.append(f"{dataset.name} has no references, so it has no {missing}.")
    return notes


def _cell(row: pd.Series, metric: Metric, *, with_interval: bool = True) -> Cell:
    name = metric.name
    if pd.isna(row.get(name)):
        return Cell("failed" if row["status"] == "failed" else MISSING)
    low, high = (row[f"{name}_low"], row[f"{name}_high"]) if with_interval else (np.nan, np.nan)
    cell = mean_cell(row[name], low, high, metric.digits, clear=bool(row[f"{name}_clear"]))
    return replace(cell, text=cell.text + MARKS.get(row["saw_scenes"], ""))


def _legends(rows: pd.DataFrame, metrics: Sequence[Metric]) -> list[str]:
    """What the headings and the signs of `_scores` mean."""
    caution = [REFERENCE_NOTE] if any(metric.name == "psnr_gtmean" for metric in metrics) else []
    return [*(metric.legend for metric in metrics), *caution, LEGEND, *explain_marks(rows["saw_scenes"])]


def _cost_notes(rows: pd.DataFrame) -> list[str]:
    """What the columns of time and cost mean, and which method ran where."""
    notes = {"params": "params: the number of a network's parameters.", "gflops": cost.GFLOPS_NOTE}
    return [*describe_timings(rows), *(note for name, note in notes.items() if rows[name].notna().any())]


def _direction(metric: Metric) -> str:
    return "max" if metric.higher_is_better else "min"


def _scores(rows: pd.DataFrame, metrics: Sequence[Metric]) -> tuple[pd.DataFrame, dict[str, str]]:
    columns = {heading(metric): [_cell(row, metric) for _, row in rows.iterrows()] for metric in metrics}
    best = {heading(metric): _direction(metric) for metric in metrics if len(rows) > 1}
    return rows[["method"]].assign(**columns), best


def _main_table(title: str, rows: pd.DataFrame, metrics: Sequence[Metric]) -> Table:
    frame, best = _scores(rows, metrics)
    frame["ms"] = rows["ms"]
    notes = [*_legends(rows, metrics), *_cost_notes(rows)]
    known = rows.dropna(axis="columns", how="all")
    for name, column in {"per_second": "per second", "params": "params", "gflops": "GFLOPs"}.items():
        if name in known:
            frame[column] = rows[name]
    if quoted := [metric for metric in metrics if f"published_{metric.name}" in known]:
        frame[f"published ({' / '.join(metric.name for metric in quoted)})"] = [
            _published_cell(row, quoted) for _, row in rows.iterrows()
        ]
        notes.append(CAUTION)
    return Table(title, frame, digits={"ms": 1, "per second": 1, "params": 0, "GFLOPs": 3}, best=best, notes=notes)


def _published_cell(row: pd.Series, metrics: Sequence[Metric]) -> Cell:
    figures = [row[f"published_{metric.name}"] for metric in metrics]
    if np.isnan(figures).all():
        return Cell(MISSING)
    texts = (MISSING if np.isnan(x) else f"{x:.{metric.digits}f}" for x, metric in zip(figures, metrics, strict=True))
    origin = f"{row['published_source'].partition(',')[0]}: {row['published_split']}"
    return Cell(" / ".join(texts), None if np.isnan(figures[0]) else figures[0], origin)


def _across_datasets(summary: pd.DataFrame, datasets: Sequence[Dataset], metrics: Metrics, remarks: list[str]) -> Table:
    """Each dataset's first metric, and its mean over the datasets that share the first one's."""
    frame, best = pd.DataFrame({"method": summary["method"].unique()}), {}
    for name, (metric, *_) in metrics.items():
        column, rows = f"{name} ({heading(metric)})", summary[summary["dataset"] == name]
        frame[column] = [_cell(row, metric, with_interval=False) for _, row in rows.iterrows()]
        best[column] = _direction(metric)
    first = metrics[max(datasets, key=lambda dataset: dataset.paired).name][0]
    alike = [name for name, some in metrics.items() if some[0].name == first.name]
    if len(alike) > 1 and first.name in summary:
        means = summary.pivot(index="method", columns="dataset", values=first.name)[alike].mean(axis=1, skipna=False)
        column = f"mean of {len(alike)} ({heading(first)})"
        frame[column], best[column] = frame["method"].map(means), _direction(first)
    title = f"Across datasets ({'; '.join(dataset.describe() for dataset in datasets)})"
    return Table(title, frame, digits=first.digits, best=best, notes=[*explain_marks(summary["saw_scenes"]), *remarks])


def _published_table(dataset: str, measured: Collection[str]) -> Table | None:
    """All that the papers print for a dataset. `measured` names the methods that also ran here."""
    tables = [table for table in all_published() if table.dataset == dataset]
    rows = [
        {
            "method": method,
            "here": "run" if method in measured else "not run",
            "source": table.source,
            "split": table.split,
        }
        | {metric: Cell(figure, float(figure)) for metric, figure in table.of(method).items()}
        for table in tables
        for method in table.figures
    ]
    metrics = dict.fromkeys(name for table in tables for name in table.metrics)
    frame = pd.DataFrame(rows, columns=["method", "here", *metrics, "source", "split"])
    return Table(f"{dataset}: published figures, not measured here", frame, notes=[CAUTION]) if rows else None


def _method_notes(methods: Mapping[str, Method], weights: Mapping[str, Weights]) -> list[str]:
    """Which weights ran, and where a method is our reading of its paper."""
    facts = {
        label: ["" if one.name == label else one.name, weights[label].words, one.note] for label, one in methods.items()
    }
    return [f"{label}: {'; '.join(filter(None, some))}." for label, some in facts.items() if any(some)]
