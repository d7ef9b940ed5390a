"""Writing files so that a crash, or a second run, leaves nothing partial under a final name."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import UserError

if TYPE_CHECKING:
    from filelock import BaseFileLock

PARTIAL_FILES = f".{'[0-9a-f]' * 12}.partial"  # what `atomic_path` leaves after `kill -9`
NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # what Lustre and NFS may answer to flock


def absolute(path: str | os.PathLike[str]) -> Path:
    """The path from the root, without any `..`. Unlike `Path.resolve` it follows no link, so links stay distinct."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def flush_to_disk(path: Path) -> None:
    """Before a file is renamed, so that a power cut cannot leave it empty under its final name."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`; what the block writes there becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        yield partial
        flush_to_disk(partial)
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


def check_replaceable(path: Path) -> None:
    """Refuse before the work is done. Windows renames over no file that is open or mapped, nor that onto itself."""
    try:
        if path.exists():
            path.replace(path)
    except PermissionError:
        raise UserError(
            f"{path} cannot be replaced: close what has it open, such as a PatchSet, or write elsewhere"
        ) from None


def acquire_lock(path: Path) -> "BaseFileLock":
    """Take the lock, or raise `filelock.Timeout`. Where the file system has no locks, a marker file stands for one."""
    import filelock  # it imports asyncio, which --help should not wait for

    lock: BaseFileLock = filelock.FileLock(path, blocking=False, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except OSError as error:
        if error.errno not in NO_LOCKS:
            raise
        path.unlink(missing_ok=True)
        lock = filelock.SoftFileLock(path.with_suffix(".held.lock"), blocking=False, thread_local=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            lock.acquire()  # the first try clears a marker whose process has died on this machine
    return lock


@contextmanager
def exclusive(output: Path) -> Iterator[None]:
    """Hold `output` (a file or a folder) for this run. The lock is freed even after `kill -9`."""
    import filelock

    path = output.resolve().with_name(f".{output.resolve().name}.lock")
    new_folders = [folder for folder in path.parents if not folder.exists()]
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = acquire_lock(path)
    except filelock.Timeout as held:
        stale = f", or delete {held.lock_file} if it has died" if held.lock_file != str(path) else ""
        raise UserError(f"another run is writing in {path.parent}: wait for it, or write elsewhere{stale}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # while it is held, so that it is nobody else's. Windows removes it on release.
            path.unlink()
        lock.release()
        with suppress(OSError):
            for folder in new_folders:
                folder.rmdir()  # only if nothing was written
