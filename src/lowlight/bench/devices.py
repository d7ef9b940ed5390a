"""Which device a task runs on, and how long a call takes there."""

import functools
import getpass
import itertools
import platform
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import filelock
import torch

from ..support.files import acquire_lock
from ..support.tensors import pick_device, synchronize

Result = TypeVar("Result")


def timed(call: Callable[[], Result], device: torch.device) -> tuple[Result, float]:
    """The call's result and its wall time in milliseconds, with the device synchronised."""
    synchronize(device)
    start = time.perf_counter()
    result = call()
    synchronize(device)
    return result, (time.perf_counter() - start) * 1000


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


@functools.cache
def _claim_rank() -> tuple[int, filelock.BaseFileLock]:
    """The lowest number that no living worker on this machine holds. A dead worker's number is freed with its lock."""
    for rank in itertools.count():
        path = Path(tempfile.gettempdir(), f"lowlight-{getpass.getuser()}-{platform.node()}-{rank}.lock")
        try:
            lock = acquire_lock(path)
            break
        except filelock.Timeout:
            continue
    return rank, lock
