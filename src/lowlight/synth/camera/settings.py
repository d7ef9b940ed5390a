"""A camera is a set of ranges that each picture's settings are drawn from."""

# ruff: noqa: RUF009 (`_range` makes a dataclass field)

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from ...support.errors import UserError, check_names

Range = tuple[float, float]
Mode = Mapping[str, Any]
DEMOSAICS = ("malvar", "bilinear", "menon")
PATTERNS = ("RGGB", "GRBG", "GBRG", "BGGR")  # in the order of red's place in the 2×2 cell
ANY_PATTERN = "any"
MOST_MODES, LEAST_SHARE, MOST_SHARE = 64, 1e-6, 1e6
NOISE_SPAN = 1000  # a range of noise that starts at 0 and is drawn in the logarithm spans this factor


def _range(default: float | Range, least: float, most: float, *, log: bool = False) -> Any:
    pair = default if isinstance(default, tuple) else (default, default)
    return field(default=pair, metadata={"limits": (least, most), "log": log})


@dataclass(frozen=True)
class Camera:
    """A simulated camera: the ranges that each patch's or photo's settings are drawn from.

    The defaults are Eq. 8 of Progressive Retinex (Wang et al., ACM MM 2019), with every further stage switched off.
    A range is `(low, high)`, or one number to fix it. It is drawn evenly, in the logarithm where marked *log*.
    Light L is linear, with white at 1, and lengths are in pixels. No stage moves the picture.

    Args:
        crf: The response curves to draw from, by the names that `load_curve` takes.
        pattern: The Bayer pattern: "RGGB", "GRBG", "GBRG", "BGGR", or "any" to draw one.
        demosaic: "malvar", "bilinear" or "menon".
        t: The factor on the displayed values, before the curve is undone; 0 to 1.
        exposure: The factor on the light; 10⁻⁶ to 16, *log*.
        highlights: How many times as bright as white the burnt-out areas were; 1 to 1000, *log*.
        uneven_light: The stops lost at half the photo's diagonal from a random point; 0 to 16.
        tint_red: The factor on the red light; 0.1 to 10, *log*.
        tint_blue: The factor on the blue light; 0.1 to 10, *log*.
        softness: The standard deviation of a Gaussian blur; 0 to 16.
        motion_blur: The length of a streak at a random angle; 0 to 64.
        veil: The share of the light that is spread over the whole frame; 0 to 1.
        glare: The share of the light that is spread into a halo; 0 to 1.
        glare_radius: That halo's standard deviation; 1 to 32.
        colour_matrix: How much the colour correction amplifies colour, and so colour noise; 1 to 4.
        green_overlap: The part of red's and blue's correction that is taken from green; 0.5 to 1.25.
        gain_red: Red's white-balance gain g, which makes its variance g·L·sigma_s² + g²·sigma_c²; 0.1 to 10.
        gain_blue: The same for blue.
        sigma_s: Shot noise, whose variance is L·sigma_s²; 0 to 1.
        sigma_c: Read noise, whose variance is sigma_c²; 0 to 1.
        log_noise: Draw those two *log*, and mostly together, as an ISO setting moves them.
        noise_follows_exposure: How far brighter pictures take the higher noise; one number from 0 to 1.
        tail: Heavy tails of the read noise: a normal z becomes z·(1 + tail·z²), at the same variance; 0 to 1.
        row_noise: Bands that are alike in all colours, in units of `sigma_c`; 0 to 10.
        fixed_pattern: Offsets of columns and sites that stay from frame to frame, in units of `sigma_c`; 0 to 10.
        hot_pixels: The share of the sites that are always too bright; 0 to 0.1.
        black_clipping: How far the noise is cut off at black, while it keeps its mean; 0 to 1.
        black_red: The error of red's black level, in units of `sigma_c`; −10 to 10.
        black_green: The same for green.
        black_blue: The same for blue.
        bits: The depth that the Bayer frame is rounded to, up to 24. Unless it is 0, the sensor also saturates.
        aliasing: The share of the demosaic's errors that reaches the picture; 0 to 1.
        reduction: The share of the noise's variance that is free of the Bayer pattern, as in a reduced photo; 0 to 1.
        channel_correlation: The correlation between the colours in that share; −0.5 to 1.
        blotches: Coarse noise over fine noise in that share; 0 to 100.
        luma_denoise: Luma detail under about this many standard deviations of the noise is dropped; 0 to 100.
        chroma_denoise: The same for chroma.
        sharpening: The amount of an unsharp mask; 0 to 4.
        jpeg_share: The share of the pictures that are compressed, with 4:2:0 colour; one number from 0 to 1.
        jpeg_quality: Their quality on libjpeg's scale, up to 100.
        modes: Settings that go together, as in a mixture of cameras. Each mode is a dict of its `share` and, for any
            setting, the part of the camera's range that it keeps to, from 0 to 1.

    Raises:
        UserError: A setting is outside its limits, or a range is reversed.

    Examples:
        >>> from lowlight.synth import Camera
        >>> camera = Camera(crf="srgb", t=1, exposure=(0.01, 0.1), softness=1.5)
        >>> camera.softness, camera.is_eq8
        ((1.5, 1.5), False)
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
    # The optics.
    softness: Range = _range(0.0, 0, 16)
    motion_blur: Range = _range(0.0, 0, 64)
    veil: Range = _range(0.0, 0, 1)
    glare: Range = _range(0.0, 0, 1)
    glare_radius: Range = _range(8.0, 1, 32)
    # The sensor.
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
    modes: tuple[Mode, ...] = field(default=(), hash=False)

    def __post_init__(self) -> None:
        names = self.crf if isinstance(self.crf, tuple | list) else [self.crf]
        tidy: dict[str, Any] = {"crf": tuple(str(name).strip() for name in names), "modes": _checked_modes(self.modes)}
        if not names:
            raise UserError("crf is empty: name at least one response curve, such as srgb")
        check_names("pattern", [self.pattern], (*PATTERNS, ANY_PATTERN))
        check_names("demosaic", [self.demosaic], DEMOSAICS)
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
            return low or high / NOISE_SPAN, high, True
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
    check_names("setting of a mode", (name for mode in modes for name in mode), ["share", *IN_MODES])
    return tuple(
        {"share": _checked_number("a mode's share", mode.get("share", 1), LEAST_SHARE, MOST_SHARE)}
        | {name: _checked_range(f"a mode's part of {name}", mode[name], 0, 1) for name in IN_MODES if name in mode}
        for mode in modes
    )


RANGES = {entry.name: entry.metadata for entry in fields(Camera) if entry.metadata}
IN_MODES = ("crf", *RANGES, "jpeg_share")
NOISE_LEVELS = ("sigma_s", "sigma_c")
PROCESSING = ("luma_denoise", "chroma_denoise", "sharpening")
BLACKS = ("black_red", "black_green", "black_blue")
FURTHER_STAGES = tuple(name for name in RANGES if name not in ("t", *NOISE_LEVELS, "jpeg_quality"))
