"""The noisy images that the estimators are given, each with its true noise level on the 0–255 scale."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...data.images import read_image
from ...data.layouts import Item
from ...support.arrays import LUMA, from_float, to_float
from ...support.errors import UserError

NOISES = {
    "white": "white noise",
    "clipped": "white noise, rounded and clipped to 8 bits",
    "camera": "Eq. 8 camera noise",
    "real": "real camera noise",
}
MOST_CLIPPED = 0.01
HEADROOM = 0.06  # kept free at black and at white, so that some strength of camera noise does not clip


@dataclass(frozen=True)
class Recipe:
    """How clean photos are made noisy."""

    sigmas: tuple[float, ...]
    trials: int
    seed: int
    brightness: float
    grey: bool


@dataclass(frozen=True)
class Case:
    image: np.ndarray
    truth: float
    trial: int = 0
    drawn: float | None = None  # the sample deviation of the added noise, where that is not itself the truth


def real_case(item: Item, recipe: Recipe) -> Case:
    """A real photo, against the deviation of its difference from the reference."""
    noisy, clean = (to_float(photo) for photo in item.read() if photo is not None)
    if not same_exposure(noisy, clean):
        raise UserError("its reference has another exposure, so their difference is not noise")
    if recipe.grey:
        noisy, clean = noisy @ LUMA, clean @ LUMA
    return Case(noisy, 255 * float((noisy - clean).std(dtype=np.float64)))


def same_exposure(noisy: np.ndarray, clean: np.ndarray) -> bool:
    """Whether two float photos could differ by noise alone."""
    return abs(noisy.mean() - clean.mean()) < 0.02 + 0.05 * clean.mean()


def synthetic_cases(item: Item, noise: str, recipe: Recipe) -> Iterator[Case]:
    """Noisy versions of `item.low`. They depend on its name and the seed, and not on what else is in the run."""
    photo = read_image(item.low)
    clean = to_float(photo) * np.float32(recipe.brightness)
    for trial in range(recipe.trials):
        key = [recipe.seed, trial, zlib.crc32(ascii(item.name).encode())]
        if noise == "camera":
            yield from (_camera_case(clean, curve, [*key, curve], trial, recipe.grey) for curve in (50, 60))
            continue
        plain = clean @ LUMA if recipe.grey else clean
        for sigma in recipe.sigmas:
            added = np.random.default_rng([*key, round(1000 * sigma)]).standard_normal(plain.shape, np.float32)
            noisy = plain + added * np.float32(sigma / 255)
            drawn = sigma * float(added.std(dtype=np.float64))
            yield Case(from_float(noisy, np.uint8) if noise == "clipped" else noisy, sigma, trial, drawn)


def _camera_case(clean: np.ndarray, curve: int, key: list[int], trial: int, grey: bool) -> Case:
    """Eq. 8 with the paper's ranges of noise, halved until it hardly clips, against the noise-free rendering."""
    from ...synth import EQ8, darken  # it loads numba, which the other kinds of noise do not need

    scene = from_float(HEADROOM + (1 - 2 * HEADROOM) * clean, np.uint8)
    shot, read = np.random.default_rng(key).uniform(0, [EQ8.sigma_s[1], EQ8.sigma_c[1]])
    for strength in 0.5 ** np.arange(12):
        noisy = darken(scene, seed=key, crf=curve, t=1, sigma_s=strength * shot, sigma_c=strength * read)
        if np.mean((noisy == 0) | (noisy == 255)) < MOST_CLIPPED:
            break
    image, ideal = to_float(noisy), to_float(darken(scene, crf=curve, t=1, sigma_s=0, sigma_c=0))
    if grey:
        image, ideal = image @ LUMA, ideal @ LUMA
    return Case(image, 255 * float(np.sqrt(np.square(image - ideal).mean(dtype=np.float64))), trial)
