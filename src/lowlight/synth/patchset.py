"""Reading a patch set."""

import bisect
import json
import mmap
import operator
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..support.errors import UserError, check_names
from .store import read_contents

MAX_OPEN_SHARDS = 200


class PatchSet:
    """One split of a file from `synthesize` or `toolkit synth`, as a map-style dataset.

    `patches[i]` is a dict of the row's columns: `low` and `clean` as P×P×3 uint8 RGB arrays, and the drawn settings
    as NumPy scalars. A slice or an array of indices gives a dict of stacked rows. Rows are grouped by photo, so shuffle
    them for training. The file is mapped into memory. It needs no torch, and is safe in a `DataLoader`'s workers.

    Args:
        path: The HDF5 file.
        split: "train" or "test".
        columns: The keys of each row. By default all that the file holds; fewer are read faster.

    Attributes:
        columns (dict[str, np.dtype]): The type of each key, which includes the shape of one row.
        recipe (dict[str, Any]): The settings that the file was made with.
        sources (list[str]): The photos' names, which the column `source` numbers.

    Raises:
        UserError: The file or one of its shards is missing or damaged, or a split or column is unknown.

    Examples:
        >>> from lowlight.synth import PatchSet, synthesize
        >>> patches = PatchSet(synthesize("set.h5", images="sample", n=100).path, columns=["low", "t"])
        >>> len(patches), sorted(patches[0]), patches[10:20]["low"].shape
        (80, ['low', 't'], (10, 32, 32, 3))
    """

    def __init__(
        self, path: str | os.PathLike[str], split: str = "train", *, columns: Collection[str] | None = None
    ) -> None:
        contents = read_contents(Path(path))
        check_names("split", [split], contents.counts)
        check_names("column", columns or (), contents.columns)
        self.path, self.split = Path(path).absolute(), split
        self.recipe: dict[str, Any] = json.loads(contents.header.recipe)
        self.sources = [name for name, _ in contents.header.sources]
        self.digests = [digest for _, digest in contents.header.sources]
        self.columns = {name: contents.columns[name] for name in columns or contents.columns}
        self._count = contents.counts[split]
        self._segments = [segment for segment in contents.segments if segment.split == split]
        self._starts = [segment.start for segment in self._segments]
        self._files = [(part.path.absolute(), _version(part.path.stat())) for part in self._segments]
        self._open: dict[int, dict[str, np.ndarray]] = {}

    def __len__(self) -> int:
        return self._count

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_open": {}}

    def __getitem__(self, index: int | slice | Sequence[int] | np.ndarray) -> dict[str, Any]:
        if isinstance(index, slice):
            return self._gather(np.arange(*index.indices(self._count)))
        if np.ndim(index):
            return self._gather(np.asarray(index))
        row = range(self._count)[operator.index(index)]  # type: ignore[arg-type]
        place = bisect.bisect_right(self._starts, row) - 1
        return {name: array[row - self._starts[place]].copy() for name, array in self._arrays(place).items()}

    def __getitems__(self, indices: Sequence[int]) -> list[dict[str, Any]]:
        """DataLoader's way to ask for a whole batch."""
        batch = self._gather(np.asarray(indices))
        return [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]

    def _gather(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        if rows.size and (rows.dtype.kind not in "iu" or rows.min() < -self._count or rows.max() >= self._count):
            raise IndexError(f"indices must be whole numbers below {self._count}")
        rows = rows.astype(np.int64) % max(self._count, 1)
        if len(self._segments) == 1:
            return {name: array.take(rows, 0) for name, array in self._arrays(0).items()}
        places = np.searchsorted(self._starts, rows, "right") - 1
        batch = {name: np.empty(len(rows), kind) for name, kind in self.columns.items()}
        for place in set(places.tolist()):
            here = np.flatnonzero(places == place)
            local = rows[here] - self._starts[place]
            for name, array in self._arrays(place).items():
                batch[name][here] = array.take(local, 0)
        return batch

    def _arrays(self, place: int) -> dict[str, np.ndarray]:
        """One segment's columns, mapped into memory on first use. A read-only map is safe across a fork."""
        if (arrays := self._open.get(place)) is None:
            segment, (path, version) = self._segments[place], self._files[place]
            with path.open("rb") as file:
                if _version(os.fstat(file.fileno())) != version:
                    raise UserError(f"{path} has changed since it was opened: open it again")
                memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if len(self._open) >= MAX_OPEN_SHARDS:  # each map holds a file descriptor
                self._open.popitem()
            arrays = self._open[place] = {
                name: np.frombuffer(memory, kind, segment.count, segment.offsets[name])
                for name, kind in self.columns.items()
            }
        return arrays


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns
