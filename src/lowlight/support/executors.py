"""One way to spread work, over this machine's threads or over a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from .errors import UserError

CONNECT_SECONDS = 10

Task = TypeVar("Task")
Result = TypeVar("Result")


def core_count() -> int:
    """The cores that this process may use, which under Slurm is fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Inline(Executor):
    """Runs each task in the caller's thread, where Ctrl-C reaches it however long it is."""

    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*args, **kwargs))
        return future


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[tuple[Executor, int]]:
    """Yield an executor and how many tasks it runs at once. `scheduler` is a Dask address or scheduler file."""
    if scheduler is None:
        count = workers or core_count()
        pool = ThreadPoolExecutor(count) if count > 1 else _Inline()
        try:
            yield pool, count
        finally:
            pool.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client
    except ImportError:
        raise UserError('`scheduler` needs Dask: run pip install "dask[distributed]"') from None
    where = {"scheduler_file" if Path(scheduler).is_file() else "address": scheduler}
    try:
        client = Client(**where, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UserError(f"no Dask scheduler answers at {scheduler}: start one with `dask scheduler`") from None
    with client:
        yield client.get_executor(pure=False), max(1, sum(client.nthreads().values()))


def ordered_map(
    executor: Executor, function: Callable[[Task], Result], tasks: Iterable[Task], *, ahead: int
) -> Generator[Result, None, None]:
    """Like `executor.map`, but with at most `ahead` tasks in flight, so that memory stays bounded."""
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            while pending and (len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
            pending.append(executor.submit(function, task))
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
