"""`toolkit bench llie` as a function."""

import functools
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...data.folders import refuse_overwriting_inputs
from ...support.errors import UserError
from ...support.files import PARTIAL_FILES
from ...support.progress import note
from ...support.tensors import pick_device
from ..cache import Cache, source_digest
from ..results import Results, open_output, write_results
from ..running import run_tasks
from .contenders import Contender, parse_methods
from .inputs import Suite, choose_metrics, find_outputs, folder_names, load_datasets, prepare
from .measure import Identity, Task, explain, identify, measure
from .plot import plot_quality_against_time
from .presentation import make_notes, make_tables
from .summary import list_failures, summarise
from .viewer import make_viewer


def run_benchmark(
    datasets: Sequence[str | Path],
    methods: Sequence[str],
    *,
    out: Path,
    metrics: Sequence[str] | None = None,
    split: str = "test",
    train: str | None = None,
    published: bool = False,
    seed: int = 0,
    device: str = "auto",
    scheduler: str | None = None,
) -> Results:
    """Enhance and score every image with every method, and write the images, tables and report into `out`.

    `train` is a preset with which our trainable methods are trained first. `published` adds the papers' tables for
    the datasets that were not run. A method that fails is named in the result's `failures`, and the rest go on.
    """
    contenders = parse_methods(methods)
    chosen = choose_metrics(metrics, "cpu" if scheduler else str(pick_device(device)))
    loaded = load_datasets(datasets, split)
    read = [folder for dataset in loaded for folder in dataset.folders] + [c.folder for c in contenders if c.folder]
    images = out.resolve() / "enhanced"
    for folder in read:
        if folder.resolve().is_relative_to(images):
            raise UserError(f"{folder} is an input, but lies where enhanced images are saved: choose another --out")
    with open_output(out, inputs=read) as cache:
        for left_by_crash in list(images.rglob(PARTIAL_FILES)):
            left_by_crash.unlink()
        suites = [prepare(dataset, chosen, cache) for dataset in loaded]
        if train:
            contenders = _train(contenders, out.resolve() / "weights", train, device, seed)
        run = functools.partial(run_tasks, device=device, scheduler=scheduler)
        found = run(functools.partial(identify, suites[0].dataset.items[0].low), contenders, description="Loading")
        identities = {contender.name: identity for contender, identity in zip(contenders, found, strict=True)}

        rows, tasks = _plan(suites, contenders, identities, images, cache)
        for index, outcome in zip(tasks, run(measure, list(tasks.values()), description="Enhancing"), strict=True):
            rows[index] |= outcome
        if reused := sum(row.pop("reused", False) for row in rows):
            note(f"Reused {reused} of {len(tasks)} results from an earlier run in {out}.")
        names = list(dict.fromkeys(metric.name for suite in suites for metric in suite.metrics))
        columns = ["dataset", "method", "image", *names, "ms", "device", "output", "error", "undefined"]
        scores = pd.DataFrame(rows, columns=columns).fillna(dict.fromkeys(columns[-4:], ""))

        summary = summarise(scores, suites, contenders, identities)
        results = Results(
            "Low-light enhancement",
            scores,
            summary,
            make_tables(summary, suites, contenders, every_published=published),
            notes=make_notes(scores, suites),
            figures={"quality-time": plot_quality_against_time(summary, suites)},
            record=_record(scores, suites, contenders, identities) | {"seed": seed, "scheduler": scheduler},
            failures=[line for suite in suites for line in suite.unreadable] + list_failures(scores),
            viewer=make_viewer(scores, suites),
        )
        write_results(results, out)
    return results


def _train(contenders: list[Contender], folder: Path, preset: str, device: str, seed: int) -> list[Contender]:
    """Variants of one method share one training. Weights that the user named are left as they are."""
    from ...models import recipes

    waiting = [c for c in contenders if c.family in recipes.TRAINABLE and not c.weights]
    if not waiting:
        raise UserError(f"--train has nothing to train: list one of {', '.join(recipes.TRAINABLE)}, or leave it out")
    changes: dict[str, dict[str, Any]] = {}
    for family in dict.fromkeys(contender.family for contender in waiting):
        out = folder / f"{family}-{preset}-seed{seed}"
        try:
            changes[family] = {"weights": recipes.train(family, preset=preset, out=out, device=device, seed=seed)}
        except (UserError, RuntimeError) as fault:
            changes[family] = {"error": f"its training failed: {explain(fault)}"}
    return [replace(c, **changes[c.family]) if c in waiting else c for c in contenders]


def _plan(
    suites: list[Suite], contenders: list[Contender], identities: dict[str, Identity], images: Path, cache: Cache
) -> tuple[list[dict[str, Any]], dict[int, Task]]:
    """A row for every dataset, method and image, and by the row's index a task for each that can run."""
    rows: list[dict[str, Any]] = []
    tasks = {}
    datasets = [suite.dataset for suite in suites]
    dataset_folders = folder_names(dataset.name for dataset in datasets)
    method_folders = folder_names(contender.name for contender in contenders)
    version = source_digest("lowlight.metrics")
    for suite, dataset in zip(suites, datasets, strict=True):
        metrics = tuple(metric.name for metric in suite.metrics)
        for contender in contenders:
            identity = identities[contender.name]
            folder = images / dataset_folders[dataset.name] / method_folders[contender.name]
            outputs, error = {item.name: folder / f"{item.name}.png" for item in dataset.items}, identity.error
            if contender.folder:
                try:
                    outputs = find_outputs(contender.folder, dataset, datasets)
                except UserError as fault:
                    error = str(fault)
            for item in dataset.items:
                row = {"dataset": dataset.name, "method": contender.name, "image": item.name, "error": error}
                if not error:
                    hashes, output = suite.hashes[item.name], outputs[item.name]
                    tasks[len(rows)] = Task(
                        contender, identity.fingerprint, item, hashes, output, metrics, version, cache
                    )
                    row["output"] = str(output)
                rows.append(row)
    refuse_overwriting_inputs(
        (path for dataset in datasets for item in dataset.items for path in (item.low, item.high) if path),
        (task.output for task in tasks.values() if task.contender.enhancer),
    )
    return rows, tasks


def _record(
    scores: pd.DataFrame, suites: list[Suite], contenders: list[Contender], identities: dict[str, Identity]
) -> dict[str, Any]:
    def source(contender: Contender) -> str:
        return contender.enhancer.target if contender.enhancer else str(contender.folder)

    return {
        "device": ", ".join(sorted(set(scores["device"]) - {""})),
        "datasets": {
            suite.dataset.name: {
                "split": suite.dataset.split,
                "images": len(suite.hashes),
                "synthetic": suite.dataset.synthetic,
                "partial": suite.dataset.partial,
                "sha256": suite.dataset.digest(),
            }
            for suite in suites
        },
        "methods": {c.name: {"source": source(c), **asdict(identities[c.name])} for c in contenders},
        "metrics": {metric.name: metric.note for suite in suites for metric in suite.metrics},
    }
