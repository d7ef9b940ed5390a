"""Writing files so that a crash, or a second run, leaves nothing partial under a final name."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import UserError

PARTIAL_FILES = f".{'[0-9a-f]' * 12}.partial"  # what `atomic_path` leaves after `kill -9`


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`; what the block writes there becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes | memoryview) -> None:
    """Write a whole file, or leave the old one as it was."""
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    """Write a whole UTF-8 file, or leave the old one as it was."""
    write_bytes(path, text.encode())


@contextmanager
def exclusive(output: Path) -> Iterator[None]:
    """Hold `output` (a file or a folder) for this run. The system frees the lock even after `kill -9`."""
    import filelock  # it imports asyncio, which --help should not wait for

    path = output.resolve().with_name(f".{output.resolve().name}.lock")
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(path, blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise UserError(f"another run is writing in {path.parent}: wait for it, or write elsewhere") from None
    try:
        yield
    finally:
        with suppress(OSError):  # while it is held, so that it is nobody else's. Windows removes it on release.
            path.unlink()
        lock.release()
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()  # only if nothing was written
