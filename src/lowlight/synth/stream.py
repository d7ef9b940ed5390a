"""The endless torch dataset."""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from .sampler import PatchSampler

PIXELS_PER_BATCH = 2**18


class PatchStream(IterableDataset[dict[str, Any]]):
    """Endless new patches, each a dict like a `PatchSet` row. It takes the arguments of `PatchSampler`.

    DataLoader workers and distributed ranks each get different patches. Iterating again repeats the stream, unless
    `set_epoch` was called in between.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.sampler = PatchSampler(*arguments, **options)
        self.rank = torch.distributed.get_rank() if torch.distributed.is_initialized() else 0
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Choose which stream the next iteration gives."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = get_worker_info()
        stream = (self.epoch << 40) + (self.rank << 20) + (worker.id if worker else 0)
        size = max(1, min(256, PIXELS_PER_BATCH // self.sampler.patch**2))
        for index in itertools.count(stream << 64):
            batch = self.sampler.batch(index, size)
            yield from (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))
