"""NAI2's Tables 5 and 6 (models M1 to M8), and its measures of smoothness (Fig. 6) and stability (Fig. 10)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch

from ...baselines.enhance.losses import sci_loss, zerodce_loss
from ...data.catalogue import name_or_sample
from ...datasets import Dataset
from ...enhancement import enhance
from ...methods import Method, get_enhancer
from ...models.nai2.losses import noise_removal_loss, recovery_loss
from ...models.nai2.network import Nai2, noise_level
from ...models.nai2.recipe import RECIPES, Hyperparameters, alternating_phase
from ...support.arrays import to_float
from ...support.tensors import resident, to_tensor
from ...training.batches import Batch, random_crops
from ...training.phases import Phase, cosine, muon
from ..runner import Row
from ..tables import Table
from .comparison import Scores
from .illumination import measure_illumination, second_exposures, squared_error
from .trials import Experiment, Outcome, Trial, apply, held_out_set, training_set

FULL = "nai2"


@dataclass(frozen=True)
class Variant:
    about: str
    network: Mapping[str, Any] = field(default_factory=dict)  # keywords of `Nai2`
    brightening: Literal["recovery", "zerodce", "sci"] = "recovery"  # the interpolator's loss
    adaptive: bool = True  # whether the denoiser's loss follows each crop's noise level


_ALONE = {"denoise": "never"}
VARIANTS = {
    "M1": Variant("no denoiser", _ALONE),
    "M2": Variant("SCI's network in place of the interpolator", {"sci": True}),
    "M3": Variant("the denoiser is not told the noise level", {"informed": False}),
    "M4": Variant("brighten first, then denoise", {"denoise": "last"}),
    "M5": Variant("no denoiser; Zero-DCE's loss", _ALONE, "zerodce"),
    "M6": Variant("no denoiser; SCI's loss", _ALONE, "sci"),
    "M7": Variant("no denoiser; the recovery loss (the same as M1)", _ALONE),
    "M8": Variant("one smoothing weight for all noise levels", adaptive=False),
    FULL: Variant("the whole method"),
}
# Rows of the two figures -> their names in the registry.
PEERS = {"nai2 (shipped)": "nai2", **{name: name for name in ("ii", "lime", "zerodce", "ruas", "sci")}}

# No supervised warm-up, unlike the shipped weights: it would leave the losses under test nothing to do.
_SHORT = Hyperparameters(
    widths=(12, 24), lifted=True, steps=1600, crop=32, k=3, interpolator_lr=2e-3, denoiser_lr=0.015
)
# The recipe, and how many test pairs and photos for the smoothness are used.
PRESETS = {
    "quick": (replace(_SHORT, steps=200, interpolator_lr=1e-2), 6, 2),
    "shipped": (_SHORT, None, 50),
    "paper": (RECIPES["paper"], None, None),
}


def plan(preset: str, dataset: str | None = None, split: str = "test", bits: int | None = None) -> Experiment:
    """Each variant learns from the dark photos of `dataset` alone, and is scored on its held-out pairs."""
    recipe, pair_count, quiet_count = PRESETS[preset]
    name = dataset or name_or_sample("lol")
    train = training_set(name, bits)
    train.require(side=recipe.crop)
    test = held_out_set(name, split, train, count=pair_count, bits=bits)
    test.require(pairs=True)
    # Noise would count as roughness, so the paper measures smoothness on MIT.
    quiet = held_out_set(dataset or name_or_sample("mit"), split, train, count=quiet_count, bits=bits)
    trials = [
        Trial(method, partial(_run_variant, method, test), partial(build, variant, recipe, preset == "paper", train))
        for method, variant in VARIANTS.items()
        if method != "M7"
    ]
    ready = {row: get_enhancer(peer).readiness() for row, peer in PEERS.items()}
    peers = [row for row in PEERS if ready[row] == "yes"]
    trials += [Trial(row, partial(_run_peer, row, get_enhancer(PEERS[row]), test, quiet)) for row in peers]
    return Experiment(
        "NAI2's ablations",
        {"Trained on the dark photos of": train, "Tested on": test, "Smoothness measured on": quiet},
        trials,
        partial(_tables, peers),
        [*((FULL, method) for method in ("M1", "M2", "M3", "M4", "M8")), ("M7", "M5"), ("M7", "M6")],
        [
            f"Each variant took {recipe.steps:,} steps on crops of {recipe.crop}×{recipe.crop} with no references, "
            f"its two parts in turn. The denoiser's widths are {recipe.widths}, and k is {recipe.k:g}.",
            "The published figures are from the authors' own split of LOL-v2: compare differences, not levels.",
            *(f"{row} was left out: {state.replace('no: ', 'run ')}" for row, state in ready.items() if state != "yes"),
        ],
        metrics=("psnr", "ssim", "loe"),
        seeds=2 if preset == "shipped" else 1,
    )


def build(
    variant: Variant, recipe: Hyperparameters, as_published: bool, train: Dataset
) -> tuple[Nai2, Sequence[Phase]]:
    """NAI2's alternating phase, with the variant's losses."""
    network = Nai2(recipe.widths, recipe.gate, recipe.lifted, **variant.network)
    photos = [case.low for case in train.load()]
    typical = None if variant.adaptive else torch.cat([noise_level(to_tensor(photo)) for photo in photos]).mean().item()

    def brightening(batch: Batch) -> torch.Tensor:
        with torch.no_grad():
            dark = network.denoiser(batch["low"]) if network.denoise == "first" else batch["low"]
        if variant.brightening == "recovery":
            return recovery_loss(network.interpolator(dark))
        dark = dark.clamp_min(1e-4)  # so that the illumination can be read off at black too
        bright = network.interpolator(dark)
        with torch.autocast(dark.device.type, enabled=False):
            if variant.brightening == "sci":
                return sci_loss(dark, dark / bright)
            return zerodce_loss(dark, bright, dark / bright)

    def denoising(batch: Batch) -> torch.Tensor:
        # Always the dark image's level. The brightened one's would smooth a hundred times harder.
        level = noise_level(batch["low"]) if typical is None else resident((typical,), batch["low"].device)
        with torch.no_grad():
            noisy = network.interpolator(batch["low"]) if network.denoise == "last" else batch["low"]
        # In units of each crop's noise, or a few bright crops take all of a short run. The best output is the same.
        unit = 1 if as_published else noise_level(noisy).clamp_min(1 / 255)
        return noise_removal_loss(network.denoiser(noisy) / unit, noisy / unit, k=recipe.k, level=level)

    phase = alternating_phase(network, random_crops({"low": photos}, recipe.crop), recipe)
    first, second = phase.objectives
    first, second = replace(first, loss=brightening), replace(second, loss=denoising)
    if not as_published:
        first = replace(first, schedule=cosine)
        second = replace(second, schedule=cosine, optimizer=muon(recipe.denoiser_lr))
    return network, [replace(phase, objectives=[first] if network.denoise == "never" else [first, second])]


def _run_variant(method: str, test: Dataset, network: Nai2, device: torch.device) -> Iterator[Outcome | Row]:
    found = list(_run(method, test, lambda image: apply(network, image, device)))
    yield from found
    if method == "M1":  # the paper lists this one model under two names
        yield from (replace(one, method="M7") if isinstance(one, Outcome) else one | {"method": "M7"} for one in found)


def _run_peer(
    method: str, peer: Method, test: Dataset, quiet: Dataset, _network: None, device: torch.device
) -> Iterator[Outcome | Row]:
    def brighten(image: np.ndarray) -> np.ndarray:
        return enhance(to_float(image), peer, device=device)

    yield from _run(method, test, brighten)
    for case in quiet.load():
        figures = measure_illumination(case.low, brighten(case.low))
        yield {"dataset": quiet.name, "method": method, "image": case.name} | figures


def _run(method: str, test: Dataset, brighten: Callable[[np.ndarray], np.ndarray]) -> Iterator[Outcome | Row]:
    for case in test.load():
        yield Outcome(method, case, brighten(case.low))
    for name, pair in second_exposures(test).items():
        instability = squared_error(*map(brighten, pair))
        yield {"dataset": test.name, "method": method, "image": name, "instability": instability}


def _tables(peers: Sequence[str], scores: Scores) -> list[Table]:
    def table(title: str, methods: Sequence[str]) -> Table:
        return scores.table(title, {method: VARIANTS[method].about for method in (*methods, FULL)})

    smoothness = [
        {"method": method, **{name: scores.cell(method, name, 4) for name in ("roughness", "departure")}}
        for method in peers
    ]
    tables = [
        table("NAI2's Table 5: the modules", ("M1", "M2", "M3", "M4")),
        table("NAI2's Table 6: the losses", ("M5", "M6", "M7", "M8")),
        Table(
            "NAI2's Fig. 6: the illumination y = input / output",
            pd.DataFrame(smoothness),
            best={"roughness": "min", "departure": "min"},
            notes=["Roughness is the mean |∇y|. Departure is the MSE between y and the input, each less its mean."],
        ),
    ]
    if "instability" in scores.rows:
        names = ", ".join(scores.rows.dropna(subset="instability")["image"].unique())
        rows = [{"method": method, "MSE": scores.cell(method, "instability", 4)} for method in (FULL, *peers)]
        title = "NAI2's Fig. 10: the difference between the outputs for two dark exposures of one scene"
        tables.append(Table(title, pd.DataFrame(rows), best={"MSE": "min"}, notes=[f"Exposures: {names}."]))
    return tables
