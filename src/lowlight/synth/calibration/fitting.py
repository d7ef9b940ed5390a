"""Fitting a camera's noise by synthesis.

Flat patches with the colours of the real cells go through the kernel and are measured as the real ones were, and the
settings are moved until the two agree. So clipping, rounding, the demosaic and JPEG need no formulas of their own.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from ..camera import BLACKS, Camera
from ..rendering import Renderer
from .measuring import Cells, measure

PATCHES, SIDE = 192, 32
ROUNDS = 6
POWER_FLOOR = 0.03  # grey levels squared: below this, rounding decides what is measured
MID_SHADOW = 25 / 255
# What all photos share: its start, the step of its finite difference, and its limits.
SHAPE = {
    "log_shot_over_read": (0.0, 0.5, -6, 6),  # of their variances at MID_SHADOW
    "gain_red": (1.2, 0.1, 0.3, 6),
    "gain_blue": (1.2, 0.1, 0.3, 6),
    "reduction": (0.5, 0.1, 0, 1),
    "channel_correlation": (0.2, 0.1, -0.45, 1),
    "blotches": (0.1, 0.1, 0, 10),
    "tail": (0.02, 0.03, 0, 0.3),
}
START, STEP, LEAST, MOST = np.array(list(SHAPE.values())).T
# By colour axis and frequency band. Low bands count little outside chroma, as scenes leak into them.
WEIGHTS = np.array([[0, 0.2, 0.6, 1, 0]] * 3 + [[0, 0.2, 0.5, 0.8, 0]] + [[0.7, 1, 1, 1, 0.4]] * 2).ravel()
PEAKEDNESS_WEIGHT = 10
_NORMAL = np.array([NormalDist().inv_cdf((k + 0.5) / 200) for k in range(200)])


@dataclass
class NoiseFit:
    """`shape` follows SHAPE. `scales` is each photo's linear noise at MID_SHADOW in green."""

    renderer: Renderer
    shape: np.ndarray
    scales: np.ndarray
    misfit: float = np.inf

    def settings(self) -> dict[str, float]:
        """The camera's fields that all photos share."""
        return {name: float(value) for name, value in zip(SHAPE, self.shape, strict=True) if hasattr(Camera, name)}

    def sigmas(self, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """sigma_s and sigma_c at this scale."""
        ratio = np.exp(self.shape[0])
        sigma_c = scale / np.sqrt(1 + ratio)
        return sigma_c * np.sqrt(ratio / self.light(MID_SHADOW)), sigma_c

    def light(self, brightness: np.ndarray | float) -> np.ndarray:
        """The inverse response."""
        inverse = self.renderer.curves[0][0]
        return inverse[np.rint(np.clip(brightness, 0, 1) * (len(inverse) - 1)).astype(int)]

    def brightness(self, light: np.ndarray) -> np.ndarray:
        """The response."""
        response = self.renderer.curves[1][0]
        return response[np.rint(np.sqrt(np.clip(light, 0, 1)) * (len(response) - 1)).astype(int)]

    def true_light(self, means: np.ndarray, photo: int) -> np.ndarray:
        """The linear levels that give these N×3 mean grey levels once noise has been clipped. They may be negative."""
        sigma_s, sigma_c = self.sigmas(self.scales[photo])
        levels = np.empty(means.shape)
        for channel, gain in enumerate((self.shape[1], 1, self.shape[2])):
            grid = np.concatenate([np.linspace(-2.5, 0, 8)[:-1] * gain * sigma_c, np.linspace(0, 1, 60) ** 4])
            spread = np.sqrt(gain * grid.clip(0) * sigma_s**2 + (gain * sigma_c) ** 2)
            seen = 255 * self.brightness(grid[:, None] + spread[:, None] * _NORMAL).mean(1)
            levels[:, channel] = np.interp(means[:, channel], seen, grid)
        return levels


def fit_noise(cells: Cells, camera: Camera, qualities: np.ndarray) -> NoiseFit:
    """Gauss-Newton with a robust loss, for a camera whose curve and demosaic are given.

    `qualities` holds each photo's JPEG quality, or 0.
    """
    photos = len(qualities)
    fit = NoiseFit(Renderer(replace(camera, t=(1, 1), aliasing=(0, 0))), START.copy(), np.empty(photos))
    deviation = np.median(cells.deviation[:, 1]) / 255 + 0.001
    middle = np.median(cells.mean[:, 1]) / 255
    fit.scales[:] = max(float(fit.light(middle + deviation) - fit.light(middle)), 1e-5)
    cells = cells[np.linspace(0, len(cells.photo) - 1, PATCHES).round().astype(int)]
    present, owner = np.unique(cells.photo, return_inverse=True)
    shots = fit.renderer.camera.draw(np.random.default_rng(0), PATCHES)
    shots["jpeg_quality"] = qualities[cells.photo]
    tiles = np.full((PATCHES, SIDE + 4, 3 * (SIDE + 4)), 255, np.uint8)
    weights = np.append(WEIGHTS, PEAKEDNESS_WEIGHT)
    levels, target = np.empty((PATCHES, 3)), _statistics(cells) * weights

    def errors(trial: NoiseFit) -> np.ndarray:
        for name, value in trial.settings().items():
            shots[name] = value
        shots["sigma_s"], shots["sigma_c"] = trial.sigmas(trial.scales[cells.photo])
        return _statistics(measure(fit.renderer.render(tiles, shots)["low"], cells.photo)) * weights - target

    for round_number in range(ROUNDS):
        for photo in present:
            levels[cells.photo == photo] = fit.true_light(cells.mean[cells.photo == photo], photo)
        _set_levels(shots, levels)
        error = errors(fit)
        fit.misfit = float(np.log1p(np.square(error / 0.3)).mean())
        if round_number == ROUNDS - 1:
            break
        steps = np.where(fit.shape + STEP > MOST, -STEP, STEP)
        shared = np.stack([errors(replace(fit, shape=fit.shape + step)) - error for step in np.diag(steps)], -1)
        own = (errors(replace(fit, scales=fit.scales * np.exp(0.15))) - error) / 0.15
        change, rescale = _solve(error, shared, own, owner, (LEAST - fit.shape) / steps, (MOST - fit.shape) / steps)
        fit.shape = fit.shape + change * steps
        fit.scales[present] = np.clip(fit.scales[present] * np.exp(rescale.clip(-1, 1)), 1e-6, 0.5)
    fit.scales[np.setdiff1d(np.arange(photos), present)] = np.median(fit.scales[present])
    return fit


def _statistics(cells: Cells) -> np.ndarray:
    return np.log(np.column_stack([cells.power.reshape(len(cells.power), -1) + POWER_FLOOR, cells.peakedness]))


def _set_levels(shots: np.ndarray, levels: np.ndarray) -> None:
    """Make white tiles come out at these linear levels; what lies below zero can only be a black-level error."""
    red, green, blue = np.maximum(levels, 1e-9).T
    shots["exposure"], shots["tint_red"], shots["tint_blue"] = green, red / green, blue / green
    for name, level in zip(BLACKS, levels.T, strict=True):
        shots[name] = np.minimum(level, 0)


def _solve(
    error: np.ndarray, shared: np.ndarray, own: np.ndarray, owner: np.ndarray, end: np.ndarray, other_end: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The step in the shared settings, within their two ends, and in each photo's log scale."""
    low, high = np.minimum(end, other_end).clip(-4), np.maximum(end, other_end).clip(max=4)
    change, rescale = np.zeros(len(low)), np.zeros(owner.max() + 1)
    for _ in range(20):  # coordinate descent
        left = error + shared @ change + own * rescale[owner, None]
        # Texture only ever adds to what is measured, so a cell that is rougher than the model is trusted less.
        trust = 1 / (1 + np.square(left / np.where(left < 0, 0.25, 0.5)))
        rescale -= np.bincount(owner, (trust * own * left).sum(1)) / (np.bincount(owner, (trust * own**2).sum(1)) + 0.1)
        left = error + shared @ change + own * rescale[owner, None]
        weighted = (shared * trust[..., None]).reshape(-1, len(low))
        curvature, slope = weighted.T @ shared.reshape(-1, len(low)), weighted.T @ left.ravel()
        for k in range(len(low)):
            move = (
                np.clip(change[k] - (slope[k] + 0.1 * change[k]) / (curvature[k, k] + 0.1), low[k], high[k]) - change[k]
            )
            change[k] += move
            slope += move * curvature[k]
    return change, rescale
