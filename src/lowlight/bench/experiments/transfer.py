"""Is this data any good? One small denoiser learns from each source of pairs, and is scored on real ones."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ...data.catalogue import name_or_sample
from ...datasets import Dataset
from ...models.curves import lift, viewing_gain
from ...models.dawn.denoiser import Denoiser
from ...models.dawn.network import TILE
from ...models.dawn.recipe import CROP, denoiser_phase
from ...models.nai2.interpolator import enhance_by_mean
from ...ops.tiles import tiled
from ...support.errors import UserError, unknown_name
from ...synth import Camera, PatchSet, calibrate, load_camera
from ...synth.recipe import table_hashes
from ...training.batches import BatchSource, patch_rows, random_crops, synthetic_patches
from ...training.loop import Phase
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

# The denoiser's widths, its steps, and the default number of seeds.
PRESETS = {"quick": ((16, 32), 160, 1), "shipped": ((24, 32, 48), 800, 3), "paper": ((32, 48, 64), 20_000, 5)}


def plan(
    preset: str, dataset: str | None = None, split: str = "test", sources: Sequence[str] | None = None
) -> Experiment:
    """`sources` holds names from `SOURCES`, and paths of camera profiles and patch sets."""
    widths, steps, seeds = PRESETS[preset]
    sources = list(sources or SOURCES)
    own = {name: _own_source(name) for name in sources if name not in SOURCES}
    dataset = dataset or name_or_sample("lol")
    real, clean = training_set(dataset), training_set(name_or_sample("bsds500"))
    real.require(pairs=True)
    real.require(side=CROP)
    test = held_out_set(dataset, split, real, clean)

    data: dict[str, tuple[Dataset, Camera | Path | str]] = {}
    for name in sources:
        if name == "calibrated":
            data[name] = clean, calibrate(item.low for item in real.items).camera
        elif name in ("eq8", "generic"):
            data[name] = clean, load_camera(name)
        else:
            data[name] = real if name == "real" else clean, own.get(name, name)
    tables = {name: table_hashes(how) if isinstance(how, Camera) else {} for name, (_, how) in data.items()}
    builds = {name: partial(build, *data[name], widths, steps, tables[name]) for name in sources}
    trials = [Trial(name, partial(_run, name, test), builds[name]) for name in sources]
    about = {UNTRAINED: "no denoiser: the tone curve alone"} | {name: SOURCES.get(name, "your own") for name in sources}
    lead = next(iter(own), "calibrated" if "calibrated" in sources else sources[0])
    return Experiment(
        "Transfer from each source of training pairs",
        {"Real pairs and calibration from": real, "Synthetic pairs from": clean, "Tested on": test},
        [Trial(UNTRAINED, partial(_run, UNTRAINED, test)), *trials],
        lambda scores: [scores.table(f"One network, trained on each source. {test.describe()}", about)],
        [(lead, name) for name in about if name != lead],
        [
            f"The denoiser has widths {widths} and took {steps:,} steps. Its output goes through the `ii` curve, which "
            "is the same for every source and never sees the reference. PSNR mostly judges that curve: read SSIM."
        ],
        metrics=("psnr", "ssim", "ssim_luma", "psnr_gtmean"),
        seeds=seeds,
        record={"cameras": {name: asdict(how) for name, (_, how) in data.items() if isinstance(how, Camera)}},
    )


def build(
    photos: Dataset, source: Camera | Path | str, widths: Sequence[int], steps: int, _tables: object = None
) -> tuple[nn.Module, Sequence[Phase]]:
    """`_tables` makes the contents of a camera's curve files part of the fingerprint."""
    denoiser = Denoiser(widths)
    return denoiser, [denoiser_phase(denoiser, _pairs(photos, source), steps, LEARNING_RATE)]


def gamma_pairs(photos: Sequence[np.ndarray]) -> BatchSource:
    """The commonest way to fake a dark photo: a power and white noise, rounded to 8 bits."""
    crops = random_crops({"clean": photos}, CROP)

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        clean = crops(rng, count)["clean"]
        power, sigma = rng.uniform((2, 0), (5, 25), (count, 1, 1, 1, 2)).astype(np.float32).transpose(4, 0, 1, 2, 3)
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


def _pairs(photos: Dataset, source: Camera | Path | str) -> BatchSource:
    if isinstance(source, Path):
        return patch_rows(PatchSet(source, "train"))
    clean = [case.reference for case in photos.load()]
    if isinstance(source, Camera):
        return synthetic_patches(clean, source, CROP)
    if source == "gamma":
        return gamma_pairs(clean)
    return random_crops({"low": [case.low for case in photos.load()], "clean": clean}, CROP)


def _run(method: str, test: Dataset, denoiser: Denoiser | None, device: torch.device) -> Iterator[Outcome]:
    def brighten(dark: torch.Tensor) -> torch.Tensor:
        if denoiser is not None:
            gain = viewing_gain(dark)
            lifted = tiled(
                lambda piece: denoiser(piece, gain), lift(dark, gain), tile=TILE, margin=denoiser.receptive_radius
            )
            dark = lift(lifted.clamp(0, 1), 1 / gain)
        return enhance_by_mean(dark)

    for case in test.load():
        yield Outcome(method, case, apply(brighten, case.low, device))
