"""`toolkit bench noise-est`: every estimator on the same noisy images."""

import functools
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from ...data.layouts import Item
from ...datasets import Dataset, load_dataset
from ...estimation import estimate_noise
from ...methods import get_estimator
from ...support.arrays import to_float
from ...support.errors import UserError, unknown_name
from ...support.files import sha256
from ...support.tensors import pick_device, to_tensor
from ..cache import Cache, source_digest
from ..results import Results, open_output, write_results
from ..running import describe_device, run_tasks, timed
from .cases import NOISES, Case, Recipe, real_case, same_exposure, synthetic_cases
from .plots import plot_against_sigma, plot_against_time
from .summary import FLOOR, describe_failures, make_table, summarise

REAL_DATASET = "polyu"
SAMPLE_BRIGHTNESS = 0.25
MAX_SIGMA = 255
COLUMNS = ["dataset", "noise", "image", "trial", "method", "sigma", "estimate", "ms", "device", "error"]


@dataclass(frozen=True)
class Task:
    """One photo under one kind of noise."""

    dataset: str
    item: Item
    noise: str
    recipe: Recipe
    methods: tuple[str, ...]
    version: str  # of the code that makes and measures the noise
    cache: Cache


def run_benchmark(
    datasets: Sequence[str],
    methods: Sequence[str],
    *,
    out: Path,
    noises: Sequence[str] = ("white", "clipped"),
    sigmas: Sequence[float] = (5, 15, 25, 35),
    trials: int = 1,
    count: int | None = None,
    split: str = "test",
    brightness: float | None = None,
    grey: bool = False,
    seed: int = 0,
    device: str = "auto",
    scheduler: str | None = None,
) -> Results:
    """Score the methods on the first `count` photos of each dataset, and write the results into `out`."""
    targets = [get_estimator(name).target for name in methods]
    _check(noises, sigmas, brightness)
    if scheduler is None:
        pick_device(device)
    recipe = Recipe(tuple(sorted(set(map(float, sigmas)))), trials, seed, brightness or 1, grey)
    loaded = [load_dataset(name, split) for name in datasets]
    if len({dataset.name for dataset in loaded}) < len(loaded):
        raise UserError("two datasets have the same name: rename one folder, or run them one at a time")
    suites = _pair_with_noises([replace(dataset, items=dataset.items[:count]) for dataset in loaded], noises, split)
    used = {dataset.name: dataset for dataset, _ in suites}
    version = " ".join(map(source_digest, [*targets, __name__, "lowlight.synth"]))

    with open_output(out, inputs=[folder for dataset in used.values() for folder in dataset.folders]) as cache:
        tasks, titles = [], {}
        for dataset, noise in suites:
            own = replace(recipe, brightness=SAMPLE_BRIGHTNESS) if dataset.synthetic and not brightness else recipe
            tasks += [
                Task(dataset.name, item, noise, own, tuple(methods), version, cache)
                for item in _sources(dataset, noise)
            ]
            titles[dataset.name, noise] = _title(dataset, noise, own)
        done = run_tasks(_run_task, tasks, description="Estimating noise", device=device, scheduler=scheduler)
        scores = pd.DataFrame([row for rows in done for row in rows], columns=COLUMNS)
        scores = scores.astype(dict.fromkeys(["sigma", "estimate", "ms"], float))
        scores.insert(COLUMNS.index("ms"), "abe", (scores["estimate"] - scores["sigma"]).abs())
        summary = summarise(scores)
        devices = ", ".join(scores["device"].dropna().unique())
        figures = {"error-sigma": plot_against_sigma(scores), "error-time": plot_against_time(summary)}
        results = Results(
            "Noise estimation",
            scores,
            summary,
            tables=[
                make_table(titles[suite], rows) for suite, rows in summary.groupby(["dataset", "noise"], sort=False)
            ],
            notes=[f"Levels are on the 0–255 scale. ms is the median per image, on {devices or 'no device'}."],
            figures=figures,
            record={
                "device": devices,
                **asdict(recipe),
                "datasets": {name: {"split": split, "sha256": _digest(dataset)} for name, dataset in used.items()},
            },
            failures=describe_failures(scores),
        )
        write_results(results, out)
    return results


def _check(noises: Sequence[str], sigmas: Sequence[float], brightness: float | None) -> None:
    for noise in noises:
        if noise not in NOISES:
            raise unknown_name("noise", noise, NOISES)
    for sigma in sigmas:
        if not 0 <= sigma <= MAX_SIGMA:
            raise UserError(f"--sigmas are grey levels from 0 to {MAX_SIGMA}, not {sigma:g}")
    if brightness is not None and not 0 < brightness <= 1:
        raise UserError(f"--brightness must be above 0 and at most 1, not {brightness:g}")


def _pair_with_noises(datasets: list[Dataset], noises: Sequence[str], split: str) -> list[tuple[Dataset, str]]:
    """Any photo takes synthetic noise. Real noise needs noisy and clean shots, and falls to polyu if none is named."""
    suites = [(dataset, noise) for dataset in datasets for noise in noises if noise != "real"]
    if "real" in noises:
        real = [dataset for dataset in datasets if _is_noisy_and_clean(dataset)] or [load_dataset(REAL_DATASET, split)]
        suites += [(dataset, "real") for dataset in real]
    return suites


def _is_noisy_and_clean(dataset: Dataset) -> bool:
    if not dataset.paired or dataset.synthetic:
        return False
    votes = []
    for item in dataset.items[:5]:
        try:
            votes.append(same_exposure(*(to_float(photo) for photo in item.read() if photo is not None)))
        except UserError:
            continue  # it is named when its turn comes
    return 2 * sum(votes) > len(votes)


def _sources(dataset: Dataset, noise: str) -> list[Item]:
    """The items, with absolute paths for a cluster's sake. Noise is added to the cleaner side of a noisy set."""
    if noise == "real":
        return [Item(item.name, item.low.absolute(), item.high and item.high.absolute()) for item in dataset.items]
    noisy = dataset.synthetic or _is_noisy_and_clean(dataset)
    return [
        Item(item.name, (item.high if noisy and item.high else item.low).absolute(), None) for item in dataset.items
    ]


def _title(dataset: Dataset, noise: str, recipe: Recipe) -> str:
    count = len(dataset.items)
    photos = f"{count} {'grey ' * recipe.grey}photo{'s' * (count != 1)}"
    darkened = f" at {recipe.brightness:g}× brightness" * (recipe.brightness != 1 and noise != "real")
    split = f" ({dataset.split})" * (dataset.split != "test") + " (synthetic)" * dataset.synthetic
    return f"{dataset.name}{split}, {photos}{darkened}: {NOISES[noise]}"


def _digest(dataset: Dataset) -> str | None:
    try:
        return dataset.digest()
    except OSError:
        return None  # the unreadable file is among the failures


def _run_task(task: Task, device: torch.device) -> list[dict[str, Any]]:
    place = {"dataset": task.dataset, "noise": task.noise, "image": task.item.name}
    try:
        files = [sha256(path) for path in (task.item.low, task.item.high) if path]
        key = [place, files, asdict(task.recipe), task.methods, task.version, describe_device(device)]
        rows = task.cache.get(key)
        if rows is not None:
            return rows
        real = task.noise == "real"
        cases = [real_case(task.item, task.recipe)] if real else synthetic_cases(task.item, task.noise, task.recipe)
        rows = [place | row for case in cases for row in _measure(case, task.methods, device)]
    except (UserError, OSError) as error:
        sigmas = task.recipe.sigmas if task.noise in ("white", "clipped") else [math.nan]
        return [place | {"method": name, "sigma": s, "error": str(error)} for s in sigmas for name in task.methods]
    task.cache.put(key, rows)
    return rows


def _measure(case: Case, methods: Sequence[str], device: torch.device) -> list[dict[str, Any]]:
    batch = to_tensor(case.image, device)
    rows: list[dict[str, Any]] = []
    for name in methods:
        try:
            level, ms = timed(functools.partial(estimate_noise, batch, name), device, warm_up=("noise", name))
            rows.append({"method": name, "estimate": 255 * float(level), "ms": ms, "device": describe_device(device)})
        except UserError as error:
            rows.append({"method": name, "error": str(error)})
    if case.drawn is not None:
        rows.append({"method": FLOOR, "estimate": case.drawn})
    return [{"trial": case.trial, "sigma": case.truth, **row} for row in rows]
