"""Camera response curves: brightness = f(irradiance), both on 0..1."""

import math
import re
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ..data.linear import srgb
from ..support.errors import UserError
from .fits import FITS

Curve = Callable[[np.ndarray], np.ndarray]
DORF_CURVES, DORF_POINTS = 201, 1024
LEAST_GAMMA, MOST_GAMMA = 0.2, 5
LINEAR_FOOT = 0.003  # of white: an S-curve is about straight below this, as sRGB is
CHOICES = f"a DoRF number from 1 to {DORF_CURVES}, srgb, gamma:G, scurve:G:S or the path of a two-column table"


def load_curve(name: str) -> Curve:
    """Find a camera response curve by its name.

    Args:
        name: One of these.

            - "1" to "201": that curve of DoRF (Grossberg and Nayar, TPAMI 2004). "50" and "60" are built in, and the
              others need `toolkit data fetch dorf`.
            - "srgb", or "gamma:G" with G from 0.2 to 5.
            - "scurve:G:S": a gamma curve with a linear foot, bent by S (0 to 1) into a toe and a shoulder.
            - The path of a table with two columns, irradiance and brightness.

    Returns:
        A rising function from an array of linear light on 0..1 to the displayed values on 0..1.

    Raises:
        UserError: The name is unknown, DoRF is missing, or the table is not a rising curve that reaches white.

    Examples:
        >>> import numpy as np
        >>> from lowlight.synth import load_curve
        >>> load_curve("srgb")(np.array([0, 0.18, 1])).round(3).tolist()
        [0.0, 0.461, 1.0]
    """
    if (number := dorf_number(name)) is not None:
        if not 1 <= number <= DORF_CURVES:
            raise UserError(f"there is no curve {name}: use {CHOICES}")
        if number in FITS:
            return _fitted(number)
        return _interpolate(*(table[number - 1] for table in read_dorf()))
    if name.lower() == "srgb":
        return srgb
    if match := re.fullmatch(r"gamma:(\d*\.?\d+)|scurve:(\d*\.?\d+):(\d*\.?\d+)", name.lower()):
        gamma, bend = float(match[1] or match[2]), float(match[3] or 0)
        if not (LEAST_GAMMA <= gamma <= MOST_GAMMA and bend <= 1):
            raise UserError(
                f"curve {name} is out of range: G runs from {LEAST_GAMMA} to {MOST_GAMMA}, and S from 0 to 1"
            )
        return _formula(gamma, None if match[1] else bend)
    if Path(name).is_file():
        from .curve_tables import read_table

        return _interpolate(*read_table(Path(name)))
    raise UserError(f"unknown curve {name!r}: use {CHOICES}")


def dorf_number(name: str) -> int | None:
    """The curve's number in DoRF, if that is how it is named."""
    return int(name) if re.fullmatch(r"[0-9]{1,9}", name) else None


def bernstein_basis(x: np.ndarray, degree: int) -> np.ndarray:
    """Rising coefficients on this basis make a rising polynomial."""
    k, x = np.arange(degree + 1), np.asarray(x)[..., None]
    return np.array([math.comb(degree, i) for i in k], float) * x**k * (1 - x) ** (degree - k)


@cache
def _fitted(number: int) -> Curve:
    roots = np.linspace(0, 1, 2049)
    values = bernstein_basis(roots, len(FITS[number]) - 1) @ FITS[number]
    return lambda light: np.interp(np.sqrt(light), roots, values)


@cache  # one function for each curve, by which its tables are kept
def _formula(gamma: float, bend: float | None) -> Curve:
    return (lambda light: light ** (1 / gamma)) if bend is None else lambda light: _s_curve(light, gamma, bend)


def _s_curve(light: np.ndarray, gamma: float, bend: float) -> np.ndarray:
    black, white = LINEAR_FOOT ** (1 / gamma), (1 + LINEAR_FOOT) ** (1 / gamma)
    x = ((light + LINEAR_FOOT) ** (1 / gamma) - black) / (white - black)
    return x + bend * (x * x * (3 - 2 * x) - x)


def _interpolate(light: np.ndarray, brightness: np.ndarray) -> Curve:
    return lambda x: np.interp(x, light, brightness)


def read_dorf() -> tuple[np.ndarray, np.ndarray]:
    """DoRF's irradiances and brightnesses from the data home, each 201×1024."""
    from ..data.catalogue import require

    return _read_dorf(require("dorf"))


@lru_cache(1)
def _read_dorf(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        if text := next(folder.rglob("dorfCurves.txt"), None):
            lines = text.read_text("latin-1").strip().splitlines()
            light, brightness = np.loadtxt(lines[3::6]), np.loadtxt(lines[5::6])
        else:
            tables = loadmat(folder / "201_CRF_data.mat")
            light, brightness = tables["I"], tables["B"]
        shape = DORF_CURVES, DORF_POINTS
        return light.reshape(shape).astype(float), brightness.reshape(shape).astype(float)
    except (OSError, ValueError, KeyError, MatReadError):
        raise UserError(f"the curves in {folder} are damaged: remove it and run `toolkit data fetch dorf`") from None
