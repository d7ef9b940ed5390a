"""What an experiment declares, and the one function that runs any of them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ...metrics import get_metric
from ...models.recipes import PRESETS
from ...support.errors import UserError, unknown_name
from ...support.tensors import pick_device
from ..results import Results, open_output, write_results
from ..running import describe_device, run_tasks
from ..tables import Table
from .photos import Photos
from .summary import Published, Scores, contact_sheet
from .trials import Trial, run_trial

MAX_SEEDS = 100


@dataclass(frozen=True)
class Experiment:
    """Trials, and how to show their scores. `pairs` are the comparisons in question: is the first method better?"""

    title: str
    photos: Mapping[str, Photos]  # by their role, such as "Trained on"
    trials: Sequence[Trial]
    tables: Callable[[Scores], Sequence[Table]]
    pairs: Sequence[tuple[str, str]]
    notes: Sequence[str]
    published: Published = field(default_factory=dict)
    metrics: Sequence[str] = ("psnr", "ssim")
    seeds: int = 1  # unless the user says otherwise
    record: Mapping[str, Any] = field(default_factory=dict)


def run_experiment(
    plan: Callable[[str], Experiment],
    *,
    out: Path,
    preset: str = "shipped",
    seeds: int | None = None,
    metrics: Sequence[str] = (),
    device: str = "auto",
    scheduler: str | None = None,
) -> Results:
    """Run `plan(preset)` and write its results into `out`. Finished trials there are reused, and others resumed."""
    if preset not in PRESETS:
        raise unknown_name("preset", preset, PRESETS)
    if seeds is not None and not 1 <= seeds <= MAX_SEEDS:
        raise UserError(f"--seeds is how many times to train each network: give 1 to {MAX_SEEDS}, not {seeds}")
    place = f"the workers of {scheduler}" if scheduler else describe_device(pick_device(device))
    for name in metrics:
        get_metric(name)  # a misspelt one is refused before any training
    experiment = plan(preset)
    metrics = list(dict.fromkeys([*experiment.metrics, *metrics]))
    repeats = range(seeds or experiment.seeds)
    trials = [replace(trial, seed=seed) for seed in repeats for trial in experiment.trials if trial.build or not seed]
    photos = experiment.photos
    with open_output(out, inputs=[folder for group in photos.values() for folder in group.folders]) as cache:
        work = partial(run_trial, cache, code_digest(), metrics)
        found = run_tasks(work, trials, description="Trials", device=device, scheduler=scheduler)
        rows = pd.DataFrame([row for part in found for row in part])
        scores = Scores(rows.drop(columns="picture"), metrics, experiment.published)
        summary = scores.summary()
        results = Results(
            f"{experiment.title} ({preset} preset)",
            scores.rows,
            summary,
            [*experiment.tables(scores), *scores.differences(experiment.pairs)],
            notes=[*(f"{role} {group.title}." for role, group in photos.items()), *experiment.notes],
            figures={"outputs": contact_sheet(rows, list(summary["method"]))},
            record={
                "preset": preset,
                "seeds": list(repeats),
                "device": place,
                "data": {group.title: group.digest for group in photos.values()},
                **experiment.record,
            },
            failures=list(dict.fromkeys(line for group in photos.values() for line in group.unreadable)),
        )
        write_results(results, out)
    return results


def code_digest() -> str:
    """A hash of the package's source, so that a result is never reused after an edit to a model or a loss."""
    files = sorted(Path(__file__).parents[2].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
