"""A camera is a set of ranges that each picture's settings are drawn from."""

# ruff: noqa: RUF009 (`_range` makes a dataclass field)

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ...support.errors import UserError, unknown_name

Range = tuple[float, float]
Mode = Mapping[str, Any]
DEMOSAICS = ("malvar", "bilinear", "menon")
PATTERNS = ("RGGB", "GRBG", "GBRG", "BGGR")  # in the order of red's place in the 2×2 cell
ANY_PATTERN = "any"
MOST_MODES, LEAST_SHARE = 64, 1e-6


def _range(default: float | Range, least: float, most: float, *, log: bool = False) -> Any:
    pair = default if isinstance(default, tuple) else (default, default)
    return field(default=pair, metadata={"limits": (least, most), "log": log})


@dataclass(frozen=True)
class Camera:
    """The ranges `(low, high)` that each patch's or photo's settings are drawn from. One number fixes a setting.

    The defaults are Eq. 8 of Progressive Retinex (Wang et al., ACM MM 2019), with every further stage switched off.
    Light and noise are linear, with white at 1. docs/cameras.md explains each field.

    >>> from dataclasses import replace
    >>> replace(Camera(), exposure=(0.01, 0.1), softness=1.5).softness
    (1.5, 1.5)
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
    # The optics. Lengths are in pixels.
    softness: Range = _range(0.0, 0, 16)
    motion_blur: Range = _range(0.0, 0, 64)
    veil: Range = _range(0.0, 0, 1)
    glare: Range = _range(0.0, 0, 1)
    glare_radius: Range = _range(8.0, 1, 32)
    # The sensor: the variance at a green site is L·sigma_s² + sigma_c².
    colour_matrix: Range = _range(1.0, 1, 4)
    green_overlap: Range = _range(0.5, 0.5, 1.25)
    gain_red: Range = _range(1.0, 0.1, 10)
    gain_blue: Range = _range(1.0, 0.1, 10)
    sigma_s: Range = _range((0.0, 0.16), 0, 1)
    sigma_c: Range = _range((0.0, 0.06), 0, 1)
    log_noise: bool = False
    noise_follows_exposure: float = 0.0
    tail: Range = _range(0.0, 0, 1)
    row_noise: Range = _range(0.0, 0, 10)
    fixed_pattern: Range = _range(0.0, 0, 10)
    hot_pixels: Range = _range(0.0, 0, 0.1)
    black_clipping: Range = _range(0.0, 0, 1)
    black_red: Range = _range(0.0, -10, 10)
    black_green: Range = _range(0.0, -10, 10)
    black_blue: Range = _range(0.0, -10, 10)
    bits: Range = _range(0.0, 0, 24)
    # Resizing.
    aliasing: Range = _range(1.0, 0, 1)
    reduction: Range = _range(0.0, 0, 1)
    channel_correlation: Range = _range(0.0, -0.5, 1)
    blotches: Range = _range(0.0, 0, 100)
    # The processing.
    luma_denoise: Range = _range(0.0, 0, 100)
    chroma_denoise: Range = _range(0.0, 0, 100)
    sharpening: Range = _range(0.0, 0, 4)
    jpeg_share: float = 0.0
    jpeg_quality: Range = _range((70.0, 98.0), 0, 100)
    # Settings that go together. Each mode has a `share`, and for any setting the part of its range, from 0 to 1.
    modes: tuple[Mode, ...] = field(default=(), hash=False)

    def __post_init__(self) -> None:
        names = self.crf if isinstance(self.crf, tuple | list) else [self.crf]
        tidy: dict[str, Any] = {"crf": tuple(str(name).strip() for name in names), "modes": _checked_modes(self.modes)}
        if not names:
            raise UserError("crf is empty: name at least one response curve, such as srgb")
        for name, known in ("pattern", (*PATTERNS, ANY_PATTERN)), ("demosaic", DEMOSAICS):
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
        plain = all(getattr(self, name) == getattr(Camera, name) for name in FURTHER_STAGES)
        return plain and self.jpeg_share == 0 and self.pattern != ANY_PATTERN

    @property
    def drawn(self) -> tuple[str, ...]:
        """The ranges whose draws are recorded with each picture."""
        return ("t", *NOISE_LEVELS, *(() if self.is_eq8 else (*FURTHER_STAGES, "jpeg_quality")))

    def scale(self, name: str) -> tuple[float, float, bool]:
        """The ends between which a setting is drawn, and whether evenly in the logarithm."""
        low, high = getattr(self, name)
        if name in NOISE_LEVELS and self.log_noise and high:
            return low or high / 1000, high, True
        return low, high, RANGES[name]["log"]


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


def _checked_modes(modes: Any) -> tuple[Mode, ...]:
    if not isinstance(modes, tuple | list) or not all(isinstance(mode, Mapping) for mode in modes):
        raise UserError('modes must be a list such as [{"share": 1, "exposure": [0, 0.5]}, {"share": 2}]')
    if len(modes) > MOST_MODES:
        raise UserError(f"there are {len(modes)} modes: give at most {MOST_MODES}")
    for name in {name for mode in modes for name in mode} - {"share", *IN_MODES}:
        raise unknown_name("setting of a mode", str(name), ["share", *IN_MODES])
    return tuple(
        {"share": _checked_number("a mode's share", mode.get("share", 1), LEAST_SHARE, 1e6)}
        | {name: _checked_range(f"a mode's part of {name}", mode[name], 0, 1) for name in IN_MODES if name in mode}
        for mode in modes
    )


RANGES = {entry.name: entry.metadata for entry in fields(Camera) if entry.metadata}
IN_MODES = ("crf", *RANGES, "jpeg_share")
NOISE_LEVELS = ("sigma_s", "sigma_c")
PROCESSING = ("luma_denoise", "chroma_denoise", "sharpening")
BLACKS = ("black_red", "black_green", "black_blue")
FURTHER_STAGES = tuple(name for name in RANGES if name not in ("t", *NOISE_LEVELS, "jpeg_quality"))
