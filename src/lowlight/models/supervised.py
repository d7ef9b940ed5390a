"""How any network from dark images to bright ones is trained: L1 against the reference, with Adam."""

import torch
from torch import nn

from ..synth import GENERIC
from ..training.batches import Batch, random_crops, synthetic_patches
from ..training.data import TrainingData
from ..training.loop import Objective, Phase, adam

STEPS = {"quick": 500, "shipped": 10_000, "paper": 100_000}


def plan(
    network: nn.Module, preset: str, data: TrainingData, *, crop: int = 128, batch: int = 8, lr: float = 2e-4
) -> tuple[nn.Module, list[Phase]]:
    """On a patch set's rows, crops of pairs, or crops of clean photos that the generic camera darkens."""
    if data.is_patch_set:
        source = data.patches()
    else:
        images = data.pairs()[0] if (paired := data.is_paired()) else {"low": data.clean_photos()[0]}
        crop = min(crop, *(min(image.shape[:2]) for image in images["low"]))
        source = random_crops(images, crop) if paired else synthetic_patches(images["low"], GENERIC, crop)

    def loss(batch: Batch) -> torch.Tensor:
        return (network(batch["low"].contiguous()) - batch["clean"]).abs().mean()

    return network, [
        Phase(STEPS[preset], batch, source, [Objective("L1", network, loss, adam(lr))], channels_last=False)
    ]
