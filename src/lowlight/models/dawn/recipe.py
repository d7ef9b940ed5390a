"""How `dawn` is trained: the denoiser and the tone's policy apart, each on the pairs that suit it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import torch

from ...data.catalogue import is_present
from ...methods import ENHANCERS
from ...training.batches import Batch, BatchSource, mixture, random_crops
from ...training.data import TrainingData
from ...training.phases import Objective, Phase, muon
from ..curves import MAX_GAIN, lift, viewing_gain
from ..losses import denoising_loss, log_error, psnr
from ..noisy_patches import with_noise_free
from . import features
from .base_layer import centres
from .cameras import any_camera
from .denoiser import Denoiser
from .exposures import dimmed, flat_development, night, real_pairs, short_exposure, synthetic_pairs
from .metering import Scene
from .network import Dawn, load
from .policy import Policy

CROP = 64
# Steps for the denoiser and for each phase of the tone. `dawn` has no paper, so that preset is the shipped one.
FROM_SCRATCH = {"quick": (500, 150), "shipped": (52_000, 600), "paper": (52_000, 600)}
FINE_TUNING = {"quick": (600, 200), "shipped": (3_000, 600), "paper": (3_000, 600)}
# How many of the tone's pairs are of each kind. Real sets count if they are in the data home.
SYNTHETIC = {short_exposure: 7, flat_development: 3, night: 3, dimmed: 5}
REAL = {"lol": 5, "mit": 6, "sice": 5}
# The noise on the features. Real pairs are few, so they need more.
SYNTHETIC_BLUR, REAL_BLUR = 0.15, 0.35


def plan(preset: str, data: TrainingData) -> tuple[Dawn, list[Phase]]:
    """Clean photos train from scratch. A patch set or real pairs fine-tune the shipped weights."""
    if not (data.is_patch_set or data.is_paired()):
        network, (photos, thumbnails) = Dawn(), data.clean_photos()
        denoiser_steps, tone_steps = FROM_SCRATCH[preset]
        return network, [
            replace(denoiser_phase(network.denoiser, any_camera(photos, CROP), denoiser_steps, 0.01), batch_size=32),
            *tone_phases(network.policy, thumbnails, data, tone_steps),
        ]
    network = cast(Dawn, load(ENHANCERS["dawn"].default_weights))
    denoiser_steps, tone_steps = FINE_TUNING[preset]
    if data.is_patch_set:  # a patch says nothing of its photo's exposure, so the tone stays as it is
        return network, [denoiser_phase(network.denoiser, data.patches(), denoiser_steps, 0.003)]
    pairs, small_pairs = data.pairs()
    return network, [
        denoiser_phase(network.denoiser, random_crops(pairs, CROP), denoiser_steps, 0.003),
        replace(
            tone_phase(network.policy, _blurred(real_pairs(small_pairs), REAL_BLUR), tone_steps, 0.01), batch_size=8
        ),
    ]


def tone_phases(policy: Policy, photos: Sequence[np.ndarray], data: TrainingData, steps: int) -> list[Phase]:
    """Real pairs teach only the look, since the brightness of their references is mostly taste."""
    pairs = []
    for rendering, share in SYNTHETIC.items():
        pairs += [_blurred(synthetic_pairs(photos, rendering), SYNTHETIC_BLUR)] * share
    whole = tone_phase(policy, mixture(*pairs), steps, 0.02)
    for name in () if data.sources else filter(is_present, REAL):  # a user who names the photos wants no others
        pairs += [_blurred(real_pairs(replace(data, sources=[name]).pairs()[1]), REAL_BLUR)] * REAL[name]
    look = replace(whole.objectives[0], name="look", module=policy.look, optimizer=muon(0.01))
    return [whole, replace(whole, draw=mixture(*pairs), objectives=[look])]


def _blurred(pairs: BatchSource, deviation: float) -> BatchSource:
    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        return pairs(rng, count) | {"blur": deviation * rng.standard_normal((count, features.COUNT), np.float32)}

    return draw


def denoiser_phase(denoiser: Denoiser, draw: BatchSource, steps: int, lr: float) -> Phase:
    def with_jitter(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        return with_noise_free(draw)(rng, count) | {"jitter": rng.triangular(0, 1, 1.4, count).astype(np.float32)}

    def figures(batch: Batch) -> dict[str, torch.Tensor]:
        return {"PSNR": psnr(*_denoise(denoiser, batch))}

    objective = Objective("denoiser", denoiser, lambda batch: denoising_loss(*_denoise(denoiser, batch)), muon(lr))
    return Phase(steps, 16, with_jitter, [objective], replayable=True, figures=figures)


def tone_phase(policy: Policy, draw: BatchSource, steps: int, lr: float) -> Phase:
    objective = Objective("tone", policy, partial(tone_loss, policy), muon(lr))
    return Phase(steps, 68, draw, [objective], mixed_precision=False, replayable=True)


def _denoise(denoiser: Denoiser, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
    """The denoiser's output and its target, both lifted."""
    # In use the gain suits the whole photo, so a patch may be lifted well past mid grey, or hardly at all.
    gain = (viewing_gain(batch["low"]) ** batch["jitter"].view(-1, 1, 1, 1)).clamp_max(MAX_GAIN)
    return denoiser(lift(batch["low"], gain), gain), lift(batch["dark"], gain)


def tone_loss(policy: Policy, batch: Batch) -> torch.Tensor:
    """The error as it is, and at the reference's brightness: that one is less a matter of taste."""
    choice = policy(Scene.whole(batch["low"]), blur=batch["blur"])
    low, clean = (batch[name][..., ::2, ::2].contiguous() for name in ("low", "clean"))
    toned = choice.render(low, *(centres(side, low.device) for side in low.shape[2:]))
    matched = toned * (clean.mean((1, 2, 3), keepdim=True) / (toned.mean((1, 2, 3), keepdim=True) + 1e-4))
    return (log_error(toned, clean, 2e-3) + log_error(matched.clamp(max=1), clean, 2e-3)).mean()
