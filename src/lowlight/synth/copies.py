"""Noticing that two source files hold one picture, while the photos are decoded anyway."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..support.fingerprints import pixel_digest
from .filling import Filler
from .recipe import Run
from .sampler import Scene
from .store import Segment

ROW_STEP = 16  # a few rows raise the suspicion at almost no cost; whole pictures then decide


class CopyAcrossSplits(Exception):
    """One picture seems to feed both the training and the test rows."""


@dataclass(frozen=True)
class _DigestingFiller(Filler):
    seen: dict[Path, str] = field(default_factory=dict)

    def load(self, path: Path) -> Scene:
        photo = super().load(path)
        self.seen[path] = pixel_digest(photo.pixels[::ROW_STEP])
        return photo


def fill_and_digest(filler: Filler, target: list[Segment] | Path, runs: Sequence[Run]) -> tuple[Segment, list[str]]:
    """Fill these runs into a file's segments or a folder of shards. Also return a digest of each photo."""
    digesting = _DigestingFiller(**vars(filler))
    segment = digesting.fill_shard(target, runs) if isinstance(target, Path) else digesting.fill(target, runs)
    for path in {run.path for run in runs} - digesting.seen.keys():  # those of a shard that was finished earlier
        digesting.load(path)
    return segment, list(digesting.seen.values())
