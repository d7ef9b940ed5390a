"""How NAI2 is trained: on dark photos alone, with its two parts updated in turn."""

from dataclasses import dataclass

import torch

from ..batches import Batch, Draw, random_crops
from ..curves import lift, viewing_gain
from ..losses import log_error, noise_free, structure_loss
from ..noisy_patches import many_cameras
from ..sources import Sources
from ..training import Objective, Phase, adam, constant, muon
from .losses import noise_removal_loss, recovery_loss
from .network import PAPER_WIDTHS, Nai2

BATCH = 16
TURN = 50  # successive updates of one part


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's, with its authors' LOL values for what it does not print."""

    widths: tuple[int, ...] = PAPER_WIDTHS
    gate: float = 0.0
    lifted: bool = False
    warm_up: int = 0  # steps of the denoiser alone, on synthetic pairs
    steps: int = 4000
    crop: int = 128
    k: float = 10.0
    interpolator_rate: float = 1e-4
    denoiser_rate: float = 1e-4


_NARROW = {"widths": (16, 32, 64, 96), "lifted": True, "crop": 64}
RECIPES = {
    "paper": Recipe(),
    "shipped": Recipe(**_NARROW, gate=0.002, warm_up=5000, steps=600, k=3, denoiser_rate=1e-6),  # type: ignore[arg-type]
    "quick": Recipe(**_NARROW, gate=0.002, warm_up=300, steps=300, k=3, denoiser_rate=1e-6),  # type: ignore[arg-type]
}


def plan(preset: str, sources: Sources) -> tuple[Nai2, list[Phase]]:
    recipe = RECIPES[preset]
    network = Nai2(recipe.widths, recipe.gate, recipe.lifted)
    dark = sources.patches() if sources.is_patch_set else random_crops({"low": sources.dark_photos()}, recipe.crop)
    phases = [alternating_phase(network, dark, recipe)]
    if recipe.warm_up:
        pairs = dark if sources.is_patch_set else many_cameras(sources.clean_photos(own=False)[0], recipe.crop)
        phases.insert(0, warm_up_phase(network, pairs, recipe.warm_up))
    return network, phases


def warm_up_phase(network: Nai2, pairs: Draw, steps: int) -> Phase:
    def loss(batch: Batch) -> torch.Tensor:
        gain = viewing_gain(batch["low"])
        output, target = lift(network.denoiser(batch["low"]), gain), lift(noise_free(batch), gain)
        return log_error(output, target, 1e-4).mean() + 5 * structure_loss(output, target)

    return Phase(steps, BATCH, pairs, [Objective("warm-up", network.denoiser, loss, muon(0.015))])


def alternating_phase(network: Nai2, dark: Draw, recipe: Recipe) -> Phase:
    def recovery(batch: Batch) -> torch.Tensor:
        with torch.no_grad():
            denoised = network.denoiser(batch["low"])
        return recovery_loss(network.interpolator(denoised))

    def noise_removal(batch: Batch) -> torch.Tensor:
        return noise_removal_loss(network.denoiser(batch["low"]), batch["low"], k=recipe.k)

    parts = (
        ("recovery", network.interpolator, recovery, adam(recipe.interpolator_rate)),
        ("noise removal", network.denoiser, noise_removal, adam(recipe.denoiser_rate)),
    )
    objectives = [
        Objective(*part, schedule=constant, clip=0.01, active=lambda step, turn=turn: step // TURN % 2 == turn)  # type: ignore[misc]
        for turn, part in enumerate(parts)
    ]
    return Phase(recipe.steps, BATCH, dark, objectives)
