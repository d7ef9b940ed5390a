"""What an experiment declares: trials, each of which trains one network from one seed and scores it."""

import base64
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import cv2
import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure

from ...datasets import Case, Dataset, Source, load_dataset
from ...datasets.dataset import middle
from ...metrics import get_metric
from ...support.arrays import convert
from ...support.errors import UserError
from ...support.progress import note
from ...support.tensors import to_array, to_tensor
from ..published import published_figures
from ..results import Results
from ..runner import Benchmark, Row, Worker
from ..tables import Table
from .comparison import Scores, contact_sheet

PICTURE = 192


@dataclass(frozen=True)
class Outcome:
    """One method's output for one case, which is yet to be scored, with any other figures about it."""

    method: str
    case: Case
    output: np.ndarray
    facts: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    """`build()` gives a network and its phases; `evaluate(network, device)` yields outcomes, or finished rows.

    Without `build` nothing is trained, the network is None, and one run serves all seeds. Their work is reused if both
    are partials of this package's functions, with arguments that have a fingerprint.
    """

    name: str
    evaluate: Callable[[Any, torch.device], Iterable[Outcome | Row]]
    build: Callable[[], Any] | None = None


@dataclass(frozen=True)
class Experiment:
    """Trials, and how to show their scores. `pairs` are the comparisons in question: is the first method better?"""

    title: str
    datasets: Mapping[str, Dataset]  # by their role, such as "Trained on"
    trials: Sequence[Trial]
    tables: Callable[[Scores], Sequence[Table]]
    pairs: Sequence[tuple[str, str]] = ()
    notes: Sequence[str] = ()
    metrics: Sequence[str] = ("psnr", "ssim")
    seeds: int = 1  # unless the user says otherwise
    figures: Callable[[Scores], Mapping[str, Figure]] = lambda _: {}
    record: Mapping[str, Any] = field(default_factory=dict)

    def benchmark(self, name: str, preset: str, seeds: int | None = None, metrics: Sequence[str] = ()) -> Benchmark:
        """Every trial from each of these many seeds, scored by these further metrics too."""
        names = [get_metric(metric).name for metric in dict.fromkeys([*self.metrics, *metrics])]
        repeats = range(seeds or self.seeds)
        tasks = [partial(_run, one, seed, names) for seed in repeats for one in self.trials if one.build or not seed]

        def report(rows: pd.DataFrame) -> Results:
            scores = Scores(rows.drop(columns="picture"), names, published_figures(name))
            summary = scores.summary()
            return Results(
                f"{self.title} ({preset} preset)",
                scores.rows,
                summary,
                [*self.tables(scores), *scores.differences(self.pairs)],
                notes=[*(f"{role} {dataset.describe()}." for role, dataset in self.datasets.items()), *self.notes],
                figures={"outputs": contact_sheet(rows, summary), **self.figures(scores)},
                record={"preset": preset, "seeds": list(repeats), **self.record},
            )

        return Benchmark(name, list(self.datasets.values()), tasks, report)


def training_set(source: Source, bits: int | None = None) -> Dataset:
    """A set's training split, checked and cut to fit in memory."""
    return load_dataset(source, "train", bits=bits).checked().in_memory()


def held_out_set(
    source: Source,
    split: str,
    *trained_on: Dataset,
    count: int | None = None,
    side: int | None = None,
    bits: int | None = None,
) -> Dataset:
    """The first `count` photos of a split that are in none of these sets. With no test split, it is validation."""
    dataset = load_dataset(source, split)
    if {path.absolute() for path in dataset.files} & {path for other in trained_on for path in other.files}:
        dataset = load_dataset(source, "validation")
    dataset = dataset.with_bits(bits).first(count).checked()
    unseen = dataset.unseen({one for other in trained_on for item in other.items for one in item.digests})
    if not unseen:
        raise UserError(f"every {dataset.split} image of {dataset.name} is also trained on: give other photos")
    if len(unseen) < len(dataset):
        note(f"Left out {len(dataset) - len(unseen)} {dataset.split} images of {dataset.name} that are trained on.")
    return replace(dataset, items=unseen).in_memory(side)


def apply(network: Callable[[torch.Tensor], torch.Tensor], image: np.ndarray, device: torch.device) -> np.ndarray:
    """A network's output for one H×W×3 image, as floats."""
    return np.ascontiguousarray(to_array(network(to_tensor(image, device)).float()))


def _run(trial: Trial, seed: int, metrics: Sequence[str], worker: Worker) -> list[Row]:
    """The network is kept apart from the rows, so scoring it on other photos does not train it again."""

    def compute() -> list[Row]:
        network = worker.train(trial.build, seed, f"{trial.name}, seed {seed}") if trial.build else None
        with torch.no_grad():
            return _score(trial.evaluate(network, worker.device), metrics, str(worker.device))

    rows = worker.remember([trial, seed, metrics], compute)
    return [{"dataset": row["dataset"], "method": row["method"], "seed": seed} | row for row in rows]


def _score(outcomes: Iterable[Outcome | Row], metrics: Sequence[str], device: str) -> list[Row]:
    rows, pictured = [], set()
    for outcome in outcomes:
        if not isinstance(outcome, Outcome):
            rows.append(outcome)
            continue
        case, output = outcome.case, convert(outcome.output, np.uint8)
        row = {
            name: get_metric(name, device=device).score(output, dark=case.low, reference=case.reference)
            for name in metrics
        }
        rows.append({"dataset": case.dataset, "method": outcome.method, "image": case.name, **row, **outcome.facts})
        if (case.dataset, outcome.method) not in pictured:
            pictured.add((case.dataset, outcome.method))
            pair = np.hstack([convert(middle(image, PICTURE), np.uint8) for image in (output, case.reference)])
            rows[-1]["picture"] = base64.b64encode(cv2.imencode(".png", pair)[1].tobytes()).decode()
    return rows
