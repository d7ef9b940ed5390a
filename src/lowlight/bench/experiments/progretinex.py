"""Progressive Retinex's Tables 3, 4 and 5: the rounds, what is fed back, and whether the noise map is needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle

import numpy as np
import torch
from torch import nn

from ...baselines.denoise.dncnn import ResidualStack
from ...data.catalogue import name_or_sample
from ...datasets import Case, Dataset
from ...models.progretinex.network import PATCH, ProgressiveNet
from ...models.progretinex.pipeline import Finish, estimate_maps, restore, smooth_illumination
from ...models.progretinex.recipe import adam_phase, eq8_patches, paper_phase
from ...support.arrays import to_float
from ...support.tensors import to_tensor
from ...support.wording import counted
from ...synth import photograph
from ...training.batches import Batch, BatchSource
from ...training.phases import Objective, Phase, adam, muon
from ..tables import Table
from .comparison import Scores
from .trials import Experiment, Outcome, Trial, apply, held_out_set, training_set

# Plain division, with a filter narrow enough to show IM-Net's errors, and BM3D's gain as fitted on Eq. 8 images.
FINISH = Finish(radius=0.04, eps=1e-3, power=1.0, gamma=1.0, noise_gain=2.2)
ROUNDS = range(6)
PROPOSED = 4
LEVELS = (0.0, 0.04, 0.08, 0.12, 0.16, 0.2)
BASELINE_LAYERS = 15

ITERATIONS = [f"iter{rounds}" for rounds in ROUNDS]
INTERMEDIATES = [f"intermediate{rounds}" for rounds in ROUNDS[1:]]
CONSTANTS = [f"constant{level:.2f}" for level in LEVELS]


@dataclass(frozen=True)
class Budget:
    steps: int | None  # of Muon. None is the paper's SGD.
    baseline_steps: int
    baseline_batch: int


# The budget, the number of test images, and the side that they are cut to.
PRESETS = {
    "quick": (Budget(150, 50, 6), 8, 96),
    "shipped": (Budget(800, 500, 8), 50, 192),
    "paper": (Budget(None, 50_000, 128), 50, 1024),
}


def plan(preset: str, dataset: str | None = None, split: str = "test", bits: int | None = None) -> Experiment:
    """The networks learn from Eq. 8 patches of `bsds500`, and are scored on the photos of `dataset` under Eq. 8."""
    budget, count, side = PRESETS[preset]
    source = name_or_sample("bsds500")
    train = training_set(source)
    dataset = dataset or (source if split == "validation" else name_or_sample("cbsd68"))
    test = held_out_set(dataset, split, train, count=count, side=side, bits=bits)
    trials = [Trial("baseline", partial(_run_baseline, test, count), partial(build_baseline, train, budget))]
    trials += [
        Trial(method, partial(_run_rounds, test, count), partial(build, rounds, train, budget.steps))
        for rounds, method in enumerate(ITERATIONS)
    ]
    proposed = ITERATIONS[PROPOSED]
    training = f"for {budget.steps:,} steps of Muon" if budget.steps else "as published"
    rivals = ("iter0", "iter1", "baseline", INTERMEDIATES[PROPOSED - 1], *CONSTANTS)
    return Experiment(
        "Progressive Retinex's ablations",
        {"Trained on Eq. 8 patches from": train, f"Tested on {count} images made by Eq. 8 from": test},
        [*trials, Trial("bounds", partial(_run_bounds, test, count))],
        _tables,
        [*((proposed, rival) for rival in rivals), (INTERMEDIATES[0], INTERMEDIATES[-1])],
        [
            f"Each number of rounds is its own model, trained {training}. "
            f"The baseline took {budget.baseline_steps:,} steps on {budget.baseline_batch} patches.",
            "The paper does not say how dark or noisy its test images were: compare differences, not levels.",
        ],
        seeds=2 if preset == "shipped" else 1,
    )


def build(rounds: int, train: Dataset, steps: int | None) -> tuple[nn.Module, Sequence[Phase]]:
    network, draw = ProgressiveNet(rounds), _patches(train)
    if steps is None:
        return network, [paper_phase(network, draw)]
    phase = adam_phase(network, draw, steps)
    return network, [replace(phase, objectives=[replace(one, optimizer=muon(0.01)) for one in phase.objectives])]


def build_baseline(train: Dataset, budget: Budget) -> tuple[nn.Module, Sequence[Phase]]:
    """Our reading of the paper's "15-layer residual network": DnCNN's shape, from the dark patch to the clean one."""
    network = ResidualStack([1] * BASELINE_LAYERS)

    def loss(batch: Batch) -> torch.Tensor:
        return (network(batch["low"]) - batch["clean"]).square().mean()

    objective = Objective("MSE", network, loss, muon(0.025) if budget.steps else adam(1e-3))
    return network, [Phase(budget.baseline_steps, budget.baseline_batch, _patches(train), [objective], replayable=True)]


def dark_cases(test: Dataset, count: int) -> Iterator[tuple[Case, float, float]]:
    """The same dark images for every method and seed, each with its true t and noise level."""
    for index, photo in zip(range(count), cycle(test.load())):
        frame = photograph(photo.reference, "eq8", seed=index)
        yield replace(photo, name=f"{photo.name} frame {index}", low=to_float(frame["low"])), frame["t"], frame["sigma"]


def feed_back_images(network: ProgressiveNet, image: np.ndarray, device: torch.device) -> Iterator[np.ndarray]:
    """Table 4, as we read it: IM-Net sees the last denoised result, and NM-Net the image that was just brightened."""
    while True:
        t = smooth_illumination(image, estimate_maps(network, to_tensor(image, device))[0], FINISH)
        bright = (image / t[..., None]).clip(0, 1)
        sigma = estimate_maps(network, to_tensor(bright, device))[1]
        yield (image := restore(bright, np.ones_like(t), sigma, FINISH))


def _patches(train: Dataset) -> BatchSource:
    train.require(side=PATCH)
    return eq8_patches([case.reference for case in train.load()], lighter=False)


def _run_rounds(test: Dataset, count: int, network: ProgressiveNet, device: torch.device) -> Iterator[Outcome]:
    for case, true_t, true_sigma in dark_cases(test, count):
        t, sigma = estimate_maps(network, to_tensor(case.low, device))
        errors = {"t_error": float(abs(t - true_t).mean()), "sigma_error": float(255 * abs(sigma - true_sigma).mean())}
        yield Outcome(ITERATIONS[network.rounds], case, restore(case.low, t, sigma, FINISH), errors)
        if network.rounds == 0:  # these two networks were trained to need nothing but an image
            for method, output in zip(INTERMEDIATES, feed_back_images(network, case.low, device), strict=False):
                yield Outcome(method, case, output)
        if network.rounds == PROPOSED:
            for method, level in zip(CONSTANTS, LEVELS, strict=True):
                yield Outcome(method, case, restore(case.low, t, np.full_like(t, level), FINISH))


def _run_baseline(test: Dataset, count: int, network: nn.Module, device: torch.device) -> Iterator[Outcome]:
    for case, _, _ in dark_cases(test, count):
        yield Outcome("baseline", case, apply(network, case.low, device))


def _run_bounds(test: Dataset, count: int, _network: None, _device: torch.device) -> Iterator[Outcome]:
    for case, t, sigma in dark_cases(test, count):
        ones = np.ones(case.low.shape[:2], np.float32)
        yield Outcome("input", case, case.low)
        yield Outcome("oracle", case, restore(case.low, t * ones, sigma * ones, FINISH))


def _tables(scores: Scores) -> list[Table]:
    rounds = {
        "input": "the dark image",
        "baseline": f"a residual network of {BASELINE_LAYERS} layers",
        **{method: counted(count, "round") for count, method in enumerate(ITERATIONS)},
        "iter0": "the two networks, each alone",
        "oracle": "the true t and noise level",
    }
    proposed = {ITERATIONS[PROPOSED]: "as proposed"}
    passes = {method: f"after pass {count}" for count, method in enumerate(INTERMEDIATES, 1)}
    levels = {method: f"level {level:g}" for method, level in zip(CONSTANTS, LEVELS, strict=True)}
    return [
        scores.table("Progressive Retinex's Table 3: rounds", rounds),
        scores.table("Progressive Retinex's Table 4: intermediate images as input", passes | proposed),
        scores.table("Progressive Retinex's Table 5: a constant level in place of NM-Net's", levels | proposed),
    ]
