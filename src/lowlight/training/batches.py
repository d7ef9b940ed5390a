"""Where training batches come from. Each source is a function of a generator, so a run can resume at any step."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import torch

from ..support.arrays import to_float
from ..support.errors import UserError
from ..synth import Camera, PatchSampler, PatchSet

BatchSource = Callable[[np.random.Generator, int], dict[str, np.ndarray]]  # images are N×H×W×3, of any image type


class Batch(Mapping[str, torch.Tensor]):
    """Arrays as tensors on a device. Images become N×3×H×W floats on 0..1; other arrays keep their shape.

    Each is sent when it is first read, so that a step uploads only what its loss uses, and never waits for that.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], device: torch.device) -> None:
        self._arrays, self.device = arrays, device
        self.shapes = tuple((name, array.shape) for name, array in arrays.items())
        self.sent: dict[str, torch.Tensor] = {}

    def __getitem__(self, name: str) -> torch.Tensor:
        if name not in self.sent:
            array = self._arrays[name]
            tensor = torch.from_numpy(to_float(array) if array.ndim == 4 else array)
            pinned = self.device.type == "cuda"
            tensor = (tensor.pin_memory() if pinned else tensor).to(self.device, non_blocking=pinned)
            self.sent[name] = tensor.permute(0, 3, 1, 2) if array.ndim == 4 else tensor
        return self.sent[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def random_crops(images: Mapping[str, Sequence[np.ndarray]], size: int) -> BatchSource:
    """Aligned crops from lists of aligned images, flipped and turned at random."""
    shapes = [image.shape for image in next(iter(images.values()))]
    if (side := min(min(shape[:2]) for shape in shapes)) < size:
        raise UserError(f"training cuts {size}×{size} crops, but one photo's short side is {side}: leave it out")
    return lambda rng, count: _cut(images, rng.integers(len(shapes), size=count).tolist(), size, rng)


def cropped(pairs: BatchSource, size: int) -> BatchSource:
    """The `low` and `clean` of another source, cut to `size` if they are larger, and flipped and turned at random."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        found = pairs(rng, count)
        images = {name: list(found[name]) for name in ("low", "clean")}
        return _cut(images, range(count), min(size, found["low"].shape[1]), rng)

    return draw


def _cut(
    images: Mapping[str, Sequence[np.ndarray]], indices: Sequence[int], size: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    batch = {name: np.empty((len(indices), size, size, 3), np.float32) for name in images}
    for row, index in enumerate(indices):
        y, x = (rng.integers(side - size + 1) for side in next(iter(images.values()))[index].shape[:2])
        turns, flip = int(rng.integers(4)), rng.choice((1, -1))
        for name, group in images.items():
            batch[name][row] = np.rot90(to_float(group[index][y : y + size, x : x + size]), turns)[::flip]
    return batch


def synthetic_patches(photos: Sequence[np.ndarray], camera: Camera, size: int) -> BatchSource:
    """New patches from the synthesis kernel, with the columns of a patch set and the noise-free `dark`."""
    sampler = PatchSampler(photos, camera, patch=size)
    return lambda rng, count: sampler.batch(int(rng.integers(2**62)), count)


def patch_rows(patches: PatchSet, rows: np.ndarray | None = None) -> BatchSource:
    """Some of these rows of a stored patch set, or of all, at random."""
    return lambda rng, count: patches[rng.choice(len(patches) if rows is None else rows, count)]


def one_of(*draws: BatchSource) -> BatchSource:
    """Each batch from one of the sources, at random, so that their sizes may differ."""
    return draws[0] if len(draws) == 1 else lambda rng, count: draws[rng.integers(len(draws))](rng, count)


def mixture(*draws: BatchSource) -> BatchSource:
    """Batches made of equal parts from each source, with the arrays that they all have. One may be listed often."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        turns = np.sort((np.arange(count) + rng.integers(len(draws))) % len(draws))
        parts = [source(rng, size) for source, size in Counter(draws[turn] for turn in turns).items()]
        names = [name for name in parts[0] if all(name in part for part in parts)]
        return {name: np.concatenate([part[name] for part in parts]) for name in names}

    return draw
