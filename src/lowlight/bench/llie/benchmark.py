"""`toolkit bench llie` as a function."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from ...data.folders import list_images
from ...datasets import Dataset, Item, Source
from ...methods import Method, MethodLike, label_methods
from ...metrics import METRICS, Metric, get_metric
from ...support.devices import pick_device
from ...support.errors import UserError, explain
from ...synth.patchset import PatchSet
from ..patches import Patches, load_benchmark_sets
from ..results import Results
from ..runner import Benchmark, Task, open_output, run
from .cost import count_cost
from .measure import Weights, fail, measure, measure_patches, read_weights
from .outputs import find_outputs
from .paper import PAPER_FILES
from .presentation import report
from .viewer import check_single_file

LONGEST_FOLDER_NAME = 60


def benchmark(
    datasets: Source | PatchSet | Iterable[Source | PatchSet],
    methods: MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike | Path],
    metrics: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    split: str = "test",
    count: int | None = None,
    batch: int = 1,
    bits: int | None = None,
    train: str | None = None,
    published: bool = False,
    single_file: bool = False,
    seed: int = 0,
    device: str | torch.device = "auto",
    scheduler: str | None = None,
    force: bool = False,
) -> Results:
    """Enhance every image with every method and score the 8-bit results, as `toolkit bench llie` does.

    No method sees a reference, or is scored on an image that it was trained on. A method that fails is named in the
    result's `failures`, and the others go on. A second call with the same `out` reuses the work that still holds.

    Args:
        datasets: Names from `toolkit data list`, folders, `Dataset`s or patch sets: one, or a list.
        methods: A list of names and specs, as on the command line; or a dict from a label to a spec, a folder of
            outputs, a function of an H×W×3 float32 array on 0..1, or a torch module of N×3×H×W tensors on 0..1.
        metrics: Names for `lowlight.metrics.get_metric`. By default all the built-in ones that apply. The first is
            plotted.
        out: The folder for the images, tables and report. Without it, nothing is written.
        split: "test" or "validation".
        count: Use only this many images of each dataset: the first, or of a patch set an even spread. By default all
            the photos, and 2,000 patches.
        batch: Send up to this many images of one size together, and report images per second beside the latency.
        bits: The depth of samples that lie unscaled in the datasets' 16-bit files: see `read_image`.
        train: A preset of `train`, with which our trainable methods are trained first.
        published: Add the papers' whole tables, with the methods and datasets that were not run.
        single_file: Put the pictures inside `report.html`, so that it can be sent alone.
        seed: The seed of that training.
        device: "auto", "cpu", "cuda", "cuda:N" or "mps".
        scheduler: The address or file of a Dask scheduler.
        force: Replace files in `out` that this benchmark did not write.

    Returns:
        The results, whose `summary` and `scores` are DataFrames.

    Raises:
        UserError: A dataset, method or metric is unknown, a pair has two sizes, or a file in `out` is in the way.

    Examples:
        >>> import lowlight
        >>> results = lowlight.benchmark("sample", {"root": lambda image: image**0.5, "dark": "input"}, "psnr")
        >>> results.summary.sort_values("psnr")["method"].tolist()
        ['dark', 'root']
    """
    if batch < 1:
        raise UserError(f"`batch` is {batch}: it must be at least 1")
    labelled, loaded = label_methods(methods), load_benchmark_sets(datasets, split, bits, count)
    chosen = _choose_metrics(metrics, loaded, "cpu" if scheduler else str(pick_device(device)))
    if single_file:
        check_single_file(loaded, len(labelled))
    images = None if out is None else Path(out).resolve() / "enhanced"
    finished = [path for method in labelled.values() if method.outputs for path in list_images(method.outputs)]
    folders = {method.outputs for method in labelled.values() if method.outputs}
    for folder in folders | {path.parent for dataset in loaded for path in dataset.files}:
        if images and folder.resolve().is_relative_to(images):
            raise UserError(f"{folder} is an input, but lies where enhanced images are saved: choose another `out`")
    plan = Benchmark("llie", loaded, [], report, inputs=finished)  # type: ignore[arg-type]
    with TemporaryDirectory() as scratch:
        errors: dict[str, Weights] = {}
        if train:
            with open_output(plan, out, force):
                labelled, errors = _train(labelled, Path(out or scratch) / "weights", train, seed, device, force)
        weights = {label: errors.get(label) or read_weights(method) for label, method in labelled.items()}
        tasks, targets = _plan(loaded, labelled, weights, chosen, images, batch)
        tasks += [partial(count_cost, label, method) for label, method in labelled.items() if not method.outputs]
        if images:  # so that an edited one is refused before the run
            targets += [images.parent / name for name in PAPER_FILES]
        saved = out is not None
        finish = partial(report, loaded, labelled, weights, chosen, published, seed, saved, single_file=single_file)
        plan = replace(plan, tasks=tasks, report=finish, images=targets)
        return run(plan, out, force=force, device=device, scheduler=scheduler)


run_benchmark = benchmark  # as the manual of 0.1.0 calls it


def _choose_metrics(asked: str | Sequence[str] | None, datasets: list[Dataset], device: str) -> dict[str, list[Metric]]:
    """The metrics that apply to each dataset. `psnr_gtmean` never comes without plain `psnr`."""
    names = list(dict.fromkeys([asked] if isinstance(asked, str) else asked or METRICS))
    if "psnr_gtmean" in names and "psnr" not in names:
        names.insert(names.index("psnr_gtmean"), "psnr")
    metrics = [get_metric(name, device=device) for name in names]
    blind = [metric for metric in metrics if metric.needs != "reference"]
    for dataset in (dataset for dataset in datasets if not dataset.paired):
        if asked and blind != metrics and not (blind and any(other.paired for other in datasets)):
            lacking = " or ".join(metric.name for metric in metrics if metric not in blind)
            raise UserError(
                f"{dataset.name} has no references, so no {lacking} can be computed: choose other `metrics`, or give "
                "pairs, in low and high folders or listed in a pairs.csv"
            )
    return {dataset.name: metrics if dataset.paired else blind for dataset in datasets}


def _train(
    methods: dict[str, Method], folder: Path, preset: str, seed: int, device: Any, force: bool
) -> tuple[dict[str, Method], dict[str, Weights]]:
    """Labels of one method share one training. Weights that the user named, and authors' own, are left as they are."""
    from ...models import recipes

    waiting = {label: one for label, one in methods.items() if one.recipe and not (one.own_weights or one.checkpoint)}
    if not waiting:
        raise UserError("`train` has nothing to train: list a trainable method, such as dawn, or leave it out")
    methods, errors = dict(methods), dict[str, Weights]()
    for name in dict.fromkeys(method.name for method in waiting.values()):
        labels = [label for label, method in waiting.items() if method.name == name]
        try:
            out = folder / f"{name.replace(':', '-')}-{preset}-seed{seed}"
            path = recipes.train(name, preset=preset, out=out, device=device, seed=seed, force=force)
            methods |= {label: methods[label].with_weights(path) for label in labels}
        except (UserError, RuntimeError) as fault:
            errors |= dict.fromkeys(labels, Weights(error=f"its training failed: {explain(fault)}"))
    return methods, errors


def _plan(
    datasets: list[Dataset],
    methods: dict[str, Method],
    weights: dict[str, Weights],
    metrics: dict[str, list[Metric]],
    images: Path | None,
    batch: int,
) -> tuple[list[Task], list[Path]]:
    """Tasks for every dataset, method and image that the method has not been trained on, and the images to write."""
    tasks: list[Task] = []
    targets = []
    for dataset, dataset_folder in zip(datasets, _folder_names(one.name for one in datasets), strict=True):
        names = [metric.name for metric in metrics[dataset.name]]
        for (label, method), method_folder in zip(methods.items(), _folder_names(methods), strict=True):
            if isinstance(dataset, Patches):
                tasks += _plan_patches(dataset, label, method, weights[label], names)
                continue
            # `sample` has too few scenes to hold any out, and ranks nothing.
            items, error = dataset.unseen(() if dataset.synthetic else weights[label].seen), weights[label].error
            if not items:
                items, error = list(dataset.items), "it was trained on all of these images, so none can test it"
            folder = images and images / dataset_folder / method_folder
            outputs = {item.name: folder and folder / f"{item.name}.png" for item in items}
            try:
                outputs = find_outputs(method.outputs, dataset, datasets) if method.outputs else outputs
            except UserError as fault:
                error = str(fault)
            for group in _batches(items, batch):
                rows = [{"dataset": dataset.name, "method": label, "image": item.name} for item in group]
                paths = [outputs[item.name] for item in group]
                tasks.append(
                    partial(fail, rows, error) if error else partial(measure, rows, method, group, paths, names)
                )
                targets += [path for path in paths if path and not (error or method.outputs)]
    return tasks, targets


def _plan_patches(dataset: Patches, label: str, method: Method, weights: Weights, metrics: list[str]) -> Iterator[Task]:
    error = "a patch set has no files to match finished outputs to" if method.outputs else weights.error
    for chunk in dataset.chunks(dataset.scored(weights.seen)):
        rows = [{"dataset": dataset.name, "method": label} | row for row in chunk.rows()]
        yield partial(fail, rows, error) if error else partial(measure_patches, rows, method, chunk, metrics)


def _batches(items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    """Groups of at most `size` items whose images are of one size."""
    alike = defaultdict(list)
    for item in items:
        alike[item.size if size > 1 else ()].append(item)
    return (group[start : start + size] for group in alike.values() for start in range(0, len(group), size))


def _folder_names(names: Iterable[str]) -> list[str]:
    """A distinct folder name for each, which any file system takes and which cannot lead elsewhere."""
    folders: list[str] = []
    for name in names:
        folder = re.sub(r"[^\w+-]", "_", name)[:LONGEST_FOLDER_NAME] or "_"
        while folder.casefold() in map(str.casefold, folders):
            folder += "_"
        folders.append(folder)
    return folders
