"""Synthetic pairs for the tone head: the colours of one scene, rendered too dark and rendered well.

Noise plays no part here, as the head sees the denoised image. What matters is how the two renderings differ.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ...support.arrays import to_float
from ...training.batches import BatchSource

PIXELS = 768

# Of the pairs: a shorter exposure; a flat RAW development; a darkened copy of the finished photo; no change;
# a night or backlit photo, whose lights are already as bright as they should be.
SHARES = (0.33, 0.29, 0.02, 0.27, 0.09)
BRACKET, FLAT, DIMMED, FINE, NIGHT = range(5)


class _Random:
    """Draws one value for each pair, shaped to broadcast over N×3×PIXELS."""

    def __init__(self, rng: np.random.Generator, count: int) -> None:
        self.rng, self.count = rng, count

    def uniform(self, low: float, high: float) -> np.ndarray:
        return self.rng.uniform(low, high, (self.count, 1, 1)).astype(np.float32)

    def log_uniform(self, low: float, high: float) -> np.ndarray:
        return np.exp(self.uniform(np.log(low), np.log(high)))

    def normal(self, deviation: float, channels: int = 1) -> np.ndarray:
        return self.rng.normal(0, deviation, (self.count, channels, 1)).astype(np.float32)

    def chance(self, probability: float | np.ndarray) -> np.ndarray:
        return self.uniform(0, 1) < probability


class _Response:
    """A camera curve: a power law with a linear toe, then a shoulder."""

    def __init__(self, power: np.ndarray, toe: np.ndarray, shoulder: np.ndarray) -> None:
        self.power, self.toe, self.shoulder = power, toe, shoulder
        self.floor = toe**power
        self.span = (1 + toe) ** power - self.floor

    def render(self, light: np.ndarray) -> np.ndarray:
        encoded = (((light.clip(0) + self.toe) ** self.power - self.floor) / self.span).clip(0, 1)
        return encoded * self.shoulder / (1 + (self.shoulder - 1) * encoded)

    def undo(self, shown: np.ndarray) -> np.ndarray:
        encoded = shown / (self.shoulder - (self.shoulder - 1) * shown)
        return ((encoded * self.span + self.floor) ** (1 / self.power) - self.toe).clip(0)

    def exposure_for(self, light: np.ndarray, mean: np.ndarray) -> np.ndarray:
        """The factor on `light` that renders it with this mean."""
        few = light[..., :96]
        factor = self.undo(mean) / (_mean(few) + 1e-6)
        for _ in range(4):
            factor *= self.undo(mean) / (self.undo(_mean(self.render(few * factor))) + 1e-6)
        return factor.clip(0, 1e4)


def exposure_pairs(photos: Sequence[np.ndarray]) -> BatchSource:
    """Batches of `low` and `clean`, each N×PIXELS×1×3 floats, from well-exposed photos."""
    colours = np.stack([to_float(cv2.resize(photo, (128, 128), interpolation=cv2.INTER_NEAREST)) for photo in photos])

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        random = _Random(rng, count)
        kind = rng.choice(len(SHARES), (count, 1, 1), p=SHARES)
        photo, place = _sample_pixels(colours, random)
        camera = _Response(random.uniform(0.4, 0.55), random.log_uniform(0.004, 0.06), random.uniform(1.2, 3))
        light = _scene(_vary(photo, random), place, camera, kind, random)
        clean = camera.render(light)
        clean = np.where((kind == FLAT) | ((kind == FINE) & random.chance(0.3)), _retouch(clean, random), clean)
        clean = np.where((kind == FINE) & random.chance(0.4), photo, clean)
        low = np.select(
            [kind == BRACKET, kind == FLAT, kind == DIMMED, kind == NIGHT],
            [
                _bracket(light, camera, random),
                _flat(light, random),
                _dimmed(clean, random),
                _night(light, camera, random),
            ],
            clean,
        )
        # However a dark photo came about, it is one that the user wants brighter.
        low = low.clip(0, 1)
        by_design = ((kind == NIGHT) & (_brightest(low) > 0.65)) | ((kind == FINE) & (_mean(low) < 0.2))
        pair = {"low": low, "clean": np.where(by_design, _open_shadows(low), clean)}
        # Borders and backdrops, up to the whole frame, are black in both, or within a grey level of it.
        lit = ~(random.chance(0.04) & (place[:, :1] < random.uniform(0.05, 1.15)))
        floor = random.uniform(-0.004, 0.005).clip(0) * rng.uniform(0.7, 1.3, photo.shape).astype(np.float32)
        return {name: np.where(lit, image, floor).transpose(0, 2, 1)[:, :, None] for name, image in pair.items()}

    return draw


def _mean(image: np.ndarray) -> np.ndarray:
    return image.mean((1, 2), keepdims=True)


def _brightest(image: np.ndarray, rank: int = PIXELS // 60) -> np.ndarray:
    return np.partition(image.max(1), -rank)[:, -rank, None, None]


def _saturate(image: np.ndarray, factor: np.ndarray) -> np.ndarray:
    grey = image.mean(1, keepdims=True)
    return grey + factor * (image - grey)


def _sample_pixels(colours: np.ndarray, random: _Random) -> tuple[np.ndarray, np.ndarray]:
    """Pixels of a random window of a random photo, and where in the window (0..1) each lies."""
    rng, count, last = random.rng, random.count, colours.shape[1] - 1
    place = rng.random((count, 2, PIXELS), np.float32)
    size = rng.uniform(0.55, 1, (count, 2, 1))
    y, x = ((place * size + rng.random((count, 2, 1)) * (1 - size)) * colours.shape[1]).astype(int).transpose(1, 0, 2)
    # Some scenes are two photos side by side, or the head would learn the photos by heart.
    first, second = rng.integers(len(colours), size=(2, count, 1))
    photo = np.where(place[:, 1] < rng.uniform(-0.5, 0.5, (count, 1)), second, first)
    chosen = colours[photo, y.clip(0, last), x.clip(0, last)]
    return np.ascontiguousarray(chosen.transpose(0, 2, 1)), place


def _vary(photo: np.ndarray, random: _Random) -> np.ndarray:
    """Another photo that could have been taken: other colours, and blacks as deep as a digital camera's."""
    black = photo.min((1, 2), keepdims=True).clip(0, 0.3) * random.uniform(0.3, 1.2)
    photo = _saturate((photo - black) / (1 - black), random.uniform(0.5, 1.2))
    # Outdoor photos teach that green is foliage; indoors it is more often a cast.
    photo = np.where(random.chance(0.35), photo[:, [1, 0, 2]], photo)
    return photo.clip(0, 1) ** np.exp(random.normal(0.12) + random.normal(0.03, 3))


def _scene(photo: np.ndarray, place: np.ndarray, camera: _Response, kind: np.ndarray, random: _Random) -> np.ndarray:
    """Linear light in which 1 is the good rendering's white. Windows, lamps and skies go far above it."""
    light = camera.undo(photo)
    bracket = kind == BRACKET
    harsh = bracket & random.chance(0.45) | (kind == NIGHT)
    blown = ((photo.mean(1, keepdims=True) - 0.7) / 0.3).clip(0) ** 2
    light = light * np.exp(blown * np.where(harsh, random.uniform(0, 3), random.uniform(0, 0.7)))
    distance = np.square(place - random.normal(0.4, 2) - 0.5).sum(1, keepdims=True)
    pool = np.exp(-distance / random.log_uniform(0.005, 0.3))
    light = light * np.exp(pool * np.where(harsh, random.uniform(0, 4), bracket * random.normal(0.7)))
    # Part way from the photo's own brightness to mid grey: a bracket's good frame is metered, not composed.
    own = _mean(photo)
    mean = own + np.where(bracket, 0.6, 0.2) * (np.where(bracket, 0.47, 0.42) - own) + random.normal(0.02)
    exposure = camera.exposure_for(light, mean.clip(0.05, 0.9))
    # A finished photo has something near white in it.
    to_white = random.uniform(0.55, 1.1) / (_brightest(light, 4) + 1e-6)
    light = light * np.where(bracket, exposure, np.maximum(exposure, np.sqrt(exposure * to_white)))
    # A night sky stays dark in the good rendering too.
    sky = random.chance(np.select([bracket, kind == NIGHT], [0.1, 0.5])) & (place[:, :1] < random.uniform(0.25, 0.6))
    return np.where(sky, light.clip(0, 1) * random.log_uniform(0.003, 0.06), light)


def _bracket(light: np.ndarray, camera: _Response, random: _Random) -> np.ndarray:
    factor = (0.055 * np.exp(random.normal(0.8))).clip(0, 0.35)  # about four stops short
    low = camera.render(light * factor * np.exp(random.normal(0.03, 3)))
    low = _saturate(low, random.uniform(0.95, 1.3))  # cameras mute colour as it nears white, not near black
    # Red and blue carry the white-balance gains, so a black-level error is larger in them, and tints the shadows.
    error = (random.normal(0.004) - 0.002) * random.uniform(0, 1.4)
    return low + error * np.array([[1.5], [0.4], [1.2]], np.float32) + random.normal(0.001, 3)


def _flat(light: np.ndarray, random: _Random) -> np.ndarray:
    """A plain sRGB development: no contrast curve, flare in the blacks, muted colour, and room for highlights."""
    plain = _Response(random.uniform(0.42, 0.5), random.log_uniform(0.001, 0.004), random.uniform(1, 1.1))
    flare = _mean(light) * random.log_uniform(0.005, 0.08)
    muted = _saturate(light + flare, random.uniform(0.7, 1))
    return plain.render(muted * 0.33 * np.exp(random.normal(0.5).clip(None, 1) + random.normal(0.04, 3)))


def _retouch(clean: np.ndarray, random: _Random) -> np.ndarray:
    """What an editor does last: set the black point and add contrast."""
    black = clean.min((1, 2), keepdims=True).clip(0, 0.3) * random.uniform(0.3, 1) + random.uniform(0, 0.03)
    clean = ((clean - black) / (1 - black)).clip(0)
    return clean + random.uniform(0, 0.5) * clean * (1 - clean) * (2 * clean - 1)


def _night(light: np.ndarray, camera: _Response, random: _Random) -> np.ndarray:
    """Exposed for the lit parts, so that the brightest few in a hundred reach white. Street light is seldom neutral."""
    light = light * np.exp(random.normal(0.3) * np.array([[1], [0], [-2]], np.float32) + random.normal(0.1, 3))
    light = light * random.log_uniform(0.4, 2) / (_brightest(light) + 1e-6)
    mean = _mean(camera.render(light[..., :96])).clip(random.uniform(0.08, 0.12), random.uniform(0.14, 0.26))
    return camera.render(light * camera.exposure_for(light, mean)) + random.uniform(-0.01, 0.015)


def _open_shadows(low: np.ndarray) -> np.ndarray:
    """A gentle lift that keeps every colour, and leaves the night a night."""
    gain = (0.42 / (_mean(low) + 0.01)).clip(1, 4.5)
    return low * gain / (1 + (gain - 1) * low.max(1, keepdims=True))


def _dimmed(clean: np.ndarray, random: _Random) -> np.ndarray:
    return clean ** random.uniform(1, 1.6) * random.log_uniform(0.08, 0.6)
