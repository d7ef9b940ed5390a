"""`toolkit bench llie` as a function."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from ...data.folders import list_images
from ...datasets import Dataset, Source, load_datasets
from ...datasets.pairing import match_names
from ...methods import Method, MethodLike, label_methods
from ...metrics import METRICS, Metric, get_metric
from ...support.errors import UserError, explain
from ...support.tensors import pick_device
from ..results import Results
from ..runner import Benchmark, Task, open_output, run
from .measure import Weights, fail, measure, read_weights
from .presentation import report


def run_benchmark(
    datasets: Source | Iterable[Source],
    methods: MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike | Path],
    metrics: str | Sequence[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    split: str = "test",
    bits: int | None = None,
    train: str | None = None,
    published: bool = False,
    seed: int = 0,
    device: str | torch.device = "auto",
    scheduler: str | None = None,
    force: bool = False,
) -> Results:
    """Enhance and score every image with every method. No method is scored on an image that it was trained on.

    Args:
        datasets: Names from `toolkit data list`, folders or Datasets.
        methods: A list of names and specs, as on the command line, or a dict from a label to a spec, a folder of
            outputs, a function of an H×W×3 float32 array on 0..1, or a torch module of N×3×H×W tensors.
        metrics: By default all the built-in ones that apply. The first is plotted.
        out: The folder for the images, tables and report. Without it, nothing is written.
        split: "test" or "validation".
        bits: The depth of samples that lie unscaled in the datasets' 16-bit files: see `read_image`.
        train: A preset with which our trainable methods are trained first, from `seed`.
        published: Add the papers' tables for the datasets that were not run.
        device: "auto", "cpu", "cuda" or "cuda:N".
        scheduler: The address or file of a Dask scheduler.
        force: Replace files in `out` that this benchmark did not write.

    Returns:
        `.summary` and `.scores` are DataFrames. A method that fails is named in `.failures`, and the rest go on.

    >>> results = run_benchmark("sample", {"root": lambda image: image**0.5, "dark": "input"}, "psnr")
    >>> results.summary.sort_values("psnr")["method"].tolist()
    ['dark', 'root']
    """
    labelled, loaded = label_methods(methods), load_datasets(datasets, split, bits)
    chosen = _choose_metrics(metrics, loaded, "cpu" if scheduler else str(pick_device(device)))
    loaded = [dataset.checked() for dataset in loaded]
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
        tasks, targets = _plan(loaded, labelled, weights, chosen, images)
        finish = partial(report, loaded, labelled, weights, chosen, published, seed, out is not None)
        plan = replace(plan, tasks=tasks, report=finish, images=targets)
        return run(plan, out, force=force, device=device, scheduler=scheduler)


benchmark = run_benchmark  # its name at the top of the package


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
    """Variants of one method share one training. Weights that the user named are left as they are."""
    from ...models import recipes

    waiting = {label: method for label, method in methods.items() if method.recipe and not method.own_weights}
    if not waiting:
        raise UserError("`train` has nothing to train: list a trainable method, such as dawn, or leave it out")
    methods, errors = dict(methods), dict[str, Weights]()
    for family in dict.fromkeys(method.family for method in waiting.values()):
        labels = [label for label, method in waiting.items() if method.family == family]
        try:
            out = folder / f"{family}-{preset}-seed{seed}"
            path = recipes.train(family, preset=preset, out=out, device=device, seed=seed, force=force)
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
) -> tuple[list[Task], list[Path]]:
    """A task for every dataset, method and image that the method has not been trained on, and the images to write."""
    tasks: list[Task] = []
    targets = []
    for dataset, dataset_folder in zip(datasets, _folder_names(one.name for one in datasets), strict=True):
        names = [metric.name for metric in metrics[dataset.name]]
        for (label, method), method_folder in zip(methods.items(), _folder_names(methods), strict=True):
            # `sample` has too few scenes to hold any out, and ranks nothing.
            items, error = dataset.unseen(() if dataset.synthetic else weights[label].seen), weights[label].error
            if not items:
                items, error = list(dataset.items), "it was trained on all of these images, so none can test it"
            folder = images and images / dataset_folder / method_folder
            outputs = {item.name: folder and folder / f"{item.name}.png" for item in items}
            try:
                outputs = _find_outputs(method.outputs, dataset, datasets) if method.outputs else outputs
            except UserError as fault:
                error = str(fault)
            for item in items:
                row, path = {"dataset": dataset.name, "method": label, "image": item.name}, outputs[item.name]
                tasks.append(partial(fail, row, error) if error else partial(measure, row, method, item, path, names))
                targets += [path] if path and not (error or method.outputs) else []
    return tasks, targets


def _find_outputs(folder: Path, dataset: Dataset, others: Iterable[Dataset]) -> dict[str, Path | None]:
    """A user's finished output for each item, from `folder/<dataset>` or else from `folder` itself."""
    wanted = {Path(f"{item.name}.png"): item for item in dataset.items}
    if (folder / dataset.name).is_dir():
        folder /= dataset.name
    elif any(Path(f"{item.name}.png") in wanted for other in others if other is not dataset for item in other.items):
        raise UserError(f"the datasets share file names, so put this one's outputs in {folder / dataset.name}")
    partners = match_names(wanted, (path.relative_to(folder) for path in list_images(folder)), folder)
    if missing := [item.low.name for name, item in wanted.items() if name not in partners]:
        more = f" and {len(missing) - 3} more" if missing[3:] else ""
        raise UserError(f"{folder} has no output for {', '.join(missing[:3])}{more}: name each as its input")
    return {item.name: folder / partners[name] for name, item in wanted.items()}


def _folder_names(names: Iterable[str]) -> list[str]:
    """A distinct folder name for each, which any file system takes and which cannot lead elsewhere."""
    folders: list[str] = []
    for name in names:
        folder = re.sub(r"[^\w+-]", "_", name)[:60] or "_"
        while folder.casefold() in map(str.casefold, folders):
            folder += "_"
        folders.append(folder)
    return folders
