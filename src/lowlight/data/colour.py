"""From the colour space that a file states to sRGB. Little CMS knows the profiles."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache

import cv2
import numpy as np

from ..support.arrays import from_float, to_float, white_level
from ..support.errors import UserError
from .linear import from_srgb, srgb

D65, C = (0.3127, 0.3290), (0.310, 0.316)
# ITU-T H.273's codes. The primaries are the x and y of white, red, green and blue.
BT709, UNSPECIFIED, LINEAR, SRGB, PQ, HLG = 1, 2, 8, 13, 16, 18
PRIMARIES = {
    **dict.fromkeys((0, BT709, UNSPECIFIED), (*D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)),
    4: (*C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
    12: (*D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060),
}
ADOBE_RGB = (*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
REFERENCE_WHITE = 203  # cd/m², from ITU-R BT.2408
BT2020_LUMA, HLG_SYSTEM_GAMMA = np.array([0.2627, 0.6780, 0.0593], np.float32), 1.2
STRIP_PIXELS = 2**16
GAMMA_TOLERANCE, PRIMARY_TOLERANCE = 0.015, 0.002  # within these, a PNG's gAMA and cHRM only restate sRGB
# sRGB's many profiles differ in their rounding, which shows most in the empty channel of a vivid colour.
SRGB_SLACK, SRGB_SLACK_OF_BRIGHTEST = 0.0003, 0.01  # in linear light
MATRIX_SLACK = 32  # of 65535: an eighth of an 8-bit level
Curve = Callable[[np.ndarray], np.ndarray]


def _pq(signal: np.ndarray) -> np.ndarray:
    """SMPTE ST 2084, with reference white at 1."""
    power = signal ** (32 / 2523)
    return 10_000 / REFERENCE_WHITE * ((power - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)


def _hlg(signal: np.ndarray) -> np.ndarray:
    """ITU-R BT.2100's scene light, with reference white (a signal of 75%) at 1."""
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    return np.where(signal <= 0.5, 4 * signal**2, np.exp((signal - c) / a) + b) / float(np.exp((0.75 - c) / a) + b)


CURVES: dict[int, Curve] = {
    **dict.fromkeys((0, BT709, UNSPECIFIED, 6, SRGB, 14, 15), from_srgb),  # browsers show video's curves as sRGB's
    4: lambda signal: signal**2.2,
    5: lambda signal: signal**2.8,
    LINEAR: lambda signal: signal,
    PQ: _pq,
    17: lambda signal: signal**2.6,
    HLG: _hlg,
}


def to_srgb(samples: np.ndarray, icc: bytes = b"", cicp: tuple[int, int] | None = None) -> np.ndarray:
    """H×W×(grey, RGB or CMYK) as H×W×3 sRGB of the same type; floats as linear light. sRGB itself is not touched."""
    if not (icc or cicp) and samples.shape[2] == 3:
        return samples
    if (tag := icc.find(b"cicp\0\0\0\0")) > 0 and icc[tag + 9] in (PQ, HLG):  # such a profile's own curve is a stopgap
        icc, cicp = b"", (icc[tag + 8], icc[tag + 9])
    if samples.shape[2] == 4:
        return _from_cmyk(samples, icc)
    rgb = np.ascontiguousarray(samples) if samples.shape[2] == 3 else samples.repeat(3, 2)
    if cicp and not icc:
        return _from_cicp(rgb, *cicp)
    space = space_of(icc)
    grey = space == "gray" and (samples.shape[2] == 1 or not np.diff(rgb[::4, ::4]).any())
    if not (grey or space == "rgb") or (kind := _profile_kind(icc)) == "unusable":
        return rgb  # as viewers do
    if rgb.dtype.kind == "f":
        return _transform(rgb, icc, _linear(PRIMARIES[BT709]))
    if kind == "srgb":
        return rgb
    if kind == "matrix" and (grey or rgb.dtype == np.uint16):  # lcms is slow on 16 bits, or else inexact
        return _matrix_shaper(rgb, _curve_of(icc)(_levels(rgb.dtype)), _matrix_of(icc))
    return _transform(rgb, icc, _srgb())


def space_of(icc: bytes) -> str:
    """What a profile describes: "rgb", "gray", "cmyk" or something else."""
    return icc[16:20].decode("latin-1").strip().lower()


def png_profile(gamma: float = 0, *, points: tuple[float, ...] = ()) -> bytes:
    """The profile that PNG's gAMA and cHRM describe, or none. Writers state sRGB as a gamma of 1/2.2."""
    plain = not gamma or abs(gamma * 2.2 - 1) < GAMMA_TOLERANCE
    usable = len(points) == len(PRIMARIES[BT709]) and all(points[1::2])  # no y may be 0
    if not usable or np.abs(np.subtract(points, PRIMARIES[BT709])).max() < PRIMARY_TOLERANCE:
        return b"" if plain else _profile(PRIMARIES[BT709], 1 / gamma)
    return _profile(points, 1 / gamma if gamma else 2.2)


def adobe_rgb() -> bytes:
    return _profile(ADOBE_RGB, 563 / 256)


def _from_cmyk(inks: np.ndarray, icc: bytes) -> np.ndarray:
    if space_of(icc) == "cmyk":
        with suppress(RuntimeError):  # an unusable profile
            return _transform(inks, icc, _srgb())
    white = int(white_level(inks.dtype))
    return np.rint((white - inks[..., :3]) * (1 - inks[..., 3:] / np.float32(white))).astype(inks.dtype)


def _from_cicp(rgb: np.ndarray, primaries: int, transfer: int) -> np.ndarray:
    if primaries not in PRIMARIES or transfer not in CURVES:
        raise UserError(f"its colour space (CICP {primaries}/{transfer}) is unsupported; export it as sRGB")
    curve, matrix = CURVES[transfer], _matrix_of(_linear(PRIMARIES[primaries]))
    if rgb.dtype.kind == "f":
        return curve(rgb.clip(0)) @ matrix.T
    if curve is from_srgb and PRIMARIES[primaries] == PRIMARIES[BT709]:
        return rgb
    return _matrix_shaper(rgb, curve(_levels(rgb.dtype)), matrix, hlg=transfer == HLG)


def _matrix_shaper(rgb: np.ndarray, table: np.ndarray, matrix: np.ndarray, *, hlg: bool = False) -> np.ndarray:
    """Levels to light by a table, to sRGB's primaries by a matrix, and back to levels, in strips that stay in cache."""
    result, rows = np.empty_like(rgb), max(1, STRIP_PIXELS // rgb.shape[1])
    for top in range(0, len(rgb), rows):
        light = table.take(rgb[top : top + rows])
        if hlg:
            light *= (light @ BT2020_LUMA)[..., None] ** (HLG_SYSTEM_GAMMA - 1)
        result[top : top + rows] = from_float(srgb(cv2.transform(light, matrix).clip(1e-9, 1)), rgb.dtype)
    return result


def _levels(dtype: np.dtype) -> np.ndarray:
    return np.linspace(0, 1, int(white_level(dtype)) + 1, dtype=np.float32)


@lru_cache(maxsize=16)
def _profile_kind(icc: bytes) -> str:
    """What the profile does to some colours: "srgb" (nothing), "matrix" (after a curve), "other" or "unusable"."""
    steps = np.array([0, 4, 12, 32, 64, 128, 192, 255], np.uint16) * 257
    colours = np.stack(np.meshgrid(steps, steps, steps), -1).reshape(1, -1, 3)
    colours = colours[..., [0, 0, 0]] if space_of(icc) == "gray" else colours
    try:
        shown = _transform(colours, icc, _srgb()).astype(int)
    except RuntimeError:
        return "unusable"
    meant = from_srgb(to_float(colours))
    slack = SRGB_SLACK + SRGB_SLACK_OF_BRIGHTEST * meant.max(2, keepdims=True)
    if (np.abs(from_srgb(shown / 65535) - meant) < slack).all():
        return "srgb"
    shaped = _matrix_shaper(colours, _curve_of(icc)(_levels(colours.dtype)), _matrix_of(icc))
    return "matrix" if np.abs(shaped - shown).max() < MATRIX_SLACK else "other"


def _curve_of(icc: bytes) -> Curve:
    return lambda levels: _transform(np.dstack([levels] * 3), icc, _linear(PRIMARIES[BT709]))[0, :, 1]


def _matrix_of(icc: bytes) -> np.ndarray:
    identity = np.eye(3, dtype=np.float32)
    return identity if space_of(icc) == "gray" else _transform(identity[None], icc, _linear(PRIMARIES[BT709]))[0].T


def _transform(samples: np.ndarray, source: bytes, target: bytes) -> np.ndarray:
    import imagecodecs

    space, flags = space_of(source), imagecodecs.CMS.FLAGS
    exact = flags.NOOPTIMIZE if samples.dtype == np.uint16 else 0
    return imagecodecs.cms_transform(
        np.ascontiguousarray(samples[..., 0] if space == "gray" else samples), source, target,
        colorspace=space, outcolorspace="rgb", planar=False, outplanar=False,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC, flags=flags.BLACKPOINTCOMPENSATION | exact,
    )  # fmt: skip


def _linear(points: tuple[float, ...]) -> bytes:
    return _profile(points, 1.0)


@lru_cache(maxsize=16)
def _profile(points: tuple[float, ...], gamma: float) -> bytes:
    import imagecodecs

    return imagecodecs.cms_profile("rgb", whitepoint=points[:2], primaries=points[2:], gamma=gamma)


@cache
def _srgb() -> bytes:
    import imagecodecs

    return imagecodecs.cms_profile("srgb")
