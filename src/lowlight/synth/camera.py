"""A camera is a set of ranges; a shot is one draw from them."""

# ruff: noqa: RUF009 (`_range` makes a dataclass field)

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ..support.errors import UserError, unknown_name

Range = tuple[float, float]
DEMOSAICS = ("malvar", "bilinear", "menon")
PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")


def _range(default: float | Range, least: float, most: float, *, log: bool = False) -> Any:
    pair = default if isinstance(default, tuple) else (default, default)
    return field(default=pair, metadata={"limits": (least, most), "log": log})


@dataclass(frozen=True)
class Camera:
    """The ranges `(low, high)` that each patch's or photo's settings are drawn from. One number fixes a setting.

    The defaults are Eq. 8 of Progressive Retinex (Wang et al., ACM MM 2019), with every further stage switched off.
    Light and noise are linear, with white at 1. docs/cameras.md explains each field.

    >>> from dataclasses import replace
    >>> replace(GENERIC, exposure=(0.01, 0.1), jpeg_share=0).jpeg_share
    0.0
    """

    crf: tuple[str, ...] = ("50", "60")
    pattern: str = "RGGB"
    demosaic: str = "malvar"
    # The light.
    t: Range = _range((0.0, 1.0), 0, 1)
    exposure: Range = _range(1.0, 1e-6, 16, log=True)
    highlights: Range = _range(1.0, 1, 1000, log=True)
    uneven_light: Range = _range(0.0, 0, 16)
    tint_red: Range = _range(1.0, 0.1, 10, log=True)
    tint_blue: Range = _range(1.0, 0.1, 10, log=True)
    # The sensor: the variance at a site is L·sigma_s² + sigma_c².
    sigma_s: Range = _range((0.0, 0.16), 0, 1)
    sigma_c: Range = _range((0.0, 0.06), 0, 1)
    log_noise: bool = False
    noise_follows_exposure: float = 0.0
    tail: Range = _range(0.0, 0, 1)
    row_noise: Range = _range(0.0, 0, 10)
    gain_red: Range = _range(1.0, 0.1, 10)
    gain_blue: Range = _range(1.0, 0.1, 10)
    black_red: Range = _range(0.0, -10, 10)
    black_green: Range = _range(0.0, -10, 10)
    black_blue: Range = _range(0.0, -10, 10)
    # The processing.
    colour_matrix: Range = _range(1.0, 1, 4)
    aliasing: Range = _range(1.0, 0, 1)
    reduction: Range = _range(0.0, 0, 1)
    channel_correlation: Range = _range(0.0, -0.5, 1)
    blotches: Range = _range(0.0, 0, 100)
    jpeg_share: float = 0.0
    jpeg_quality: Range = _range((70.0, 98.0), 1, 100)

    def __post_init__(self) -> None:
        names = self.crf if isinstance(self.crf, tuple | list) else [self.crf]
        tidy: dict[str, Any] = {"crf": tuple(str(name).strip() for name in names)}
        if not names:
            raise UserError("crf is empty: name at least one response curve, such as srgb")
        for name, known in ("pattern", PATTERNS), ("demosaic", DEMOSAICS):
            if getattr(self, name) not in known:
                raise unknown_name(name, str(getattr(self, name)), known)
        if not isinstance(self.log_noise, bool):
            raise UserError(f"log_noise is {self.log_noise!r}: it must be true or false")
        for name in "noise_follows_exposure", "jpeg_share":
            tidy[name] = _checked_number(name, getattr(self, name), 0, 1)
        for name, about in RANGES.items():
            tidy[name] = _checked_range(name, getattr(self, name), *about["limits"])
        for name, value in tidy.items():
            object.__setattr__(self, name, value)

    @property
    def is_eq8(self) -> bool:
        """Whether every stage that Eq. 8 lacks is switched off."""
        return self.jpeg_share == 0 and all(getattr(self, name) == getattr(Camera, name) for name in FURTHER_STAGES)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """`count` shots, as a structured array with a field for each range."""
        shots = np.zeros(count, SHOT)
        shots["key"] = rng.integers(2**64, size=count, dtype=np.uint64)
        shots["curve"] = rng.integers(len(self.crf), size=count)
        # Every row is drawn whatever the camera, so that changing one range leaves the other settings as they were.
        *rows, jpeg, iso, shots["lamp_y"], shots["lamp_x"] = rng.random((len(RANGES) + 4, count), np.float32)
        place = dict(zip(RANGES, rows, strict=True))
        for name, about in RANGES.items():
            (low, high), log, u = getattr(self, name), about["log"], place[name]
            if name in ("sigma_s", "sigma_c"):
                if self.log_noise:  # one ISO setting raises both kinds of noise
                    low, log, u = low or high / 1000, True, 0.7 * iso + 0.3 * u
                u = u + self.noise_follows_exposure * (place["exposure"] - u)
            shots[name] = low if low == high else low * (high / low) ** u if log else low + (high - low) * u
        for name in BLACKS:
            shots[name] *= shots["sigma_c"]
        shots["jpeg_quality"] = np.where(jpeg < self.jpeg_share, np.rint(shots["jpeg_quality"]), 0)
        return shots


def _checked_number(name: str, value: Any, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not least <= value <= most:
        raise UserError(f"{name} is {value!r}: it must be a number from {least:g} to {most:g}")
    return float(value)


def _checked_range(name: str, value: Any, least: float, most: float) -> Range:
    ends = list(value) if isinstance(value, tuple | list) else [value]
    if len(ends) not in (1, 2):
        raise UserError(f"{name} has {len(ends)} numbers: give one, or the low and the high end of a range")
    low, high = (_checked_number(name, end, least, most) for end in (ends[0], ends[-1]))
    if low > high:
        raise UserError(f"the range of {name} is reversed: write {high:g},{low:g}")
    return low, high


def place_lamps(shots: np.ndarray, ys: np.ndarray, xs: np.ndarray, height: Any, width: Any) -> None:
    """Turn each lamp's place in its photo (0..1) into pixels from the patch's corner, and set its falloff."""
    shots["lamp_y"] = shots["lamp_y"] * height - ys
    shots["lamp_x"] = shots["lamp_x"] * width - xs
    # `uneven_light` is the loss, in stops, at half the photo's diagonal from the lamp.
    shots["falloff"] = np.expm1(shots["uneven_light"] * math.log(2)) * 4 / (height**2 + width**2)


RANGES = {entry.name: entry.metadata for entry in fields(Camera) if entry.metadata}
BLACKS = ("black_red", "black_green", "black_blue")
FURTHER_STAGES = tuple(name for name in RANGES if name not in ("t", "sigma_s", "sigma_c", "jpeg_quality"))
SHOT = np.dtype(
    [("key", "u8"), ("curve", "i4"), ("first_row", "i4")]
    + [(name, "f4") for name in (*RANGES, "lamp_y", "lamp_x", "falloff")],
    align=True,
)

EQ8 = Camera()
GENERIC = Camera(
    crf=(
        *["srgb"] * 5,
        *(f"gamma:{gamma}" for gamma in (1.8, 2.0, 2.2)),
        *(f"scurve:{gamma}:{contrast}" for gamma in (2.2, 2.6, 3.0, 3.4) for contrast in (0.2, 0.45, 0.7)),
    ),
    t=(1, 1),
    exposure=(0.008, 0.7),
    highlights=(1, 16),
    uneven_light=(0, 1),
    tint_red=(0.9, 1.11),
    tint_blue=(0.87, 1.15),
    sigma_s=(0.0004, 0.09),
    sigma_c=(0.000015, 0.009),
    log_noise=True,
    noise_follows_exposure=0.35,
    tail=(0, 0.1),
    row_noise=(0, 0.12),
    gain_red=(1.1, 2.4),
    gain_blue=(1.1, 2.2),
    black_red=(-2, 0.5),
    black_green=(-0.3, 0.3),
    black_blue=(-2, 0.5),
    colour_matrix=(1, 1.5),
    aliasing=(0, 0.3),
    reduction=(0, 1),
    channel_correlation=(0, 0.8),
    blotches=(0, 0.6),
    jpeg_share=0.4,
)
CAMERAS = {"eq8": EQ8, "generic": GENERIC}
