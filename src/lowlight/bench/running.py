"""Running a benchmark's tasks, here or on a cluster, and timing them."""

import functools
import getpass
import itertools
import platform
import tempfile
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import TypeVar

import filelock
import torch

from ..support.executors import open_executor, ordered_map
from ..support.progress import progress
from ..support.tensors import pick_device, synchronize

Task = TypeVar("Task")
Result = TypeVar("Result")

_warm: set[Hashable] = set()
_one_task = threading.Lock()


def timed(call: Callable[[], Result], device: torch.device, *, warm_up: Hashable = None) -> tuple[Result, float]:
    """The call's result and its wall time in milliseconds, with the device synchronised.

    The first call in this process under each `warm_up` name is made twice, and only the second is timed.
    """
    if warm_up is not None and (warm_up, device) not in _warm:
        call()
        _warm.add((warm_up, device))
    synchronize(device)
    start = time.perf_counter()
    result = call()
    synchronize(device)
    return result, (time.perf_counter() - start) * 1000


def run_tasks(
    function: Callable[[Task, torch.device], Result],
    tasks: Sequence[Task],
    *,
    description: str,
    device: str = "auto",
    scheduler: str | None = None,
) -> list[Result]:
    """`function(task, device)` for each task, in order, under a progress bar.

    A process runs one task at a time, so that timings do not disturb each other. On a cluster the function and the
    tasks are pickled, so their paths must be absolute, and the workers of one machine take its GPUs in turn.
    """
    run = functools.partial(_run_alone, function, device, scheduler is not None)
    results = []
    with open_executor(1, scheduler) as (executor, slots), progress(description, len(tasks)) as advance:
        for result in ordered_map(executor, run, tasks, ahead=4 * slots):
            results.append(result)
            advance(1)
    return results


def describe_device(device: torch.device) -> str:
    """The hardware behind a timing."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"CPU ({platform.machine()}, {torch.get_num_threads()} threads)"


def worker_device(name: str) -> torch.device:
    """This worker's share of its machine: `auto` and `cuda` become one GPU, a different one for each worker."""
    device = pick_device(name)
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", _claim_rank()[0] % torch.cuda.device_count())
    return device


def _run_alone(function: Callable[[Task, torch.device], Result], device: str, remote: bool, task: Task) -> Result:
    with _one_task:
        return function(task, worker_device(device) if remote else pick_device(device))


@functools.cache
def _claim_rank() -> tuple[int, filelock.BaseFileLock]:
    """The lowest number that no living worker on this machine holds. A dead worker's number is freed with its lock."""
    for rank in itertools.count():
        path = Path(tempfile.gettempdir(), f"lowlight-{getpass.getuser()}-{platform.node()}-{rank}.lock")
        lock = filelock.FileLock(path, blocking=False, thread_local=False)
        try:
            lock.acquire()
            break
        except filelock.Timeout:
            continue
    return rank, lock
