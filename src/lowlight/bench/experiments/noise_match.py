"""How like real noise a source's noise is, on the same references: its histogram and its correlations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from ...datasets import Case
from ...support.arrays import from_float, to_float
from ...synth import Camera, PatchSampler
from ...training.batches import random_crops
from ..escaping import escape_plot

PATCHES, SIDE = 4096, 32
NOISELESS = 1e-3  # grey levels: a patch that deviates less, as a burnt-out one does, has no correlations
RARE = 1e-4  # the plot leaves out errors beyond the last that has this share
LAGS = np.arange(7)
COLOURS = {f"{'RGB'[a]}–{'RGB'[b]}": (a, b) for a, b in combinations(range(3), 2)}
# The references already have their light and their blur, so a camera adds only its noise.
AS_LIT: dict[str, Any] = dict.fromkeys(("t", "exposure", "highlights", "tint_red", "tint_blue"), 1)
AS_SHARP: dict[str, Any] = dict.fromkeys(("uneven_light", "softness", "motion_blur", "veil", "glare"), 0)
REAL = "held-out photos"


@dataclass(frozen=True)
class Noise:
    histogram: np.ndarray  # counts of the errors −255 to 255, in grey levels
    spatial: np.ndarray  # the correlation at each of LAGS
    colour: np.ndarray  # between each pair of COLOURS

    def divergence(self, other: "Noise") -> float:
        """KL(self ‖ other), in nats. Half a count in every bin keeps it finite."""
        return float(stats.entropy(self.histogram + 0.5, other.histogram + 0.5))


def measure_noise(errors: np.ndarray) -> Noise:
    """Of N×H×W×3 errors in grey levels. Each patch counts alike in the correlations, however loud it is."""
    histogram = np.bincount(np.rint(errors).clip(-255, 255).astype(int).ravel() + 255, minlength=511)
    z = errors - errors.mean((1, 2), keepdims=True)
    deviation = z.std((1, 2), keepdims=True)
    z = (z / deviation.clip(NOISELESS))[(deviation > NOISELESS).all((1, 2, 3))]
    if not len(z):
        return Noise(histogram, np.full(len(LAGS), np.nan), np.full(len(COLOURS), np.nan))
    side = z.shape[1]
    spatial = [((z[:, k:] * z[:, : side - k]).mean() + (z[:, :, k:] * z[:, :, : side - k]).mean()) / 2 for k in LAGS]
    return Noise(histogram, np.array(spatial), np.array([(z[..., a] * z[..., b]).mean() for a, b in COLOURS.values()]))


def noise_free(cases: Sequence[Case], *, equal_exposure: bool) -> list[np.ndarray]:
    """Each reference as floats. If it is brighter than its photo, under the cubic of each channel that fits best."""
    references = [to_float(case.reference) for case in cases]
    if equal_exposure:
        return references
    fitted = []
    for case, reference in zip(cases, references, strict=True):
        low, powers = to_float(case.low[::3, ::3]), np.polynomial.polynomial.polyvander(reference[::3, ::3], 3)
        cubics = [np.linalg.lstsq(powers[..., c, :].reshape(-1, 4), low[..., c].ravel())[0] for c in range(3)]
        fitted.append(np.polynomial.polynomial.polyval(reference, np.transpose(cubics), tensor=False).clip(0, 1))
    return fitted


def real_noise(cases: Sequence[Case], ideals: Sequence[np.ndarray]) -> Noise:
    draw = random_crops({"low": [case.low for case in cases], "ideal": ideals}, SIDE)
    crops = draw(np.random.default_rng(0), PATCHES)
    return measure_noise(255 * (crops["low"] - crops["ideal"]))


def camera_noise(camera: Camera, ideals: Sequence[np.ndarray]) -> Noise:
    photos = [from_float(ideal, np.uint8) for ideal in ideals]
    batch = PatchSampler(photos, replace(camera, **AS_LIT, **AS_SHARP), patch=SIDE).batch(0, PATCHES)
    return measure_noise(batch["low"] - 255 * batch["dark"])


def white_noise(most: float, ideals: Sequence[np.ndarray]) -> Noise:
    """Of a level up to `most`, and clipped."""
    rng = np.random.default_rng(0)
    ideal = 255 * random_crops({"ideal": ideals}, SIDE)(rng, PATCHES)["ideal"]
    return measure_noise(rng.normal(ideal, rng.uniform(0, most, (PATCHES, 1, 1, 1))).clip(0, 255).round() - ideal)


def draw_noises(noises: Mapping[str, Mapping[str, Noise]]) -> Figure:
    """A row for each dataset, with a line for REAL and each source."""
    figure = Figure(figsize=(11, 0.5 + 2.6 * len(noises)), layout="constrained")
    for (dataset, own), (levels, spatial, colour) in zip(
        noises.items(), figure.subplots(len(noises), 3, squeeze=False), strict=True
    ):
        for number, (name, noise) in enumerate(own.items()):
            shade, width = ("black", 2.5) if name == REAL else (f"C{number - 1}", 1.3)
            share = np.where(noise.histogram, noise.histogram / noise.histogram.sum(), np.nan)
            levels.semilogy(np.arange(-255, 256), share, color=shade, linewidth=width, label=escape_plot(name))
            spatial.plot(LAGS, noise.spatial, ".-", color=shade, linewidth=width)
            colour.bar(
                np.arange(3) + 0.8 * ((number + 0.5) / len(own) - 0.5), noise.colour, 0.8 / len(own), color=shade
            )
        extent = np.abs(np.flatnonzero(own[REAL].histogram > RARE * own[REAL].histogram.sum()) - 255).max() + 2
        levels.set(
            xlim=(-extent, extent),
            ylim=(1e-5, 1),
            xlabel="error (grey levels)",
            ylabel=f"{escape_plot(dataset)}\nshare",
        )
        spatial.set(xlabel="distance (pixels)", ylabel="spatial correlation")
        colour.set(xticks=range(3), xticklabels=list(COLOURS), ylabel="colour correlation")
        colour.axhline(0, color="black", linewidth=0.5)
    figure.legend(*levels.get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    return figure
