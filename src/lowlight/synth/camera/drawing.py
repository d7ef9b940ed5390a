"""From a camera's ranges to the settings of single pictures, which are called captures here."""

import math
import zlib
from typing import Any

import numpy as np

from .settings import ANY_PATTERN, NOISE_LEVELS, PATTERNS, RANGES, Camera

# Drawn for each capture, beside the camera's ranges. `falloff` follows from `uneven_light` and the photo's size.
CHANCES = ("lamp_y", "lamp_x", "motion_angle")
CAPTURE = np.dtype(
    [("key", "u8"), ("sensor_key", "u8"), ("curve", "i4"), ("pattern", "i4"), ("first_row", "i4")]
    + [(name, "f4") for name in (*RANGES, *CHANCES, "falloff")],
    align=True,
)
ISO_SHARE = 0.7  # of the spread of shot and read noise, what one ISO setting moves together
# Eq. 8's seeded arrays are a promise, so its settings keep these rows of the generator's output.
EQ8_ROWS = {"t": 0, "sigma_s": 6, "sigma_c": 7}
_BELOW_ONE = np.nextafter(np.float32(1), np.float32(0))


def draw_captures(camera: Camera, rng: np.random.Generator, count: int) -> np.ndarray:
    """`count` captures, as a structured array. Each setting has its own stream, so no other moves when it changes."""
    captures = np.zeros(count, CAPTURE)
    captures["key"] = captures["sensor_key"] = rng.integers(2**64, size=count, dtype=np.uint64)
    curves = rng.integers(len(camera.crf), size=count)
    rows = rng.random((max(EQ8_ROWS.values()) + 1, count), np.float32)
    place = _Streams(captures["key"])
    place |= {name: rows[row] for name, row in EQ8_ROWS.items()}

    for name in NOISE_LEVELS:
        if camera.log_noise:
            place[name] = ISO_SHARE * place["iso"] + (1 - ISO_SHARE) * place[name]
        if camera.noise_follows_exposure:
            place[name] = place[name] + camera.noise_follows_exposure * (place["exposure"] - place[name])
    if camera.modes:
        _keep_to_modes(camera, place)
        curves = place["crf"] * len(camera.crf)

    for name in RANGES:
        low, high, log = camera.scale(name)
        if low == high:
            captures[name] = low
        else:
            captures[name] = low * (high / low) ** place[name] if log else low + (high - low) * place[name]
            captures[name] = captures[name].clip(low, high)  # rounding may pass an end, which may be a limit
    captures["curve"] = np.minimum(curves, len(camera.crf) - 1)
    if camera.is_eq8:
        captures["pattern"], captures["jpeg_quality"] = PATTERNS.index(camera.pattern), 0
        return captures
    for name in CHANCES:
        captures[name] = place[name]
    any_pattern = camera.pattern == ANY_PATTERN
    captures["pattern"] = place["pattern"] * len(PATTERNS) if any_pattern else PATTERNS.index(camera.pattern)
    captures["bits"] = np.rint(captures["bits"])
    captures["jpeg_quality"] = np.rint(captures["jpeg_quality"]) * (place["jpeg_share"] < camera.jpeg_share)
    return captures


class _Streams(dict[str, np.ndarray]):
    """For any name, a uniform number on 0..1 for each key: the SplitMix64 hash of the two."""

    def __init__(self, keys: np.ndarray) -> None:
        self._keys = np.ascontiguousarray(keys)

    def __missing__(self, name: str) -> np.ndarray:
        x = self._keys + np.uint64(zlib.crc32(name.encode()) * 0x9E3779B97F4A7C15 % 2**64)
        x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9
        x = (x ^ (x >> 27)) * 0x94D049BB133111EB
        self[name] = (x >> 40).astype(np.float32) / 2**24
        return self[name]


def _keep_to_modes(camera: Camera, place: dict[str, np.ndarray]) -> None:
    ends = np.cumsum([mode["share"] for mode in camera.modes])
    chosen = np.searchsorted(ends / ends[-1], place["mode"], "right")
    for name in {name for mode in camera.modes for name in mode} - {"share"}:
        low, high = np.array([mode.get(name, (0, 1)) for mode in camera.modes], np.float32).T[:, chosen]
        place[name] = np.minimum(low + (high - low) * place[name], _BELOW_ONE)


def place_lamps(captures: np.ndarray, ys: np.ndarray, xs: np.ndarray, height: Any, width: Any) -> None:
    """Turn each lamp's place in its photo (0..1) into pixels from the patch's corner, and set its falloff."""
    captures["lamp_y"] = captures["lamp_y"] * height - ys
    captures["lamp_x"] = captures["lamp_x"] * width - xs
    # `uneven_light` is the loss, in stops, at half the photo's diagonal from the lamp.
    captures["falloff"] = np.expm1(captures["uneven_light"] * math.log(2)) * 4 / (height**2 + width**2)
