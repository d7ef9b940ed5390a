"""Is this data any good? One small denoiser learns from each source of pairs, and is scored on real ones."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

from ...data.catalogue import name_or_sample
from ...datasets import Dataset, load_datasets
from ...models.curves import lift, viewing_gain
from ...models.dawn.denoiser import TILE, Denoiser
from ...models.dawn.recipe import CROP, denoiser_phase
from ...models.nai2.interpolator import enhance_by_mean
from ...ops.tiles import tiled
from ...support.arrays import to_float
from ...support.errors import UserError, unknown_name
from ...synth import Camera, PatchSet, calibrate, load_camera
from ...synth.camera import CAMERAS
from ...synth.recipe import table_hashes
from ...training.batches import BatchSource, patch_rows, random_crops, synthetic_patches
from ...training.phases import Phase
from ..noise.sources import same_exposure
from ..tables import Table
from .comparison import Scores
from .noise_match import REAL, SIDE, Noise, camera_noise, draw_noises, noise_free, real_noise, white_noise
from .trials import Experiment, Outcome, Trial, apply, held_out_set, training_set

SOURCES = {
    "gamma": "a power of 2 to 5, and white noise of up to 25 grey levels",
    "eq8": "Eq. 8 of Progressive Retinex",
    "generic": "the generic camera",
    "calibrated": "a camera fitted to the dark training photos",
    "real": "the real training pairs",
}
UNTRAINED = "none"
LEARNING_RATE = 0.015
WHITE_NOISE = 25
DETAILS = ("ssim_luma", "psnr_gtmean")  # a table of several datasets leaves them to the CSV files
TONED = (
    "The references of {} are brighter than the photos, so outputs go through the `ii` curve, which is the same for "
    "every source and never sees the reference. PSNR mostly judges that curve: read SSIM."
)
KL = (
    "kl is the KL divergence from the histogram of the test photos' noise to that of the source's noise on the same "
    "references; lower is closer. For `real` it is the training pairs' noise, on their own references."
)

# The denoiser's widths, its steps, and the default number of seeds.
PRESETS = {"quick": ((16, 32), 160, 1), "shipped": ((24, 32, 48), 800, 3), "paper": ((32, 48, 64), 20_000, 5)}


@dataclass(frozen=True)
class Pairs:
    """One camera's real pairs. If they have equal exposures, a reference is its photo without the noise."""

    train: Dataset
    test: Dataset
    equal_exposure: bool


def plan(
    preset: str,
    dataset: str | Sequence[str] | None = None,
    split: str = "test",
    sources: Sequence[str] | None = None,
    bits: int | None = None,
) -> Experiment:
    """`dataset` is one paired set or several. `sources` holds names from `SOURCES`, and profiles and patch sets."""
    widths, steps, seeds = PRESETS[preset]
    sources = list(sources or SOURCES)
    own = {name: _own_source(name) for name in sources if name not in SOURCES}
    clean = training_set(name_or_sample("bsds500"))
    given = [dataset] if isinstance(dataset, str | os.PathLike) else list(dataset or [name_or_sample("lol")])
    names = [found.name for found in load_datasets(given, "train")]
    sets = {name: _pairs_of(source, name, split, clean, bits) for name, source in zip(names, given, strict=True)}

    trials, roles, noises, cameras = [], {"Synthetic pairs from": clean}, {}, {}
    for name, pairs in sets.items():
        data = {source: _resolve(source, pairs) if source in SOURCES else own[source] for source in sources}
        noises[name] = _noises(data, pairs)
        cameras[name] = {source: asdict(how) for source, how in data.items() if isinstance(how, Camera)}
        which = f" for {name}" * (len(sets) > 1)
        roles |= {f"Real pairs and calibration{which} from": pairs.train, f"Tested{which} on": pairs.test}
        trials.append(Trial(UNTRAINED, partial(_run, UNTRAINED, pairs, {})))
        for source, how in data.items():
            noise = noises[name].get(source)
            facts = {"kl": noises[name][REAL].divergence(noise)} if noise else {}
            photos = (pairs.train, pairs.equal_exposure) if source == "real" else (clean, False)
            tables = table_hashes(how) if isinstance(how, Camera) else {}
            trained = partial(build, *photos, how, widths, steps, tables)
            trials.append(Trial(source, partial(_run, source, pairs, facts), trained))

    about = {UNTRAINED: "no denoiser"} | {name: SOURCES.get(name, "your own") for name in sources}
    lead = next(iter(own), "calibrated" if "calibrated" in sources else sources[0])
    rivals = [(lead, name) for name in about if name != lead]
    if {"generic", "real"} <= set(sources) - {lead}:
        rivals.append(("generic", "real"))
    toned = ", ".join(name for name, pairs in sets.items() if not pairs.equal_exposure)
    return Experiment(
        "Transfer from each source of training pairs",
        roles,
        trials,
        partial(_tables, list(sets), about),
        rivals,
        [f"The denoiser has widths {widths} and took {steps:,} steps.", *[TONED.format(toned)] * bool(toned), KL],
        metrics=("psnr", "ssim", *DETAILS),
        seeds=seeds,
        figures=lambda _: {"noise": draw_noises(noises)},
        record={"cameras": cameras if len(sets) > 1 else cameras[names[0]]},
    )


def build(
    photos: Dataset,
    equal_exposure: bool,
    source: Camera | Path | str,
    widths: Sequence[int],
    steps: int,
    _tables: object = None,
) -> tuple[nn.Module, Sequence[Phase]]:
    """`_tables` makes the contents of a camera's curve files part of the fingerprint."""
    denoiser = Denoiser(widths)
    return denoiser, [denoiser_phase(denoiser, _batches(photos, equal_exposure, source), steps, LEARNING_RATE)]


def gamma_pairs(photos: Sequence[np.ndarray]) -> BatchSource:
    """The commonest way to fake a dark photo: a power and white noise, rounded to 8 bits."""
    crops = random_crops({"clean": photos}, CROP)

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        clean = crops(rng, count)["clean"]
        power, sigma = (
            rng.uniform((2, 0), (5, WHITE_NOISE), (count, 1, 1, 1, 2)).astype(np.float32).transpose(4, 0, 1, 2, 3)
        )
        dark = clean**power
        low = np.rint(255 * dark + sigma * rng.standard_normal(dark.shape, np.float32)).clip(0, 255)
        return {"low": low.astype(np.uint8), "dark": dark, "clean": clean}

    return draw


def _own_source(name: str) -> Camera | Path:
    path = Path(name).absolute()
    if not path.is_file():
        raise unknown_name("source", name, [*SOURCES, "a camera's FILE.json", "a patch set's FILE.h5"])
    if path.suffix.lower() == ".json":
        return load_camera(path)
    if not len(PatchSet(path, "train")):
        raise UserError(f"{name} has no training patches: make it again with more")
    return path


def _pairs_of(source: str, name: str, split: str, clean: Dataset, bits: int | None) -> Pairs:
    train = training_set(source, bits=bits).require(pairs=True).require(side=CROP)
    test = replace(held_out_set(source, split, train, clean, bits=bits), name=name).require(side=SIDE)
    equal = np.mean([same_exposure(to_float(case.low), to_float(case.reference)) for case in train.load()]) > 0.9
    return Pairs(train, test, bool(equal))


def _resolve(source: str, pairs: Pairs) -> Camera | str:
    if source == "calibrated":
        return calibrate((item.low for item in pairs.train.items), bits=pairs.train.items[0].bits).camera
    return CAMERAS.get(source, source)


def _noises(data: Mapping[str, Camera | Path | str], pairs: Pairs) -> dict[str, Noise]:
    """A patch set has none, as its noise cannot be put on other photos."""
    ideals = noise_free(pairs.test.load(), equal_exposure=pairs.equal_exposure)
    found = {REAL: real_noise(pairs.test.load(), ideals)}
    for name, how in data.items():
        if isinstance(how, Camera):
            found[name] = camera_noise(how, ideals)
        elif how == "gamma":
            found[name] = white_noise(WHITE_NOISE, ideals)
        elif how == "real":
            cases = pairs.train.load()
            found[name] = real_noise(cases, noise_free(cases, equal_exposure=pairs.equal_exposure))
    return found


def _batches(photos: Dataset, equal_exposure: bool, source: Camera | Path | str) -> BatchSource:
    if isinstance(source, Path):
        return patch_rows(PatchSet(source, "train"))
    clean = [case.reference for case in photos.load()]
    if isinstance(source, Camera):
        return synthetic_patches(clean, source, CROP)
    if source == "gamma":
        return gamma_pairs(clean)
    return random_crops(
        {"low": [case.low for case in photos.load()], "dark" if equal_exposure else "clean": clean}, CROP
    )


def _run(
    method: str, pairs: Pairs, facts: Mapping[str, float], denoiser: Denoiser | None, device: torch.device
) -> Iterator[Outcome]:
    def restore(dark: torch.Tensor) -> torch.Tensor:
        if denoiser is not None:
            gain = viewing_gain(dark)
            lifted = tiled(
                lambda piece: denoiser(piece, gain), lift(dark, gain), tile=TILE, margin=denoiser.receptive_radius
            )
            dark = lift(lifted.clamp(0, 1), 1 / gain)
        return dark if pairs.equal_exposure else enhance_by_mean(dark)

    for case in pairs.test.load():
        yield Outcome(method, case, apply(restore, case.low, device), facts)


def _tables(datasets: Sequence[str], about: Mapping[str, str], scores: Scores) -> list[Table]:
    """One table, with a group of columns for each dataset."""
    several, rows = len(datasets) > 1, []
    for method, words in about.items():
        row: dict[str, object] = {"method": method} | ({} if several else {"what it is": words})
        for dataset in datasets:
            own = scores.on(dataset)
            cells = {name: cell for name, cell in own.cells(method).items() if not (several and name in DETAILS)}
            kl = own.rows.reindex(columns=["kl"]).loc[own.rows["method"] == method, "kl"].mean()
            row |= {f"{dataset} " * several + name: cell for name, cell in (cells | {"kl": kl}).items()}
        rows.append(row)
    key = ["; ".join(f"{method}: {words}" for method, words in about.items()) + "."] * several
    return [Table("One network, trained on each source", pd.DataFrame(rows), 3, notes=[*key, *scores.spread_note()])]
