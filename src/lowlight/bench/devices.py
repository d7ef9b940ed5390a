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
import pandas as pd
import torch

from ..support.devices import pick_device, synchronize, take_device
from ..support.files import acquire_lock

Result = TypeVar("Result")


def timed(call: Callable[[], Result], device: torch.device) -> tuple[Result, float]:
    """The call's result and its wall time in milliseconds, with the device synchronised."""
    synchronize(device)
    start = time.perf_counter()
    result = call()
    synchronize(device)
    return result, (time.perf_counter() - start) * 1000


def describe_timings(scores: pd.DataFrame) -> list[str]:
    """A note on what `ms` is, which says where each method ran if they differ."""
    timed_rows = scores[scores["ms"].notna()]
    places = timed_rows.groupby("device", sort=False)["method"].unique()
    if places.empty:
        return []
    where = "; ".join(
        f"on {device} for {', '.join(methods)}" if len(places) > 1 else f"on {device}"
        for device, methods in places.items()
    )
    batched = " Images per second are for a batch." if timed_rows["per_second"].notna().any() else ""
    return [f"ms is the median time for one image alone, after a warm-up, {where}.{batched}"]


def worker_device(name: str) -> torch.device:
    """This worker's share of its machine: `auto` and `cuda` become one GPU, a different one for each worker."""
    device = pick_device(name)
    return take_device(device, _claim_rank()[0]) if device.type == "cuda" else device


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
