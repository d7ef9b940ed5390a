"""How Progressive Retinex is trained: every round is supervised, on Eq. 8 patches."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from ...support.errors import UserError
from ...synth import EQ8
from ...training.batches import Batch, BatchSource, mixture, synthetic_patches
from ...training.data import TrainingData
from ...training.phases import Objective, Phase, adam
from .network import PATCH, ProgressiveNet

ADAM_STEPS = {"quick": 500, "shipped": 6000}
MSE_STEPS = {"quick": 500, "shipped": 1200}  # longer runs fit the synthetic patches better, and real photos worse
CANDIDATES = 3  # patches that are cut for each one that is well exposed
ADAM_BATCH, ADAM_LR = 48, 1e-3
T_OFFSET, SIGMA_OFFSET = 0.05, 0.02  # below these, an error counts as absolute and not as a share


def plan(preset: str, data: TrainingData, *, as_published: bool = False) -> tuple[ProgressiveNet, list[Phase]]:
    network = ProgressiveNet()
    if data.is_patch_set:
        draw = mixture(*map(_checked, data.each()))
    elif as_published:
        draw = well_exposed(eq8_patches(data.clean_photos()[0], lighter=False))
    else:
        draw = eq8_patches(data.clean_photos()[0], lighter=preset != "paper")
    if preset == "paper":
        phase = paper_phase(network, draw)
    else:
        phase = adam_phase(
            network, draw, (MSE_STEPS if as_published else ADAM_STEPS)[preset], relative=not as_published
        )
    return network, [replace(phase, figures=partial(errors, network))]


plan_as_published = partial(plan, as_published=True)


def well_exposed(patches: BatchSource) -> BatchSource:
    """Those whose sources are brightest. A shadow that is labelled as fully lit teaches IM-Net to read t too high."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        batch = patches(rng, CANDIDATES * count)
        rows = np.argsort(batch["clean"].mean((1, 2, 3)))[-count:]
        return {name: array[rows] for name, array in batch.items()}

    return draw


def eq8_patches(photos: list[np.ndarray], *, lighter: bool) -> BatchSource:
    """Eq. 8 as published. `lighter` mixes in darker patches with less noise, as real cameras give."""
    cameras = [EQ8]
    if lighter:
        cameras += [
            replace(EQ8, t=(0, 0.6), sigma_s=(0, 0.04), sigma_c=(0, 0.015)),
            replace(EQ8, t=(0, 0.3), sigma_s=(0, 0.02), sigma_c=(0, 0.008), crf=("60",)),
        ]
    return mixture(*(synthetic_patches(photos, camera, PATCH) for camera in cameras))


def paper_phase(network: ProgressiveNet, draw: BatchSource) -> Phase:
    """As published, but for clipping the gradient's norm at 1, without which it often diverges."""
    sgd = partial(torch.optim.SGD, lr=0.005, momentum=0.9, weight_decay=5e-6)
    objective = Objective("MSE", network, partial(plain_loss, network), sgd, lambda done: 0.5 ** int(5 * done))
    return Phase(50_000, 128, draw, [objective], replayable=True)


def adam_phase(network: ProgressiveNet, draw: BatchSource, steps: int, *, relative: bool = True) -> Phase:
    name, loss = ("relative", relative_loss) if relative else ("MSE", plain_loss)
    objective = Objective(name, network, partial(loss, network), adam(ADAM_LR))
    return Phase(steps, ADAM_BATCH, draw, [objective], replayable=True)


def plain_loss(network: ProgressiveNet, batch: Batch) -> torch.Tensor:
    t, sigma = network(batch["low"])
    return (t - batch["t"]).square().mean() + (sigma - batch["sigma"]).square().mean()


def relative_loss(network: ProgressiveNet, batch: Batch) -> torch.Tensor:
    """Errors as shares of the truth. We divide by t, so plain MSE is far too lenient where it is small."""
    t, sigma = network(batch["low"])
    errors = (t - batch["t"]) / (batch["t"] + T_OFFSET), (sigma - batch["sigma"]) / (batch["sigma"] + SIGMA_OFFSET)
    return errors[0].square().mean() + errors[1].square().mean()


def errors(network: ProgressiveNet, batch: Batch) -> dict[str, torch.Tensor]:
    """The last round's mean absolute errors."""
    t, sigma = (rounds[-1] for rounds in network(batch["low"]))
    return {
        "error in t": (t - batch["t"]).abs().mean(),
        "error in σ (0–255)": 255 * (sigma - batch["sigma"]).abs().mean(),
    }


def _checked(data: TrainingData) -> BatchSource:
    some = (draw := data.patches())(np.random.default_rng(0), 64)
    if some["low"].shape[1] != PATCH or "exposure" in some:
        cure = f"make {data.sources[0]} with synth's defaults"
        raise UserError(f"progretinex needs {PATCH}×{PATCH} Eq. 8 patches: {cure}")
    return draw
