"""The folder of shards beside an index."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..support.errors import UserError
from ..support.files import PARTIAL_FILES
from .store import Header, read_header


def shard_folder(out: Path, header: Header) -> Path:
    """Each recipe has its own, so the set that `force` replaces stays whole until the new one is."""
    return out.parent.resolve() / f"{out.name}.{header.digest[:12]}.shards"


def is_shard_folder(out: Path, path: Path) -> bool:
    """Whether `path` is the shard folder of some recipe for `out`."""
    return path.parent.resolve() == out.parent.resolve() and path.name.rsplit(".", 2)[::2] == [out.name, "shards"]


def shards_of(index: Path) -> list[Path]:
    """The shards that a file names, if it is an index."""
    try:
        return read_header(index)[1]
    except UserError:
        return []


def remove_shards(folder: Path, keep: Collection[Path]) -> None:
    """Remove the other shards and what killed workers left, and the folder if that empties it."""
    for pattern in ("train-*.h5", "test-*.h5", PARTIAL_FILES):
        for path in set(folder.glob(pattern)) - set(keep):
            path.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
