"""What a patch set is made from, and which photo fills which rows."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..data.images import check_bits
from ..support.errors import UserError
from ..support.fingerprints import code_digest, file_digest
from .camera import Camera
from .sampler import check_patch

MAX_PATCHES = 1_000_000_000
RUN_PIXELS = 2**24
SMALLEST_COUNTED = 32  # a smaller patch counts as one of this side, as its other columns then take the memory
TEST_PARTS = 5  # one part in so many, of the rows and of the photos, is for testing
FEWEST_TASKS, MOST_RUNS = 32, 32  # in a patch set, and in a task
SPLITS = ("train", "test")


@dataclass(frozen=True)
class SourcePhoto:
    path: Path
    name: str
    sha256: str


@dataclass(frozen=True)
class Run:
    """Consecutive rows of one split that come from one photo and one random stream."""

    split: str
    start: int
    count: int
    source: int
    path: Path


@dataclass(frozen=True)
class Recipe:
    """Everything but the photos that decides a patch set's arrays."""

    camera: Camera
    n: int
    patch: int
    seed: int
    also: tuple[str, ...]
    bits: int | None = None

    def __post_init__(self) -> None:
        check_patch(self.patch)
        check_bits(self.bits)
        if not 1 <= self.n <= MAX_PATCHES:
            raise UserError(f"`n` is {self.n:,}: it must be from 1 to {MAX_PATCHES:,}")

    def settings(self, sources: Sequence[SourcePhoto]) -> dict[str, Any]:
        """All that the user chose, as JSON gives it back."""
        photos = hashlib.sha256(json.dumps([(source.name, source.sha256) for source in sources]).encode()).hexdigest()
        return json.loads(json.dumps(asdict(self) | {"tables": table_hashes(self.camera), "photos": photos}))

    def to_json(self, sources: Sequence[SourcePhoto], copies: Mapping[str, str]) -> str:
        """The recipe as a file stores it. Equal text means equal arrays."""
        return json.dumps(self.settings(sources) | {"code": code_digest(), "copies": copies})

    def plan(self, sources: Sequence[SourcePhoto], usable: Sequence[int], copies: Mapping[str, str]) -> list[Run]:
        """Share the rows evenly among the usable sources. Copies of one photo stay on one side of the split.

        `copies` maps a file's SHA-256 to that of another file with the same pixels.
        """
        photos = {index: copies.get(sources[index].sha256, sources[index].sha256) for index in usable}
        distinct = sorted(set(photos.values()))
        tested = self.n // TEST_PARTS if len(distinct) > 1 else 0  # a lone photo cannot feed both
        shuffled = [distinct[index] for index in np.random.default_rng(self.seed).permutation(len(distinct))]
        held_out = set(shuffled[: max(1, round(len(distinct) / TEST_PARTS))] if tested else ())
        longest = max(1, RUN_PIXELS // max(self.patch, SMALLEST_COUNTED) ** 2)
        runs = []
        for split, count in zip(SPLITS, (self.n - tested, tested), strict=True):
            members = [index for index in usable if (photos[index] in held_out) == (split == "test")]
            for place, index in enumerate(members):
                first, end = place * count // len(members), (place + 1) * count // len(members)
                for start in range(first, end, longest):
                    runs.append(Run(split, start, min(longest, end - start), index, sources[index].path))
        return runs


def count_rows(runs: Sequence[Run]) -> dict[str, int]:
    """The rows in each split."""
    return {split: sum(run.count for run in runs if run.split == split) for split in SPLITS}


def table_hashes(camera: Camera) -> dict[str, str]:
    """The SHA-256 of each curve that is a user's file."""
    return {name: file_digest(Path(name)) for name in camera.crf if Path(name).is_file()}


def group_runs(runs: Sequence[Run], patch: int) -> list[list[Run]]:
    """Pack runs into tasks: enough of them to share out, and none of many photos or over a few hundred megabytes."""
    rows = min(math.ceil(sum(run.count for run in runs) / FEWEST_TASKS), 2 * RUN_PIXELS // patch**2)
    tasks: list[list[Run]] = []
    for run in runs:
        last = tasks[-1] if tasks else []
        if not last or run.split != last[0].split or run.start - last[0].start >= rows or len(last) == MOST_RUNS:
            tasks.append([])
        tasks[-1].append(run)
    return tasks
