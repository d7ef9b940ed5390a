"""NAI2's Table 2: does a blind denoiser gain from being told the Eq. 3 noise level?"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
import torch
from torch import nn

from ...baselines.denoise import bm3d
from ...baselines.denoise.cbdnet import CBDNet
from ...baselines.denoise.dncnn import DNCNN, IRCNN, ResidualStack
from ...data.catalogue import name_or_sample
from ...datasets import Case, Dataset
from ...estimation import estimate_noise
from ...methods import ESTIMATORS
from ...models.gradient import first_order
from ...support.arrays import to_float
from ...training.batches import Batch, BatchSource, random_crops
from ...training.phases import Objective, Phase, adam, muon
from ..published import published_figures
from ..tables import Table
from .comparison import Scores
from .trials import Experiment, Outcome, Trial, apply, held_out_set, training_set

TRAINING_SIGMAS, TEST_SIGMAS = (2, 50), (5, 35)
INFORMED = "+level"
TRUTH = "true"

NETWORKS: dict[str, Callable[..., nn.Module]] = {
    "ircnn": partial(ResidualStack, IRCNN),
    "dncnn": partial(ResidualStack, DNCNN),
    "cbdnet": CBDNet,
}
PUBLISHED = published_figures("denoise")


@dataclass(frozen=True)
class Budget:
    steps: int
    batch: int
    crop: int
    muon: bool = True


# The budget, the number of test images, and the side that they are cut to.
PRESETS = {
    "quick": (Budget(32, 6, 24), 6, 128),
    "shipped": (Budget(500, 8, 32), 50, 128),
    "paper": (Budget(4000, 16, 128, muon=False), 99, 1024),  # it gives no batch or crop: these are its enhancer's
}


def plan(preset: str, dataset: str | None = None, split: str = "test", bits: int | None = None) -> Experiment:
    """The dark photos of `dataset` are taken as free of noise, and white noise is added to them."""
    budget, count, side = PRESETS[preset]
    dataset = dataset or name_or_sample("mit")
    train = training_set(dataset, bits)
    test = held_out_set(dataset, split, train, count=count, side=side, bits=bits)
    train.require(side=budget.crop)
    test.require(side=max(estimator.min_side for estimator in ESTIMATORS.values()))
    trials = [
        Trial(method, partial(_run_network, method, test, count), partial(build, method, train, budget))
        for method in PUBLISHED
    ]
    trials += [Trial(f"bm3d+{name}", partial(_run_bm3d, name, test, count)) for name in (*ESTIMATORS, TRUTH)]
    return Experiment(
        "Denoising under an estimated noise level",
        {"Trained on the dark photos of": train, "Tested on those of": test},
        [*trials, Trial("noisy", partial(_run_nothing, test, count))],
        _tables,
        [*((name + INFORMED, name) for name in NETWORKS), ("bm3d+gradient1", f"bm3d+{TRUTH}")],
        [
            f"Each network took {budget.steps:,} steps of {'Muon' if budget.muon else 'Adam'} on {budget.batch} crops "
            f"of {budget.crop}×{budget.crop}, at σ from {TRAINING_SIGMAS[0]} to {TRAINING_SIGMAS[1]}. The {count} test "
            f"images have σ from {TEST_SIGMAS[0]} to {TEST_SIGMAS[1]}. The noise is white and is not clipped."
        ],
    )


def build(method: str, train: Dataset, budget: Budget) -> tuple[nn.Module, Sequence[Phase]]:
    network = NETWORKS[method.removesuffix(INFORMED)](informed=method.endswith(INFORMED))
    draw = with_white_noise(random_crops({"clean": [case.low for case in train.load()]}, budget.crop))

    def loss(batch: Batch) -> torch.Tensor:
        return (_denoise(network, batch["low"]) - batch["clean"]).square().mean()

    objective = Objective("MSE", network, loss, muon(0.025) if budget.muon else adam(1e-4))
    return network, [Phase(budget.steps, budget.batch, draw, [objective], replayable=True)]


def with_white_noise(crops: BatchSource) -> BatchSource:
    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        clean = crops(rng, count)["clean"]
        sigma = rng.uniform(*TRAINING_SIGMAS, (count, 1, 1, 1)).astype(np.float32) / 255
        return {"low": clean + sigma * rng.standard_normal(clean.shape, np.float32), "clean": clean}

    return draw


def noisy_cases(test: Dataset, count: int) -> Iterator[tuple[Case, float]]:
    """The same noisy images for every method and seed, at evenly spread levels. Too few photos are used again."""
    rng = np.random.default_rng(0)
    for sigma, photo in zip(rng.permutation(np.linspace(*TEST_SIGMAS, count)), cycle(test.load())):
        clean = to_float(photo.low)
        noisy = clean + np.float32(sigma / 255) * rng.standard_normal(clean.shape, np.float32)
        yield Case(f"{photo.name} at {sigma:.1f}", noisy, clean, photo.dataset), float(sigma)


def _denoise(network: nn.Module, noisy: torch.Tensor) -> torch.Tensor:
    return network(noisy, first_order(noisy))


def _run_network(method: str, test: Dataset, count: int, network: nn.Module, device: torch.device) -> Iterator[Outcome]:
    parameters = sum(parameter.numel() for parameter in network.parameters())
    for case, sigma in noisy_cases(test, count):
        output = apply(partial(_denoise, network), case.low, device)
        yield Outcome(method, case, output, {"sigma": sigma, "parameters": parameters})


def _run_bm3d(estimator: str, test: Dataset, count: int, _network: None, device: torch.device) -> Iterator[Outcome]:
    for case, sigma in noisy_cases(test, count):
        level = sigma / 255 if estimator == TRUTH else estimate_noise(case.low, estimator, device=device)
        facts = {"sigma": sigma, "abe": abs(255 * level - sigma)}
        yield Outcome(f"bm3d+{estimator}", case, bm3d(case.low, level), facts)


def _run_nothing(test: Dataset, count: int, _network: None, _device: torch.device) -> Iterator[Outcome]:
    for case, sigma in noisy_cases(test, count):
        yield Outcome("noisy", case, case.low, {"sigma": sigma})


def _tables(scores: Scores) -> list[Table]:
    def measured(method: str) -> dict[str, object]:
        return {"method": method, **scores.cells(method)}

    networks = [
        measured(method)
        | {
            "M parameters": scores.by_seed(method, "parameters").mean() / 1e6,
            "psnr (published)": published["psnr"],
            "M parameters (published)": published["parameters"] / 1e6,
        }
        for method, published in PUBLISHED.items()
    ]
    classical = [
        measured(f"bm3d+{name}") | {"level's error": scores.cell(f"bm3d+{name}", "abe", 2)}
        for name in (*ESTIMATORS, TRUTH)
    ]
    return [
        Table("NAI2's Table 2: with and without the Eq. 3 level", pd.DataFrame(networks), notes=scores.spread_note()),
        Table("BM3D under each estimator's level", pd.DataFrame([*classical, measured("noisy")])),
    ]
