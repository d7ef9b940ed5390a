"""Where training batches come from. Each source is a function of a generator, so a run can resume at any step."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch

from ..support.arrays import to_float
from ..support.errors import UserError
from ..synth import Camera, PatchSampler, PatchSet

Batch = dict[str, torch.Tensor]
BatchSource = Callable[[np.random.Generator, int], dict[str, np.ndarray]]  # images are N×H×W×3, of any image type


def to_batch(arrays: Mapping[str, np.ndarray], device: torch.device) -> Batch:
    """Images become N×3×H×W floats on 0..1; other arrays keep their shape."""
    return {
        name: torch.from_numpy(to_float(array)).to(device).permute(0, 3, 1, 2)
        if array.ndim == 4
        else torch.from_numpy(array).to(device)
        for name, array in arrays.items()
    }


def random_crops(images: Mapping[str, Sequence[np.ndarray]], size: int) -> BatchSource:
    """Aligned crops from lists of aligned images, flipped and turned at random."""
    shapes = [image.shape for image in next(iter(images.values()))]
    if (side := min(min(shape[:2]) for shape in shapes)) < size:
        raise UserError(f"training cuts {size}×{size} crops, but one photo's short side is {side}: leave it out")

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        batch = {name: np.empty((count, size, size, 3), np.float32) for name in images}
        for row, index in enumerate(rng.integers(len(shapes), size=count)):
            y, x = (rng.integers(side - size + 1) for side in shapes[index][:2])
            turns, flip = int(rng.integers(4)), rng.choice((1, -1))
            for name, group in images.items():
                batch[name][row] = np.rot90(to_float(group[index][y : y + size, x : x + size]), turns)[::flip]
        return batch

    return draw


def synthetic_patches(photos: Sequence[np.ndarray], camera: Camera, size: int) -> BatchSource:
    """New patches from the synthesis kernel, with the columns of a patch set and the noise-free `dark`."""
    sampler = PatchSampler(photos, camera, patch=size)
    return lambda rng, count: sampler.batch(int(rng.integers(2**62)), count)


def patch_rows(patches: PatchSet) -> BatchSource:
    """Random rows of a stored patch set."""
    return lambda rng, count: patches[rng.integers(len(patches), size=count)]


def mixture(*draws: BatchSource) -> BatchSource:
    """Batches made of equal parts from each source, with the arrays that they all have."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        sizes = np.bincount((np.arange(count) + rng.integers(len(draws))) % len(draws), minlength=len(draws))
        parts = [source(rng, int(size)) for source, size in zip(draws, sizes, strict=True) if size]
        names = [name for name in parts[0] if all(name in part for part in parts)]
        return {name: np.concatenate([part[name] for part in parts]) for name in names}

    return draw
