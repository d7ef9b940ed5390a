"""The one runner. A benchmark declares its tasks and its report; this runs, resumes and records them."""

import json
import os
import threading
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import torch

from ..datasets import Dataset
from ..methods import Method
from ..methods.loading import describe_place
from ..support.allocator import reuse_freed_memory
from ..support.devices import announce_device, describe_device, pick_device
from ..support.errors import UserError
from ..support.executors import open_executor, ordered_map
from ..support.files import PARTIAL_FILES, write_text
from ..support.fingerprints import digest, fingerprint
from ..support.outputs import Output, open_folder
from ..support.progress import note, progress
from ..support.tensors import seeded
from ..training.loop import fit
from .devices import timed, worker_device
from .results import FILES, Results, write_results
from .summary import list_failures

CACHE = ".cache"

Row = dict[str, Any]  # a dataset, a method and an image, and then any figures, or an `error`
Input = TypeVar("Input")
Result = TypeVar("Result")

_one_task = threading.Lock()  # in a process, so that timings do not disturb each other
_warm: set[tuple[str, str, bool]] = set()


@dataclass
class Worker:
    """What a task is given: its device, and the run's folder, in which finished work is kept."""

    device: torch.device
    output: Output | None = None
    run: str = ""
    reused: list[bool] = field(default_factory=list)

    def remember(self, inputs: Any, compute: Callable[[], Result], *, valid: bool = True) -> Result:
        """`compute()`, which is JSON, or its stored value if the fingerprint of `inputs` has been seen."""
        path = self._path(inputs, ".json")
        if path and valid:
            with suppress(FileNotFoundError, ValueError):
                value = json.loads(path.read_bytes())
                self.reused.append(True)
                return value
        self.reused.append(False)
        value = compute()
        if path:
            write_text(path, json.dumps(value))
        return value

    def train(self, build: Callable[[], Any], seed: int, title: str) -> torch.nn.Module:
        """The network of `build()` after its phases. A checkpoint of the same fingerprint is resumed."""
        checkpoint = self._path([build, seed], ".pt")
        if not (checkpoint and checkpoint.exists()):
            note(f"Training {title}")
        with seeded(seed):
            network, phases = build()
        fit(network, phases, checkpoint=checkpoint, identity={}, device=self.device, seed=seed, title=title)
        return network

    def timed(
        self, label: str, method: Method, run: Callable[[Sequence[Input]], Result], inputs: Sequence[Input]
    ) -> tuple[Result, Row]:
        """`run(inputs)`, with its `device` and the `ms` that one input takes alone. A batch also has `per_second`.

        A process makes its first call of each kind twice, so that loading and compiling are not timed.
        """
        milliseconds = {}
        for count in dict.fromkeys([1, len(inputs)]):
            call = partial(run, inputs[:count])
            if (kind := (self.run, label, count > 1)) not in _warm:
                call()
                _warm.add(kind)
            result, milliseconds[count] = timed(call, self.device)
        throughput = {"per_second": 1000 * count / milliseconds[count]} if count > 1 else {}
        return result, {"ms": milliseconds[1], **throughput, "device": describe_place(method, self.device)}

    def _path(self, inputs: Any, suffix: str) -> Path | None:
        key = self.output and fingerprint(inputs)
        return self.output.folder / CACHE / f"{key[:32]}{suffix}" if self.output and key else None


Task = Callable[[Worker], Iterable[Row]]  # on a cluster it is pickled, so its paths must be absolute


@dataclass(frozen=True)
class Benchmark:
    """`report` turns the rows of all the tasks into summary, tables and figures."""

    name: str  # one word. Its files are never replaced by a benchmark of another name.
    datasets: Sequence[Dataset]  # checked, for the record
    tasks: Sequence[Task]
    report: Callable[[pd.DataFrame], Results]
    images: Sequence[Path] = ()  # that the tasks write
    inputs: Sequence[Path] = ()  # the images that they read besides the datasets'


def run(
    benchmark: Benchmark,
    out: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    device: str | torch.device = "auto",
    scheduler: str | None = None,
) -> Results:
    """Run the tasks here or on a Dask cluster, and write the results into `out`. Without it, nothing is written."""
    place = f"the workers of {scheduler}" if scheduler else describe_device(pick_device(device))
    # Arrow's strings, which pandas prefers where it is installed, cannot hold a file name that is not Unicode.
    with open_output(benchmark, out, force) as output, pd.option_context("mode.string_storage", "python"):
        if output:
            for path in [*(output.folder / name for name in FILES), *benchmark.images]:
                output.claim(path)
            for left_by_crash in (output.folder / CACHE).glob(PARTIAL_FILES):
                left_by_crash.unlink(missing_ok=True)
        if scheduler:
            note(f"Device: {device} on each of {place}.")
        else:
            announce_device(device)
        work = partial(_run_task, output, str(device), scheduler is not None, uuid.uuid4().hex)
        rows, reused, tasks = [], [], benchmark.tasks
        with open_executor(1, scheduler) as (executor, slots), progress(benchmark.name, len(tasks)) as advance:
            for found, old in ordered_map(executor, work, tasks, ahead=4 * slots):
                rows += found
                if any("image" in row for row in found):  # a method's cost is not a result
                    reused.append(old)
                advance(1)
        if any(reused):
            note(f"Reused {sum(reused)} of {len(reused)} results from an earlier run in {out}.")
        scores = pd.DataFrame(rows)
        results = benchmark.report(scores)
        datasets = {_label(dataset): _describe(dataset) for dataset in benchmark.datasets}
        devices = ", ".join(sorted(set(scores["device"].dropna()))) if "device" in scores else place
        unreadable = dict.fromkeys(line for dataset in benchmark.datasets for line in dataset.unreadable)
        results = replace(
            results,
            record={"device": devices, "scheduler": scheduler, "datasets": datasets, **results.record},
            failures=[*unreadable, *list_failures(scores), *results.failures],
        )
        if output:
            write_results(results, output)
    return results


def open_output(
    benchmark: Benchmark, out: str | os.PathLike[str] | None, force: bool
) -> AbstractContextManager[Output | None]:
    """Hold `out` for this benchmark, unless it lies among the benchmark's images."""
    if out is None:
        return nullcontext()
    inputs = [*benchmark.inputs, *(path for dataset in benchmark.datasets for path in dataset.files)]
    for folder in {path.parent for path in inputs}:
        if Path(out).resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{out} is inside {folder}, so results would lie among the inputs: choose another `out`")
    return open_folder(Path(out), f"bench-{benchmark.name}", benchmark.images, inputs=inputs, force=force)


def _run_task(output: Output | None, device: str, remote: bool, run: str, task: Task) -> tuple[list[Row], bool]:
    """Its rows, and whether its first piece of work was reused."""
    if remote:
        reuse_freed_memory()
    with _one_task, seeded(0):
        worker = Worker(worker_device(device) if remote else pick_device(device), output, run)
        return list(task(worker)), any(worker.reused[:1])


def _label(dataset: Dataset) -> str:
    return f"{dataset.name} (train)" if dataset.split == "train" else dataset.name


def _describe(dataset: Dataset) -> dict[str, Any]:
    facts = {"split": dataset.split, "images": len(dataset), "synthetic": dataset.synthetic}
    return facts | {"partial": bool(dataset.whole), "sha256": digest(dataset.items)}
