"""Fitting a camera's noise by synthesis.

Flat patches with the colours of the real cells go through the engine and are measured as the real ones were, and the
settings are moved until the two agree. So clipping, rounding, the demosaic and JPEG need no formulas of their own.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from ...support.arrays import evenly_spaced
from ..camera import Camera
from ..camera.drawing import draw_captures
from ..camera.settings import BLACKS, RANGES
from ..rendering import Renderer
from .measuring import Cells, measure

PATCHES, SIDE = 128, 32
POWER_FLOOR = 0.03  # grey levels squared: below this, rounding decides what is measured
MID_SHADOW = 25 / 255
LOG_LIMIT = 6  # of the logarithms of ratios of noise: a factor of 400 either way
ALIASING = 0.3  # it cannot be measured, so a reduced photo gets this, times the share that still has the Bayer pattern
# The first guess: the grey levels between which a curve can be inverted, and the share of read noise at MID_SHADOW.
INVERTIBLE, READ_SHARE = (2, 200), 0.3


class Parameter(NamedTuple):
    """Its limits are those of real cameras, so that a fit cannot buy the noise's level with an impossible one."""

    start: float
    step: float  # of its finite difference
    least: float
    most: float


SENSOR = {
    "log_shot_over_read": Parameter(0, 0.5, -LOG_LIMIT, LOG_LIMIT),  # of their variances at MID_SHADOW, at typical ISO
    "read_growth": Parameter(1.3, 0.1, 1, 2),  # sigma_c grows as this power of sigma_s: 2 if it is all amplified
    "gain_red": Parameter(1.6, 0.12, 1, 3.5),
    "gain_blue": Parameter(1.6, 0.12, 1, 3.5),
    "tail": Parameter(0.02, 0.03, 0, 0.2),
}
MATRIX = {"colour_matrix": Parameter(1.3, 0.08, 1, 2.5), "green_overlap": Parameter(0.8, 0.08, 0.5, 1.25)}
CLIPPING = {"black_clipping": Parameter(0.5, 0.15, 0, 1)}
# What may have happened to a photo after its sensor, from the simplest on.
KINDS = {
    "plain": {name: SENSOR[name] for name in ("log_shot_over_read", "read_growth")},
    "developed": SENSOR | MATRIX | CLIPPING,
    "reduced": SENSOR
    | {
        "reduction": Parameter(0.6, 0.1, 0.2, 1),
        "channel_correlation": Parameter(0.2, 0.1, -0.45, 1),
        "blotches": Parameter(0.1, 0.1, 0, 0.6),
    },
    "processed": SENSOR
    | MATRIX
    | {
        "luma_denoise": Parameter(2, 0.5, 0, 8),
        "chroma_denoise": Parameter(4, 1.5, 1.5, 30),
        "sharpening": Parameter(0.3, 0.15, 0, 1.5),
    },
}
ISO_STEP = 0.15
SPANS = (2, 2, 1, 1, 1)  # in each round, the steps that a finite difference spans
ROUGHER, SMOOTHER = 0.2, 0.5  # the errors in log power at which a statistic counts half
CLEAR_ERROR = 0.4  # in log power
OUTLYING = 3  # clear errors: a larger one counts no more in telling cameras apart
TRUST_REGION = 8  # the solver's first, in steps
INSIDE = 0.01  # steps: the solver must start strictly within its bounds
TOLERANCE, MOST_EVALUATIONS = 0.003, 3  # of the solver in one round
PULL = 0.1  # the residual for each step from the start, which settles what the photos leave open
# By colour axis and frequency band, and last the peakedness. Low bands count little outside chroma, as scenes leak in.
WEIGHTS = np.append([[0, 0.2, 0.6, 1, 0]] * 3 + [[0, 0.2, 0.5, 0.8, 0]] + [[0.7, 1, 1, 1, 0.4]] * 2, 10)
# The levels that `true_light` tabulates: in units of the read noise, and in linear light.
_BELOW_BLACK, _ABOVE_BLACK = np.linspace(-2.5, 0, 8)[:-1], np.linspace(0, 1, 40) ** 4
_NORMAL = special.ndtri((np.arange(64) + 0.5) / 64)


@dataclass(frozen=True)
class NoiseFit:
    """One camera's noise. `isos` is the log of each photo's sigma_s over the typical one's."""

    kind: str
    crf: str
    demosaic: str
    values: Mapping[str, float]
    scale: float  # the typical photo's linear noise at MID_SHADOW in green
    isos: np.ndarray
    misfit: float = np.inf

    @property
    def renderer(self) -> Renderer:
        return _renderer(self.crf, self.demosaic)

    def settings(self) -> dict[str, float]:
        """The camera's fields that all photos share."""
        found = {name: float(value) for name, value in self.values.items() if name in RANGES}
        return found | ({"aliasing": ALIASING * (1 - found["reduction"])} if "reduction" in found else {})

    def sigmas(self, iso: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """sigma_s and sigma_c."""
        ratio = np.exp(self.values["log_shot_over_read"])
        sigma_c = self.scale / np.sqrt(1 + ratio)
        sigma_s = sigma_c * np.sqrt(ratio / self.light(MID_SHADOW))
        return sigma_s * np.exp(iso), sigma_c * np.exp(iso * self.values["read_growth"])

    def light(self, brightness: np.ndarray | float) -> np.ndarray:
        """The inverse response."""
        inverse = self.renderer.curves[0][0]
        return inverse[np.rint(np.clip(brightness, 0, 1) * (len(inverse) - 1)).astype(int)]

    def brightness(self, light: np.ndarray) -> np.ndarray:
        """The response."""
        response = self.renderer.curves[1][0]
        return response[np.rint(np.sqrt(np.clip(light, 0, 1)) * (len(response) - 1)).astype(int)]

    def true_light(self, means: np.ndarray, photo: int) -> np.ndarray:
        """About the linear levels that give these N×3 mean grey levels once noise is clipped. They may be negative."""
        sigma_s, sigma_c = self.sigmas(self.isos[photo])
        matrix_gain = (1 + 2 * self.values.get("colour_matrix", 1)) / 3  # its diagonal
        levels = np.empty(means.shape)
        for channel, gain in enumerate((self.values.get("gain_red", 1), 1, self.values.get("gain_blue", 1))):
            grid = np.concatenate([_BELOW_BLACK * gain * sigma_c, _ABOVE_BLACK])
            spread = matrix_gain * np.sqrt(gain * grid.clip(0) * sigma_s**2 + (gain * sigma_c) ** 2)
            seen = 255 * self.brightness(grid[:, None] + spread[:, None] * _NORMAL).mean(1)
            levels[:, channel] = np.interp(means[:, channel], seen, grid)
        return levels


@cache
def _renderer(crf: str, demosaic: str) -> Renderer:
    """For a camera that has every stage, since the captures switch them on and off."""
    return Renderer(Camera((crf,), demosaic=demosaic, t=(1, 1), jpeg_share=1, sharpening=(0, 1)))


def first_guess(cells: Cells, photos: int, kind: str, crf: str = "srgb", demosaic: str = "malvar") -> NoiseFit:
    """Each photo's ISO from its cells' deviation, as if most of it were shot noise."""
    fit = NoiseFit(kind, crf, demosaic, {name: one.start for name, one in KINDS[kind].items()}, 1, np.zeros(photos))
    middle, deviation = cells.mean[:, 1].clip(*INVERTIBLE) / 255, cells.deviation[:, 1] / 255 + 0.001
    light = fit.light(middle)
    growth = np.sqrt(READ_SHARE + (1 - READ_SHARE) * light / fit.light(MID_SHADOW))
    noise = (fit.light(middle + deviation) - light).clip(1e-6) / growth
    logs = np.log(noise)
    for photo in np.unique(cells.photo):
        fit.isos[photo] = np.median(logs[cells.photo == photo]) - np.median(logs)
    return replace(fit, scale=float(np.exp(np.median(logs))))


def refine(fit: NoiseFit, cells: Cells, qualities: np.ndarray) -> NoiseFit:
    """Reweighted least squares, from this start. `qualities` holds each photo's JPEG quality, or 0."""
    simulation = _Simulation(fit, cells[evenly_spaced(len(cells.photo), PATCHES)], qualities)
    for span in SPANS:
        simulation.match_brightness(fit)
        fit = simulation.solve(fit, span)
        typical = float(np.median(fit.isos[simulation.photos]))
        sigma_s, sigma_c = fit.sigmas(np.array(typical))
        shot = sigma_s**2 * fit.light(MID_SHADOW)
        log_ratio = np.log(shot / sigma_c**2).clip(-LOG_LIMIT, LOG_LIMIT)
        values = dict(fit.values) | {"log_shot_over_read": float(log_ratio)}
        fit = replace(fit, values=values, scale=float(np.sqrt(shot + sigma_c**2)), isos=fit.isos - typical)
    simulation.match_brightness(fit)
    return replace(fit, misfit=float(np.log1p((simulation.errors(fit) / CLEAR_ERROR) ** 2).mean()))


def unexplained(fit: NoiseFit, cells: Cells, qualities: np.ndarray) -> np.ndarray:
    """For each cell, how its noise's structure differs from the fit's, whatever its level. 1 is a clear difference."""
    simulation = _Simulation(fit, cells, qualities)
    louder = WEIGHTS[WEIGHTS > 0][:-1]  # how each statistic moves with the noise's level
    simulation.match_brightness(fit)
    errors = simulation.errors(fit)[:, :-1]
    return ((errors - np.median(errors / louder, 1, keepdims=True) * louder) / CLEAR_ERROR).clip(-OUTLYING, OUTLYING)


class _Simulation:
    """A flat patch for each real cell."""

    def __init__(self, fit: NoiseFit, cells: Cells, qualities: np.ndarray) -> None:
        self.cells, self.renderer, self.target = cells, fit.renderer, _statistics(cells)
        self.photos, self.owners = np.unique(cells.photo, return_inverse=True)
        self.captures = draw_captures(self.renderer.camera, np.random.default_rng(0), len(cells.photo))
        self.captures["jpeg_quality"] = qualities[cells.photo]
        self.captures["sharpening"] = 0
        side = SIDE + 2 * self.renderer.margin
        self.tiles = np.full((len(cells.photo), side, 3 * side), 255, np.uint8)
        self.levels = np.zeros((len(cells.photo), 3))

    def photograph(self, fit: NoiseFit) -> Cells:
        """White tiles, exposed to the cells' levels. What lies below zero can only be a black-level error."""
        captures = self.captures
        for name, value in fit.settings().items():
            captures[name] = value
        sigmas = fit.sigmas(fit.isos[self.cells.photo])
        captures["sigma_s"], captures["sigma_c"] = (sigma.clip(1e-9, 1) for sigma in sigmas)
        red, green, blue = np.maximum(self.levels, 1e-9).T
        captures["exposure"], captures["tint_red"], captures["tint_blue"] = green, red / green, blue / green
        for name, level in zip(BLACKS, self.levels.T, strict=True):
            captures[name] = np.minimum(level, 0) / captures["sigma_c"]
        return measure(self.renderer.render(self.tiles, captures)["low"], self.cells.photo)

    def match_brightness(self, fit: NoiseFit) -> None:
        def light(means: np.ndarray) -> np.ndarray:
            levels = np.empty(means.shape)
            for photo in self.photos:
                levels[self.cells.photo == photo] = fit.true_light(means[self.cells.photo == photo], photo)
            return levels

        self.levels = light(self.cells.mean)
        self.levels = 2 * self.levels - light(self.photograph(fit).mean)

    def errors(self, fit: NoiseFit) -> np.ndarray:
        return _statistics(self.photograph(fit)) - self.target

    def solve(self, fit: NoiseFit, span: int) -> NoiseFit:
        """The solver's unknowns are in steps: the shared settings from their starts, then each photo's ISO."""
        names, count = list(KINDS[fit.kind]), len(KINDS[fit.kind])
        start, step, least, most = np.array(list(KINDS[fit.kind].values())).T
        lower = np.append((least - start) / step, np.full(len(self.photos), -np.inf))
        upper = np.append((most - start) / step, np.full(len(self.photos), np.inf))
        now = np.append((np.array([fit.values[name] for name in names]) - start) / step, np.zeros(len(self.photos)))

        def at(x: np.ndarray) -> NoiseFit:
            isos = fit.isos.copy()
            isos[self.photos] += ISO_STEP * x[count:]
            values = dict(zip(names, start + step * x[:count], strict=True))
            return replace(fit, values=values, isos=isos.clip(-LOG_LIMIT, LOG_LIMIT))

        # Texture only ever adds to what is measured, so what is rougher than the model is trusted less.
        errors = self.errors(fit)
        weights = (1 + np.square(errors / np.where(errors < 0, ROUGHER, SMOOTHER))) ** -0.5

        @lru_cache(maxsize=1)  # the solver asks for the Jacobian where it has just been
        def errors_at(*x: float) -> np.ndarray:
            return self.errors(at(np.array(x)))

        def residuals(x: np.ndarray) -> np.ndarray:
            return np.append(weights * errors_at(*x), PULL * x[:count])

        def jacobian(x: np.ndarray) -> np.ndarray:
            """Over wide spans, as rounding and JPEG drown narrow ones. Photos do not interact, so one does them all."""
            here, signed = residuals(x), np.where(x + span > upper, -span, span)
            shared = [
                (residuals(x + length * axis) - here) / length
                for length, axis in zip(signed, np.eye(count, len(x)), strict=False)
            ]
            own = (residuals(x + span * (np.arange(len(x)) >= count)) - here) / span
            owners = np.append(np.repeat(self.owners, (len(own) - count) // len(self.owners)), np.full(count, -1))
            return np.column_stack([*shared, own[:, None] * (owners[:, None] == np.arange(len(self.photos)))])

        now = now.clip(lower + INSIDE, upper - INSIDE)
        found = optimize.least_squares(
            lambda move: residuals(now + TRUST_REGION * move),
            np.zeros(len(now)),
            lambda move: TRUST_REGION * jacobian(now + TRUST_REGION * move),
            ((lower - now) / TRUST_REGION, (upper - now) / TRUST_REGION),
            ftol=TOLERANCE,
            max_nfev=MOST_EVALUATIONS,
        )
        return at(now + TRUST_REGION * found.x)


def _statistics(cells: Cells) -> np.ndarray:
    logs = np.log(np.column_stack([cells.power.reshape(len(cells.power), -1) + POWER_FLOOR, cells.peakedness]))
    return (logs * WEIGHTS)[:, WEIGHTS > 0]
