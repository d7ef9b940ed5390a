"""`toolkit bench noise-est`: every estimator on the same noisy images."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import torch

from ...datasets import Dataset, Item, Source, load_dataset
from ...estimation import estimate_noise
from ...methods import ESTIMATORS, Method, label_estimators
from ...methods.loading import load_method, working_device
from ...support.arrays import to_float
from ...support.devices import CPU, describe_device
from ...support.errors import UserError, explain, out_of_memory, unknown_name
from ...support.tensors import to_tensor
from ...training.weights import read_header
from ..patches import Patches, load_benchmark_sets
from ..runner import Benchmark, Row, Task, Worker
from .plots import FLOOR
from .presentation import report
from .sources import NOISES, STORED, Settings, same_exposure

REAL_DATASET = "polyu"
SAMPLE_BRIGHTNESS = 0.25  # the sample photos are well lit, and the benchmark is about dark ones
MAX_SIGMA = 255
VOTERS = 5  # the pairs that decide whether a dataset is of noisy and clean photos, or of dark and bright ones

Estimators = dict[str, Method]  # by their labels


def plan(
    datasets: Iterable[Source],
    methods: Sequence[str] | None = None,
    *,
    noises: Sequence[str] = ("white", "clipped"),
    sigmas: Sequence[float] = (5, 15, 25, 35),
    trials: int = 1,
    count: int | None = None,
    batch: int = 1,
    split: str = "test",
    brightness: float | None = None,
    grey: bool = False,
    seed: int = 0,
    bits: int | None = None,
) -> Benchmark:
    """The methods, or all, on `count` photos of each dataset. Real noise falls to polyu if no named set has any.

    A patch set has its own noise. A photo's noisy copies are sent `batch` at a time.
    """
    estimators = label_estimators(methods or ESTIMATORS)
    for estimator in estimators.values():
        load_method(estimator, CPU)  # to refuse wrong weights now
    for noise in set(noises) - NOISES.keys():
        raise unknown_name("noise", noise, NOISES)
    for sigma in (sigma for sigma in sigmas if not 0 <= sigma <= MAX_SIGMA):
        raise UserError(f"`sigmas` are grey levels from 0 to {MAX_SIGMA}, not {sigma:g}")
    if brightness is not None and not 0 < brightness <= 1:
        raise UserError(f"`brightness` must be above 0 and at most 1, not {brightness:g}")
    settings = Settings(tuple(sorted(set(map(float, sigmas)))), trials, seed, brightness or 1, grey)
    every = load_benchmark_sets(datasets, split, bits, count)
    loaded = [dataset for dataset in every if not isinstance(dataset, Patches)]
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
        tasks += [partial(_task, dataset.name, item, noise, own, estimators, batch) for item in dataset.items]
        titles[dataset.name, noise] = _title(dataset, noise, own)
    notes: list[str] = []
    for patches in (dataset for dataset in every if isinstance(dataset, Patches)):
        able = _able(patches, estimators, notes)
        tasks += [partial(_patch_task, chunk, able) for chunk in patches.chunks(patches.items)]
        titles[patches.name, STORED] = patches.describe()
    return Benchmark("noise-est", [*every, *real], tasks, partial(report, titles, settings, estimators, notes))


def _able(patches: Patches, estimators: Estimators, notes: list[str]) -> Estimators:
    """The estimators that can measure patches of this size. What their reader must know is added to `notes`."""
    side = patches.items[0].size[0]
    able = {label: method for label, method in estimators.items() if method.min_side <= side}
    if lacking := " and ".join(label for label in estimators if label not in able):
        if not able:
            raise UserError(
                f"{lacking} cannot measure the {side}×{side} patches of {patches.name}: choose other `methods`"
            )
        notes.append(f"{lacking} cannot measure the {side}×{side} patches of {patches.name}.")
    for label, path in ((label, method.weights()) for label, method in able.items()):
        if path and (seen := len(patches) - len(patches.unseen(frozenset(read_header(path).get("images", ()))))):
            notes.append(f"{label} was trained on the photos behind {seen:,} of these patches.")
    return able


def _is_noisy_and_clean(dataset: Dataset) -> bool:
    if not dataset.paired or dataset.synthetic:
        return False
    votes = [same_exposure(to_float(pair["low"]), to_float(pair["clean"])) for pair in dataset.first(VOTERS)]
    return 2 * sum(votes) > len(votes)


def _title(dataset: Dataset, noise: str, settings: Settings) -> str:
    photos = f"{len(dataset)} {'grey ' * settings.grey}photo{'s' * (len(dataset) != 1)}"
    darkened = f" at {settings.brightness:g}× brightness" * (settings.brightness != 1 and noise != "real")
    split = f" ({dataset.split})" * (dataset.split != "test") + " (synthetic)" * dataset.synthetic
    return f"{dataset.name}{split}, {photos}{darkened}: {NOISES[noise].title}"


def _task(
    dataset: str, item: Item, noise: str, settings: Settings, methods: Estimators, batch: int, worker: Worker
) -> list[Row]:
    def compute() -> list[Row]:
        rows, images = [], iter(NOISES[noise].images(item, settings))
        while group := list(islice(images, batch)):
            found = {label: _estimate(label, one, [x.image for x in group], worker) for label, one in methods.items()}
            for index, noisy in enumerate(group):
                own = [results[index] for results in found.values()]
                own += [] if noisy.drawn is None else [{"method": FLOOR, "estimate": noisy.drawn}]
                rows += [{"trial": noisy.trial, "sigma": noisy.truth} | row for row in own]
        return rows

    try:
        rows = worker.remember([item, NOISES[noise], settings, methods, batch, describe_device(worker.device)], compute)
    except Exception as error:
        if not (isinstance(error, UserError) or out_of_memory(error)):
            raise
        sigmas = settings.sigmas if NOISES[noise].at_levels else [math.nan]
        rows = [{"method": label, "sigma": sigma, "error": explain(error)} for sigma in sigmas for label in methods]
    return [{"dataset": dataset, "noise": noise, "image": item.name} | row for row in rows]


def _patch_task(patches: Patches, methods: Estimators, worker: Worker) -> list[Row]:
    def compute() -> list[Row]:
        stored = patches.read()
        truths = [row | {"sigma": 255 * float(x)} for row, x in zip(patches.rows(), stored["sigma"], strict=True)]
        found = (_estimate(label, method, list(stored["low"]), worker) for label, method in methods.items())
        return [truth | row for results in found for truth, row in zip(truths, results, strict=True)]

    rows = worker.remember([patches, methods, describe_device(worker.device)], compute)
    # Some patches are all but black. To refuse one is counted in the table, and is no failure of the run.
    named = ({"refused" if key == "error" else key: value for key, value in row.items()} for row in rows)
    return [{"dataset": patches.name, "noise": STORED, "trial": 0} | row for row in named]


def _estimate(label: str, method: Method, images: Sequence[np.ndarray], worker: Worker) -> list[Row]:
    """A row for each image. They go as one batch, or one by one if the method refuses any."""
    tensors = [to_tensor(image, working_device(method, worker.device)) for image in images]
    try:
        levels, timing = worker.timed(
            label, method, lambda some: estimate_noise(torch.cat([*some]) if some[1:] else some[0], method), tensors
        )
    except UserError as error:
        if len(images) == 1:
            return [{"method": label, "error": str(error)}]
        return [row for image in images for row in _estimate(label, method, [image], worker)]
    return [{"method": label, "estimate": 255 * level} | timing for level in levels.tolist()]
