"""`toolkit bench noise-est`: every estimator on the same noisy images."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial

import pandas as pd

from ...datasets import Dataset, Item, Source, load_dataset, load_datasets
from ...estimation import estimate_noise
from ...methods import Method, get_estimator
from ...support.arrays import to_float
from ...support.errors import UserError, explain, out_of_memory, unknown_name
from ...support.tensors import to_tensor
from ..devices import describe_device
from ..results import Results
from ..runner import Benchmark, Row, Task, Worker
from ..summary import summarise
from ..tables import Cell, Table
from .plots import FLOOR, by_method, plot_against_sigma, plot_against_time
from .sources import NOISES, Settings, same_exposure

REAL_DATASET = "polyu"
SAMPLE_BRIGHTNESS = 0.25
MAX_SIGMA = 255
COLUMNS = ["dataset", "noise", "image", "trial", "method", "sigma", "estimate", "abe", "ms", "device", "error"]
SUMMARY_COLUMNS = ["dataset", "noise", "method", "sigma", "abe", "ms", "bias", "median_percent", "n", "failed"]


def plan(
    datasets: Iterable[Source],
    methods: Sequence[str],
    *,
    noises: Sequence[str] = ("white", "clipped"),
    sigmas: Sequence[float] = (5, 15, 25, 35),
    trials: int = 1,
    count: int | None = None,
    split: str = "test",
    brightness: float | None = None,
    grey: bool = False,
    seed: int = 0,
    bits: int | None = None,
) -> Benchmark:
    """The methods on the first `count` photos of each dataset. Real noise falls to polyu if no named set has any."""
    estimators = [get_estimator(name) for name in methods]
    for noise in set(noises) - NOISES.keys():
        raise unknown_name("noise", noise, NOISES)
    for sigma in (sigma for sigma in sigmas if not 0 <= sigma <= MAX_SIGMA):
        raise UserError(f"`sigmas` are grey levels from 0 to {MAX_SIGMA}, not {sigma:g}")
    if brightness is not None and not 0 < brightness <= 1:
        raise UserError(f"`brightness` must be above 0 and at most 1, not {brightness:g}")
    settings = Settings(tuple(sorted(set(map(float, sigmas)))), trials, seed, brightness or 1, grey)
    loaded = [dataset.first(count).checked() for dataset in load_datasets(datasets, split, bits)]
    real = [dataset for dataset in loaded if _is_noisy_and_clean(dataset)]
    # Noise is added to the cleaner side of a noisy set.
    plain = [dataset.only("clean" if dataset.synthetic or dataset in real else "dark") for dataset in loaded]
    suites = [(dataset, noise) for dataset in plain for noise in noises if noise != "real"]
    if "real" in noises:
        real = real or [load_dataset(REAL_DATASET, split).first(count).checked()]
        suites += [(dataset, "real") for dataset in real]
    tasks: list[Task] = []
    titles = {}
    for dataset, noise in suites:
        own = replace(settings, brightness=SAMPLE_BRIGHTNESS) if dataset.synthetic and not brightness else settings
        tasks += [partial(_task, dataset.name, item, noise, own, estimators) for item in dataset.items]
        titles[dataset.name, noise] = _title(dataset, noise, own)
    return Benchmark("noise-est", [*loaded, *real], tasks, partial(_report, titles, settings))


def _is_noisy_and_clean(dataset: Dataset) -> bool:
    if not dataset.paired or dataset.synthetic:
        return False
    votes = [same_exposure(to_float(pair["low"]), to_float(pair["clean"])) for pair in dataset.first(5)]
    return 2 * sum(votes) > len(votes)


def _title(dataset: Dataset, noise: str, settings: Settings) -> str:
    photos = f"{len(dataset)} {'grey ' * settings.grey}photo{'s' * (len(dataset) != 1)}"
    darkened = f" at {settings.brightness:g}× brightness" * (settings.brightness != 1 and noise != "real")
    split = f" ({dataset.split})" * (dataset.split != "test") + " (synthetic)" * dataset.synthetic
    return f"{dataset.name}{split}, {photos}{darkened}: {NOISES[noise].title}"


def _task(dataset: str, item: Item, noise: str, settings: Settings, methods: list[Method], worker: Worker) -> list[Row]:
    inputs = [item, NOISES[noise], settings, methods, describe_device(worker.device)]
    try:
        rows = worker.remember(inputs, lambda: list(_measure(item, noise, settings, methods, worker)))
    except Exception as error:
        if not (isinstance(error, UserError) or out_of_memory(error)):
            raise
        sigmas = settings.sigmas if NOISES[noise].at_levels else [math.nan]
        rows = [
            {"method": method.name, "sigma": sigma, "error": explain(error)} for sigma in sigmas for method in methods
        ]
    return [{"dataset": dataset, "noise": noise, "image": item.name} | row for row in rows]


def _measure(item: Item, noise: str, settings: Settings, methods: list[Method], worker: Worker) -> Iterator[Row]:
    for noisy in NOISES[noise].images(item, settings):
        batch, truth = to_tensor(noisy.image, worker.device), {"trial": noisy.trial, "sigma": noisy.truth}
        for name in (method.name for method in methods):
            try:
                level, timing = worker.timed(name, partial(estimate_noise, batch, name))
                yield truth | {"method": name, "estimate": 255 * float(level)} | timing
            except UserError as error:
                yield truth | {"method": name, "error": str(error)}
        if noisy.drawn is not None:
            yield truth | {"method": FLOOR, "estimate": noisy.drawn}


def _report(titles: dict[tuple[str, str], str], settings: Settings, scores: pd.DataFrame) -> Results:
    """The summary has a row for each level. Noise whose level is measured has one, at its mean level."""
    scores = scores.reindex(columns=COLUMNS)
    bias, sigma = scores["estimate"] - scores["sigma"], scores["sigma"]
    scores["abe"] = bias.abs()
    at_levels = scores["noise"].map({name: noise.at_levels for name, noise in NOISES.items()})
    rows = scores.assign(level=sigma.where(at_levels, 0), bias=bias, median_percent=100 * bias.abs() / sigma[sigma > 0])
    summary = summarise(
        rows, {"abe": False}, within=["dataset", "noise", "level"], means=["sigma", "bias"],
        medians=["ms", "median_percent"], strict=False,
    ).reindex(columns=SUMMARY_COLUMNS)  # fmt: skip
    devices = ", ".join(scores["device"].dropna().unique())
    return Results(
        "Noise estimation",
        scores,
        summary,
        [_table(titles[suite], own) for suite, own in summary.groupby(["dataset", "noise"], sort=False)],
        notes=[f"Levels are on the 0–255 scale. ms is the median per image, on {devices or 'no device'}."],
        figures={"error-sigma": plot_against_sigma(scores), "error-time": plot_against_time(summary)},
        record=asdict(settings),
    )


def _table(title: str, rows: pd.DataFrame) -> Table:
    """NAI2's Table 1, for one dataset and noise. The least error is bold, of the methods that did every image."""
    noise, overall = NOISES[rows["noise"].iloc[0]], by_method(rows)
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
    if overall["failed"].any():
        frame["failed"] = overall["failed"]
        notes.append("A method's errors leave out the images that it failed on.")
    return Table(title, frame.rename_axis(index="method").reset_index(), notes=notes)
