"""Pairs for the tone: one scene as a grid of cells, too dark and as it should be. The policy sees no noise."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from ...data.linear import from_srgb, srgb
from ...support.arrays import to_float
from ...training.batches import BatchSource
from ...training.data import Images
from ..curves import odds
from .metering import CELLS

Pair = tuple[np.ndarray, np.ndarray]
Rendering = Callable[[np.ndarray, np.random.Generator], Pair]

SMALLEST_WINDOW = 0.6  # of a side
METERED_MEAN, NIGHT_MEAN = 0.52, 0.28  # of a bright frame, and of a night that is easy to see
NIGHT_GAIN = 3.0  # at most
ROWS, COLUMNS = np.mgrid[:CELLS, :CELLS, :1][:2].astype(np.float32) / CELLS
WARMTH = np.array([1, 0, -2])  # from daylight toward a flame, in the logarithm of each channel


def real_pairs(thumbnails: Images) -> BatchSource:
    """Windows of real pairs, in other light and at nearby exposures, so that few photos go far."""

    def draw(rng: np.random.Generator) -> Pair:
        index, tint = rng.integers(len(thumbnails["low"])), np.exp(rng.normal(0, 0.04, 3))
        low, clean = (x * tint / tint.max() for x in _window(rng, thumbnails["low"][index], thumbnails["clean"][index]))
        return srgb(from_srgb(low) * 2 ** rng.normal(0, 0.4)), clean

    return _batches(draw)


def synthetic_pairs(photos: Sequence[np.ndarray], rendering: Rendering) -> BatchSource:
    """Windows of well-exposed photos, through one of the renderings below."""

    def draw(rng: np.random.Generator) -> Pair:
        (photo,) = _window(rng, photos[int(rng.integers(len(photos)))])
        if rendering is dimmed:
            return dimmed(photo, rng)
        # Scans have paler blacks than cameras give, and outdoor photos teach that all green is foliage.
        black = min(photo.min(), 0.3) * rng.uniform(0.3, 1)
        photo = _saturate((photo - black) / (1 - black), rng.uniform(0.5, 1.1)).clip(0, 1)
        return rendering(photo[..., [1, 0, 2]] if rng.random() < 1 / 3 else photo, rng)

    return _batches(draw)


def short_exposure(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """Two frames of a bracket, through a camera's curve. Windows and lamps are far brighter than white."""
    power, toe, shoulder = rng.uniform(0.4, 0.55), _log_uniform(rng, 0.004, 0.06), rng.uniform(1.2, 3)
    floor, span = toe**power, (1 + toe) ** power - toe**power

    def show(light: np.ndarray) -> np.ndarray:
        return _lift(np.minimum(((light + toe) ** power - floor) / span, 1), shoulder)

    light = np.maximum((_lift(photo, 1 / shoulder) * span + floor) ** (1 / power) - toe, 0)
    blown = np.maximum((photo.mean(2, keepdims=True) - 0.7) / 0.3, 0) ** 2
    light = light * np.exp(rng.uniform(0, 1.7) ** 2 * blown + rng.normal(0.5, 1.2) * _glow(rng, rng.uniform(0.05, 0.4)))
    light = _expose(light, show, photo.mean() + 0.7 * (METERED_MEAN - photo.mean()))
    low = show(light * min(2 ** rng.normal(-4.2, 1.2), 0.5) * np.exp(rng.normal(0, 0.03, 3)))
    # Red and blue carry the white-balance gains, so an error of the black level is larger in them.
    return _saturate(low, rng.uniform(0.95, 1.3)) + rng.normal(-0.0015, 0.003) * np.array([1.5, 0.4, 1.2]), show(light)


def flat_development(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """A plain RAW development, with flare, muted colour and room for highlights, and the finished photo."""
    photo = photo / np.clip(np.sqrt(photo.max() / rng.uniform(0.85, 1)), 0.6, 1)
    light = from_srgb(_contrast(photo, -rng.uniform(0, 0.7)))
    light = _saturate(light + light.mean() * _log_uniform(rng, 0.005, 0.1), rng.uniform(0.65, 1))
    return srgb(light * 2 ** rng.normal(-2, 0.7) * np.exp(rng.normal(0, 0.04, 3))), _contrast(
        photo, rng.uniform(0, 0.4)
    )


def dimmed(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """A finished photo, with the brightness that its maker meant, and the same with less light."""
    return srgb(from_srgb(photo) * 2 ** -rng.uniform(0, 3)), photo


def night(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """Pools of coloured light, lamps and a dim sky; and the same after a gentle lift that keeps every colour."""
    tint = np.exp(rng.normal(0.35, 0.4) * WARMTH + rng.normal(0, 0.1, 3))
    pools = _log_uniform(rng, 0.01, 0.15) + sum(_glow(rng, rng.uniform(0.05, 0.2), lowest=0.4) for _ in range(2))
    light = from_srgb(photo) * pools * tint
    light = light / (light.mean() + 1e-6)
    skyline = rng.uniform(-0.1, 0.7) + rng.normal(0, 0.025, (CELLS, 1)).cumsum(0)
    sky = _log_uniform(rng, 0.05, 1.2) * (0.4 + _glow(rng, 0.4, lowest=0.4)) * np.exp(rng.normal(0, 0.4) * WARMTH)
    light = np.where(skyline > ROWS, sky, light) + _log_uniform(rng, 0.01, 0.7) * tint / tint.mean()  # haze
    for _ in range(rng.integers(-3, 7)):  # sometimes none, since small ones are taken for lettering
        light = light + _glow(rng, rng.uniform(0.008, 0.03)) * _log_uniform(rng, 5, 60) * tint ** rng.random()
    low = srgb(np.minimum(light * _log_uniform(rng, 0.007, 0.045), 1))
    gain = np.clip(odds(NIGHT_MEAN) / odds(low.mean() + 1e-6), 1, NIGHT_GAIN)
    return low, low * gain / (1 + (gain - 1) * low.max(2, keepdims=True))


def _batches(draw: Callable[[np.random.Generator], Pair]) -> BatchSource:
    def batch(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        low, clean = np.array([draw(rng) for _ in range(count)], np.float32).clip(0, 1).swapaxes(0, 1)
        return {"low": low, "clean": clean}

    return batch


def _window(rng: np.random.Generator, *images: np.ndarray) -> list[np.ndarray]:
    """The same window of each image, as cells, and mirrored half of the time."""
    sides = np.array(images[0].shape[:2])
    height, width = size = np.ceil(sides * rng.uniform(SMALLEST_WINDOW, 1, 2)).astype(int)
    (top, left), step = rng.integers(sides - size + 1), rng.choice((1, -1))
    windows = (to_float(image[top : top + height, left : left + width]) for image in images)
    return [cv2.resize(window, (CELLS, CELLS), interpolation=cv2.INTER_AREA)[:, ::step] for window in windows]


def _expose(light: np.ndarray, show: Callable[[np.ndarray], np.ndarray], mean: float) -> np.ndarray:
    """The light, scaled until it is shown with about this mean."""
    few, factor = light[::4, ::4], 1.0
    for _ in range(4):
        factor *= min(mean / (show(few * factor).mean() + 1e-3), 3) ** 2
    return light * factor


def _glow(rng: np.random.Generator, radius: float, lowest: float = 0.0) -> np.ndarray:
    """A Gaussian spot, no nearer to the top than `lowest`."""
    distance = np.square(ROWS - rng.uniform(lowest, 0.9)) + np.square(COLUMNS - rng.random())
    return np.exp(np.maximum(distance / (-2 * radius**2), -20))


def _lift(x: np.ndarray, gain: float) -> np.ndarray:
    return gain * x / (1 + (gain - 1) * x)


def _contrast(x: np.ndarray, amount: float) -> np.ndarray:
    return x + amount * x * (1 - x) * (2 * x - 1)


def _saturate(image: np.ndarray, factor: float) -> np.ndarray:
    grey = image.mean(2, keepdims=True)
    return grey + factor * (image - grey)


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
