"""The kinds of noise that the estimators are tested on. Each gives images with their true level on the 0–255 scale."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name

import cv2
import numpy as np
import torch

from ...data.images import read_image
from ...datasets import Item
from ...support.arrays import LUMA, from_float, to_float
from ...support.errors import UserError
from ...support.executors import core_count, open_executor

AT_ONCE = 4  # noisy copies that are drawn side by side, which bounds the memory
CURVES = (50, 60)  # DoRF's two curves that Eq. 8 uses
MOST_CLIPPED, HALVINGS = 0.01, 12  # camera noise is halved, at most so often, until under this share of samples clips
HEADROOM = 0.06  # kept free at black and at white, so that some strength of camera noise does not clip
# How far the means of two photos at one exposure may differ: on 0..1, as a share of the mean, and of the noise's level.
MEAN_GAP, GAP_PER_MEAN, GAP_PER_NOISE = 0.02, 0.05, 0.25


@dataclass(frozen=True)
class Settings:
    """How clean photos are made noisy."""

    sigmas: tuple[float, ...]
    trials: int
    seed: int
    brightness: float
    grey: bool


@dataclass(frozen=True)
class Noisy:
    image: np.ndarray
    truth: float
    trial: int = 0
    drawn: float | None = None  # the sample deviation of the added noise, where that is not itself the truth


@dataclass(frozen=True)
class Noise:
    title: str
    truth: str  # a note under its table
    images: Callable[[Item, Settings], Iterable[Noisy]]
    at_levels: bool = True  # its level is chosen, not measured


def added(target: str, *, clipped: bool = False) -> Callable[[Item, Settings], Iterable[Noisy]]:
    """Noise at each chosen level. `target` names a function of a clean float image, a level on its scale and a
    generator, which returns the noise to add."""
    return partial(_added, target, clipped)


def white(clean: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    noise = np.empty(clean.shape, np.float32)
    # torch draws twice as fast as NumPy, and drawing is most of a quick estimator's benchmark.
    torch.from_numpy(noise).normal_(0, sigma, generator=torch.Generator().manual_seed(int(rng.integers(2**32))))
    return noise


def camera(item: Item, settings: Settings) -> Iterator[Noisy]:
    for trial, clean, key in _trials(item, settings):
        yield from (_through_camera(clean, curve, [*key, curve], trial, settings.grey) for curve in CURVES)


def real(item: Item, settings: Settings) -> Iterator[Noisy]:
    noisy, clean = (to_float(photo) for photo in item.read() if photo is not None)
    if not same_exposure(noisy, clean):
        raise UserError("its reference has another exposure, so their difference is not noise")
    if settings.grey:
        noisy, clean = noisy @ LUMA, clean @ LUMA
    yield Noisy(noisy, 255 * _moments(noisy - clean)[1])


def same_exposure(noisy: np.ndarray, clean: np.ndarray) -> bool:
    """Whether two float photos could differ by noise alone. Under a curve, strong noise also darkens a photo."""
    gap, noise = _moments(noisy - clean)
    return abs(gap) < MEAN_GAP + GAP_PER_MEAN * _moments(clean)[0] + GAP_PER_NOISE * noise


def _moments(values: np.ndarray) -> tuple[float, float]:
    """The mean and the standard deviation, summed in double precision without a copy."""
    mean, deviation = cv2.meanStdDev(values.reshape(len(values), -1))
    return mean.item(), deviation.item()


def _trials(item: Item, settings: Settings) -> Iterator[tuple[int, np.ndarray, list[int]]]:
    """The clean photo and a seed, which depends on its name and not on what else is in the run."""
    clean = to_float(read_image(item.low, bits=item.bits)) * np.float32(settings.brightness)
    for trial in range(settings.trials):
        yield trial, clean, [settings.seed, trial, zlib.crc32(ascii(item.name).encode())]


def _added(target: str, clipped: bool, item: Item, settings: Settings) -> Iterator[Noisy]:
    def draw(trial: int, clean: np.ndarray, key: list[int], sigma: float) -> Noisy:
        noise = resolve_name(target)(clean, sigma / 255, np.random.default_rng([*key, round(1000 * sigma)]))
        image = from_float(clean + noise, np.uint8) if clipped else clean + noise
        return Noisy(image, sigma, trial, 255 * _moments(noise)[1])

    with open_executor(min(core_count(), AT_ONCE)) as (executor, count):
        for trial, colour, key in _trials(item, settings):
            at_level = partial(draw, trial, colour @ LUMA if settings.grey else colour, key)
            for start in range(0, len(settings.sigmas), count):
                # All are finished before any is measured, so that the drawing cannot disturb a timing.
                yield from list(executor.map(at_level, settings.sigmas[start : start + count]))


def _through_camera(clean: np.ndarray, curve: int, key: list[int], trial: int, grey: bool) -> Noisy:
    """Eq. 8 with the paper's ranges of noise, halved until it hardly clips, against the noise-free rendering."""
    from ...synth import EQ8, darken  # it loads numba, which the other kinds of noise do not need

    scene = from_float(HEADROOM + (1 - 2 * HEADROOM) * clean, np.uint8)
    shot, read = np.random.default_rng(key).uniform(0, [EQ8.sigma_s[1], EQ8.sigma_c[1]])
    for strength in 0.5 ** np.arange(HALVINGS):
        noisy = darken(scene, seed=key, crf=curve, t=1, sigma_s=strength * shot, sigma_c=strength * read)
        if np.mean((noisy == 0) | (noisy == 255)) < MOST_CLIPPED:
            break
    image, ideal = to_float(noisy), to_float(darken(scene, crf=curve, t=1, sigma_s=0, sigma_c=0))
    if grey:
        image, ideal = image @ LUMA, ideal @ LUMA
    return Noisy(image, 255 * float(np.sqrt(np.square(image - ideal).mean(dtype=np.float64))), trial)


# fmt: off
NOISES = {
    "white": Noise("white noise", "Mean absolute error (ABE). floor is the error of the added noise's own sample "
                   "deviation.", added(f"{__name__}:white")),
    "clipped": Noise("white noise, rounded and clipped to 8 bits", "The truth is the level before clipping.",
                     added(f"{__name__}:white", clipped=True)),
    "camera": Noise("Eq. 8 camera noise", "The truth is the RMS difference from the noise-free rendering. Under 1 % of "
                    "the samples are clipped.", camera, at_levels=False),
    "real": Noise("real camera noise", "The truth is the deviation of the photo minus its reference.", real,
                  at_levels=False),
}
# fmt: on

STORED = "stored"  # a patch set's own, which cannot be asked for
_STORED_TRUTH = (
    "The truth is the stored sigma: the RMS difference from the noise-free dark patch, after clipping. adaptive aims "
    "at the level before clipping, which is higher."
)
KINDS = NOISES | {STORED: Noise("stored noise", _STORED_TRUTH, lambda *_: (), at_levels=False)}
