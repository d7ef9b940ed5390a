"""How NAI2 is trained: on dark photos alone, with its two parts updated in turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
import torch

from ...synth.camera.presets import REDUCED
from ...training.batches import Batch, BatchSource, random_crops, synthetic_patches
from ...training.data import TrainingData
from ...training.phases import Objective, Phase, adam, constant, cosine, muon
from ..curves import MID_GREY, lift, odds, viewing_gain
from ..losses import denoising_loss, log_error
from ..noisy_patches import many_cameras, with_noise_free
from .losses import noise_removal_loss, recovery_loss, total_variation_loss
from .network import PAPER_WIDTHS, Nai2

BATCH = 16
TURN = 50  # successive updates of one part
GRADIENT_LIMIT = 0.01
DENOISER_CROP, DENOISER_WARM_UP_LR = 64, 0.015
INTERPOLATOR_LEAST_STEPS, INTERPOLATOR_WARM_UP_LR = 300, 1e-3
SCENE_SIDE, SCENE_CROP, SCENE_EXPOSURES = 56, 48, (0.008, 0.3)  # the interpolator sees nearly whole scenes, reduced
MEAN_RANGE, LOG_OFFSET = (0.01, 0.99), 1e-2  # these keep its target's odds and its error's logarithms finite


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are the paper's, with its authors' LOL values for what it does not print."""

    widths: tuple[int, ...] = PAPER_WIDTHS
    gate: float = 0.0
    lifted: bool = False
    warm_up: int = 0  # the denoiser's steps on synthetic pairs, which come first; the interpolator gets a quarter
    steps: int = 4000
    crop: int = 128
    k: float = 10.0
    tv: float | None = None  # λ of Eq. 8 as it is printed, in place of the program's form with k
    interpolator_lr: float = 1e-4
    denoiser_lr: float = 1e-4
    schedule: Callable[[float], float] = constant


_SHIPPED = Hyperparameters(
    widths=(16, 32, 64, 96),
    gate=0.002,
    lifted=True,
    warm_up=4000,
    steps=200,
    k=3,
    interpolator_lr=1e-5,
    denoiser_lr=1e-6,
)
RECIPES = {"paper": Hyperparameters(), "shipped": _SHIPPED, "quick": replace(_SHIPPED, warm_up=450, steps=100, crop=64)}

_PRINTED = Hyperparameters(
    widths=(16, 32, 48), crop=64, tv=1.5, interpolator_lr=1e-3, denoiser_lr=1e-3, schedule=cosine
)
AS_PRINTED = {
    "paper": Hyperparameters(tv=_PRINTED.tv),
    "shipped": _PRINTED,
    "quick": replace(_PRINTED, steps=600, crop=32, interpolator_lr=3e-3),
}


def plan_as_printed(preset: str, data: TrainingData) -> tuple[Nai2, list[Phase]]:
    """The paper's network and its two losses, on one dataset's dark photos, with nothing added."""
    recipe = AS_PRINTED[preset]
    network = Nai2(recipe.widths)
    dark = data.patches() if data.is_patch_set else random_crops({"low": data.dark_photos(["lol"])}, recipe.crop)
    return network, [alternating_phase(network, dark, recipe)]


def plan(preset: str, data: TrainingData) -> tuple[Nai2, list[Phase]]:
    recipe = RECIPES[preset]
    network = Nai2(recipe.widths, recipe.gate, recipe.lifted)
    dark = data.patches() if data.is_patch_set else random_crops({"low": data.dark_photos()}, recipe.crop)
    phases = []
    if recipe.warm_up:
        photos, thumbnails = data.clean_photos(own=False)
        phases += [
            denoiser_warm_up(
                network, dark if data.is_patch_set else many_cameras(photos, DENOISER_CROP), recipe.warm_up
            ),
            interpolator_warm_up(network, thumbnails, max(recipe.warm_up // 4, INTERPOLATOR_LEAST_STEPS)),
        ]
    return network, [*phases, alternating_phase(network, dark, recipe)]


def denoiser_warm_up(network: Nai2, pairs: BatchSource, steps: int) -> Phase:
    def loss(batch: Batch) -> torch.Tensor:
        gain = viewing_gain(batch["low"])
        return denoising_loss(lift(network.denoiser(batch["low"]), gain), lift(batch["dark"], gain))

    objective = Objective("denoiser warm-up", network.denoiser, loss, muon(DENOISER_WARM_UP_LR))
    return Phase(steps, BATCH, with_noise_free(pairs), [objective], replayable=True)


def interpolator_warm_up(network: Nai2, thumbnails: list[np.ndarray], steps: int) -> Phase:
    """On whole scenes, reduced. The recovery loss accepts any brightness in a wide band; this picks the place in it."""

    def loss(batch: Batch) -> torch.Tensor:
        clean = batch["clean"]
        metered = lift(clean, odds(MID_GREY) / odds(clean.mean((1, 2, 3), keepdim=True).clamp(*MEAN_RANGE)))
        return log_error(network.interpolator(batch["dark"]), (clean + metered) / 2, LOG_OFFSET).mean()

    scenes = [cv2.resize(thumbnail, (SCENE_SIDE,) * 2, interpolation=cv2.INTER_AREA) for thumbnail in thumbnails]
    pairs = synthetic_patches(scenes, replace(REDUCED, exposure=SCENE_EXPOSURES, jpeg_share=0), SCENE_CROP)
    objective = Objective("interpolator warm-up", network.interpolator, loss, adam(INTERPOLATOR_WARM_UP_LR))
    return Phase(steps, BATCH, pairs, [objective], mixed_precision=False, replayable=True)


def alternating_phase(network: Nai2, dark: BatchSource, recipe: Hyperparameters) -> Phase:
    def recovery(batch: Batch) -> torch.Tensor:
        with torch.no_grad():
            denoised = network.denoiser(batch["low"])
        return recovery_loss(network.interpolator(denoised))

    def noise_removal(batch: Batch) -> torch.Tensor:
        u, x = network.denoiser(batch["low"]), batch["low"]
        return total_variation_loss(u, x, weight=recipe.tv) if recipe.tv else noise_removal_loss(u, x, k=recipe.k)

    parts = (
        ("recovery", network.interpolator, recovery, adam(recipe.interpolator_lr)),
        ("noise removal", network.denoiser, noise_removal, adam(recipe.denoiser_lr)),
    )
    objectives = [
        Objective(*part, schedule=recipe.schedule, clip=GRADIENT_LIMIT, active=partial(_has_turn, turn))
        for turn, part in enumerate(parts)
    ]
    return Phase(recipe.steps, BATCH, dark, objectives, replayable=True)


def _has_turn(part: int, step: int) -> bool:
    return step // TURN % 2 == part
