"""The endless torch dataset."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.utils.data import IterableDataset, get_worker_info

from ..datasets import Source
from .profiles import CameraLike
from .sampler import PatchSampler, Photo

PIXELS_PER_BATCH, MOST_PER_BATCH = 2**18, 256


class PatchStream(IterableDataset[dict[str, Any]]):
    """Endless new patches, as a torch `IterableDataset`. Each is a dict like a row of `PatchSampler.batch`.

    `DataLoader` workers and distributed ranks each get different patches. Iterating again repeats the stream, unless
    `set_epoch` was called in between.

    Args:
        photos: Well-exposed photos: a `Dataset`, its name or its folder, or a list of paths or of H×W×3 arrays. Of a
            dataset, only the training photos or references are used.
        camera: "generic", "eq8", a profile's path or a `Camera`.
        **options: `patch`, `seed`, `also`, `memory` and `bits`, as in `PatchSampler`.

    Raises:
        UserError: As in `PatchSampler`.

    Examples:
        >>> from torch.utils.data import DataLoader
        >>> from lowlight.synth import PatchStream
        >>> batch = next(iter(DataLoader(PatchStream("sample", patch=64), batch_size=16)))
        >>> (batch["low"].permute(0, 3, 1, 2) / 255).shape
        torch.Size([16, 3, 64, 64])
    """

    def __init__(self, photos: Source | Iterable[Photo], camera: CameraLike = "generic", **options: Any) -> None:
        self.sampler = PatchSampler(photos, camera, **options)
        self.rank = torch.distributed.get_rank() if torch.distributed.is_initialized() else 0
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Choose which stream the next iteration gives.

        Args:
            epoch: A number from 0 up.
        """
        self.epoch = epoch

    def __iter__(self) -> Iterator[dict[str, Any]]:
        worker = get_worker_info()
        # The epoch, the rank and the worker each have their own bits of the batch's index.
        stream = (self.epoch << 40) + (self.rank << 20) + (worker.id if worker else 0)
        size = max(1, min(MOST_PER_BATCH, PIXELS_PER_BATCH // self.sampler.patch**2))
        for index in itertools.count(stream << 64):
            batch = self.sampler.batch(index, size)
            yield from (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))
