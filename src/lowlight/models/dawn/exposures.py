"""Pairs for the tone: one scene as a grid of cells, too dark and as it should be. The policy sees no noise."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...data.linear import from_srgb, srgb
from ...support.arrays import to_float
from ...training.batches import BatchSource
from ...training.data import Images
from ..curves import odds
from .metering import CELLS


class Normal(NamedTuple):
    mean: float
    deviation: float


Pair = tuple[np.ndarray, np.ndarray]
Rendering = Callable[[np.ndarray, np.random.Generator], Pair]

SMALLEST_WINDOW = 0.6  # of a side
METERED_MEAN, NIGHT_MEAN = 0.52, 0.28  # of a bright frame, and of a night that is easy to see
NIGHT_GAIN = 3.0  # at most
ROWS, COLUMNS = np.mgrid[:CELLS, :CELLS, :1][:2].astype(np.float32) / CELLS
WARMTH = np.array([1, 0, -2])  # from daylight toward a flame, in the logarithm of each channel

# A pair is a range to draw from, and a `Normal` a mean and a deviation. Tints are logarithms, and exposures are stops.
TINT, BRACKET_TINT, REAL_EXPOSURE = Normal(0, 0.04), Normal(0, 0.03), Normal(0, 0.4)
PALEST_BLACK, BLACK_REMOVED, SOURCE_SATURATION, SWAPPED_SHARE = 0.3, (0.3, 1), (0.5, 1.1), 1 / 3
MOST_DIMMING = 3

# A bracket: the camera's curve, the light that its bright frame lost, and its dark frame.
POWER, TOE, SHOULDER = (0.4, 0.55), (0.004, 0.06), (1.2, 3)
BLOWN_FROM, BLOWN_SPAN, BLOWN_ROOT = 0.7, 0.3, (0, 1.7)  # the last is the root of the log gain at white
SPOT_GAIN, SPOT_RADIUS = Normal(0.5, 1.2), (0.05, 0.4)
METERED_SHARE = 0.7  # of the way from the photo's own mean to `METERED_MEAN`
BRACKET_EXPOSURE, MOST_BRACKET_LIGHT, BRACKET_SATURATION = Normal(-4.2, 1.2), 0.5, (0.95, 1.3)
BLACK_ERROR = Normal(-0.0015, 0.003)
BLACK_GAINS = np.array([1.5, 0.4, 1.2])  # red and blue carry the white-balance gains

# A flat development, and the contrast that finishing it adds.
FLAT_PEAK, LEAST_DIVISOR, FLATTENING, FINISHING = (0.85, 1), 0.6, (0, 0.7), (0, 0.4)
FLARE, FLAT_SATURATION, FLAT_EXPOSURE = (0.005, 0.1), (0.65, 1), Normal(-2, 0.7)

# Night. Places and radii are shares of a side. Sky, haze and lamps are multiples of the ground's mean light.
NIGHT_WARMTH, NIGHT_TINT, NIGHT_LIGHT = Normal(0.35, 0.4), Normal(0, 0.1), (0.007, 0.045)
AMBIENT, POOLS, POOL_RADIUS, HORIZON = (0.01, 0.15), 2, (0.05, 0.2), 0.4
SKYLINE, SKYLINE_STEP = (-0.1, 0.7), Normal(0, 0.025)
SKY, SKY_FLOOR, SKY_GLOW_RADIUS, SKY_WARMTH, HAZE = (0.05, 1.2), 0.4, 0.4, Normal(0, 0.4), (0.01, 0.7)
LAMPS = (-3, 7)  # often none, since small ones are taken for lettering
LAMP_RADIUS, LAMP_LIGHT = (0.008, 0.03), (5, 60)


def real_pairs(thumbnails: Images) -> BatchSource:
    """Windows of real pairs, in other light and at nearby exposures, so that few photos go far."""

    def draw(rng: np.random.Generator) -> Pair:
        index, tint = rng.integers(len(thumbnails["low"])), np.exp(rng.normal(*TINT, 3))
        low, clean = (x * tint / tint.max() for x in _window(rng, thumbnails["low"][index], thumbnails["clean"][index]))
        return srgb(from_srgb(low) * 2 ** rng.normal(*REAL_EXPOSURE)), clean

    return _batches(draw)


def synthetic_pairs(photos: Sequence[np.ndarray], rendering: Rendering) -> BatchSource:
    """Windows of well-exposed photos, through one of the renderings below."""

    def draw(rng: np.random.Generator) -> Pair:
        (photo,) = _window(rng, photos[int(rng.integers(len(photos)))])
        if rendering is dimmed:
            return dimmed(photo, rng)
        # Scans have paler blacks than cameras give, and outdoor photos teach that all green is foliage.
        black = min(photo.min(), PALEST_BLACK) * rng.uniform(*BLACK_REMOVED)
        photo = _saturate((photo - black) / (1 - black), rng.uniform(*SOURCE_SATURATION)).clip(0, 1)
        return rendering(photo[..., [1, 0, 2]] if rng.random() < SWAPPED_SHARE else photo, rng)

    return _batches(draw)


def short_exposure(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """Two frames of a bracket, through a camera's curve. Windows and lamps are far brighter than white."""
    power, toe, shoulder = rng.uniform(*POWER), _log_uniform(rng, *TOE), rng.uniform(*SHOULDER)
    floor, span = toe**power, (1 + toe) ** power - toe**power

    def show(light: np.ndarray) -> np.ndarray:
        return _lift(np.minimum(((light + toe) ** power - floor) / span, 1), shoulder)

    light = np.maximum((_lift(photo, 1 / shoulder) * span + floor) ** (1 / power) - toe, 0)
    blown = np.maximum((photo.mean(2, keepdims=True) - BLOWN_FROM) / BLOWN_SPAN, 0) ** 2
    highlights = rng.uniform(*BLOWN_ROOT) ** 2 * blown
    light = light * np.exp(highlights + rng.normal(*SPOT_GAIN) * _glow(rng, rng.uniform(*SPOT_RADIUS)))
    light = _expose(light, show, photo.mean() + METERED_SHARE * (METERED_MEAN - photo.mean()))
    exposure = min(2 ** rng.normal(*BRACKET_EXPOSURE), MOST_BRACKET_LIGHT)
    low = show(light * exposure * np.exp(rng.normal(*BRACKET_TINT, 3)))
    return _saturate(low, rng.uniform(*BRACKET_SATURATION)) + rng.normal(*BLACK_ERROR) * BLACK_GAINS, show(light)


def flat_development(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """A plain RAW development, with flare, muted colour and room for highlights, and the finished photo."""
    photo = photo / np.clip(np.sqrt(photo.max() / rng.uniform(*FLAT_PEAK)), LEAST_DIVISOR, 1)
    light = from_srgb(_contrast(photo, -rng.uniform(*FLATTENING)))
    light = _saturate(light + light.mean() * _log_uniform(rng, *FLARE), rng.uniform(*FLAT_SATURATION))
    low = srgb(light * 2 ** rng.normal(*FLAT_EXPOSURE) * np.exp(rng.normal(*TINT, 3)))
    return low, _contrast(photo, rng.uniform(*FINISHING))


def dimmed(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """A finished photo, with the brightness that its maker meant, and the same with less light."""
    return srgb(from_srgb(photo) * 2 ** -rng.uniform(0, MOST_DIMMING)), photo


def night(photo: np.ndarray, rng: np.random.Generator) -> Pair:
    """Pools of coloured light, lamps and a dim sky; and the same after a gentle lift that keeps every colour."""
    tint = np.exp(rng.normal(*NIGHT_WARMTH) * WARMTH + rng.normal(*NIGHT_TINT, 3))
    pools = _log_uniform(rng, *AMBIENT) + sum(_glow(rng, rng.uniform(*POOL_RADIUS), HORIZON) for _ in range(POOLS))
    light = from_srgb(photo) * pools * tint
    light = light / (light.mean() + 1e-6)
    skyline = rng.uniform(*SKYLINE) + rng.normal(*SKYLINE_STEP, (CELLS, 1)).cumsum(0)
    sky = _log_uniform(rng, *SKY) * (SKY_FLOOR + _glow(rng, SKY_GLOW_RADIUS, HORIZON))
    sky = sky * np.exp(rng.normal(*SKY_WARMTH) * WARMTH)
    light = np.where(skyline > ROWS, sky, light) + _log_uniform(rng, *HAZE) * tint / tint.mean()
    for _ in range(rng.integers(*LAMPS)):
        light = light + _glow(rng, rng.uniform(*LAMP_RADIUS)) * _log_uniform(rng, *LAMP_LIGHT) * tint ** rng.random()
    low = srgb(np.minimum(light * _log_uniform(rng, *NIGHT_LIGHT), 1))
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
