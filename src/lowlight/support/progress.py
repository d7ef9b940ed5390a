"""Notes and progress bars. Both go to standard error, which leaves standard output to the results."""

import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


def printable(text: str) -> str:
    """The text with control characters, and the stand-ins for a file name's undecodable bytes, spelled out."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in text)


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: int, *, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield `advance(n)`. The bar is drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=_console(), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=total, completed=done)
        yield lambda n: bar.advance(task, n)


@cache
def _console() -> Any:
    """One for all, so that a bar inside another is drawn below it."""
    from rich.console import Console

    return Console(stderr=True)
