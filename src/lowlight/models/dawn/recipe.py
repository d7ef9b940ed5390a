"""How `dawn` is trained: the denoiser and the tone head apart, each on the synthetic pairs that suit it."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from ...methods import ENHANCERS
from ...training.batches import Batch, BatchSource, random_crops
from ...training.data import THUMBNAIL, TrainingData
from ...training.phases import Objective, Phase, muon
from ..curves import MAX_GAIN, lift, viewing_gain
from ..losses import denoising_loss, log_error, psnr
from ..noisy_patches import many_cameras, with_noise_free
from . import tone
from .denoiser import Denoiser
from .exposures import exposure_pairs
from .network import Dawn, load

CROP = 64
# Steps for the denoiser and for the tone head. `dawn` has no paper, so that preset is the shipped one.
FROM_SCRATCH = {"quick": (800, 800), "shipped": (30_000, 3_000), "paper": (30_000, 3_000)}
FINE_TUNING = {"quick": (600, 200), "shipped": (3_000, 600), "paper": (3_000, 600)}


def plan(preset: str, data: TrainingData) -> tuple[Dawn, list[Phase]]:
    """Clean photos train from scratch. A patch set or real pairs fine-tune the shipped weights."""
    if not (data.is_patch_set or data.is_paired()):
        network, photos = Dawn(), data.clean_photos()[0]
        denoiser_steps, tone_steps = FROM_SCRATCH[preset]
        return network, [
            denoiser_phase(network.denoiser, many_cameras(photos, CROP), denoiser_steps, 0.012),
            tone_phase(network.tone, exposure_pairs(photos), tone_steps, 0.01),
        ]
    network = load(ENHANCERS["dawn"].default_weights)
    denoiser_steps, tone_steps = FINE_TUNING[preset]
    if data.is_patch_set:  # a patch says nothing of its photo's exposure, so the tone head stays as it is
        return network, [denoiser_phase(network.denoiser, data.patches(), denoiser_steps, 0.003)]
    pairs, small_pairs = data.pairs()
    return network, [
        denoiser_phase(network.denoiser, random_crops(pairs, CROP), denoiser_steps, 0.003),
        replace(
            tone_phase(network.tone, random_crops(small_pairs, THUMBNAIL * 3 // 4), tone_steps, 0.002), batch_size=8
        ),
    ]


def denoiser_phase(denoiser: Denoiser, draw: BatchSource, steps: int, lr: float) -> Phase:
    def with_jitter(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        return with_noise_free(draw)(rng, count) | {"jitter": rng.triangular(0, 1, 1.4, count).astype(np.float32)}

    objective = Objective("denoiser", denoiser, lambda batch: denoising_loss(*_denoise(denoiser, batch)), muon(lr))
    return Phase(steps, 16, with_jitter, [objective], figures=lambda batch: {"PSNR": psnr(*_denoise(denoiser, batch))})


def tone_phase(head: tone.ToneHead, draw: BatchSource, steps: int, lr: float) -> Phase:
    def with_blur(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        return draw(rng, count) | {"blur": 0.15 * rng.standard_normal((count, tone.FEATURES), np.float32)}

    return Phase(
        steps, 48, with_blur, [Objective("tone", head, partial(tone_loss, head), muon(lr))], mixed_precision=False
    )


def _denoise(denoiser: Denoiser, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """The denoiser's output and its target, both lifted."""
    # In use the gain suits the whole photo, so a patch may be lifted well past mid grey, or hardly at all.
    gain = (viewing_gain(batch["low"]) ** batch["jitter"].view(-1, 1, 1, 1)).clamp_max(MAX_GAIN)
    return denoiser(lift(batch["low"], gain), gain), lift(batch["dark"], gain)


def tone_loss(head: tone.ToneHead, batch: Batch) -> torch.Tensor:
    low, clean = batch["low"], batch["clean"]
    settings, logit = head(low, batch["blur"])
    needed = ((low - clean).square().mean((1, 2, 3)) > 0.005 * clean.square().mean((1, 2, 3))).float()
    error = log_error(tone.apply(low[:, :, ::4], settings), clean[:, :, ::4], 6e-3)
    return 1.4 * (error * needed).mean() + functional.binary_cross_entropy_with_logits(logit, needed)
