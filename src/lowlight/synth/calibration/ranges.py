"""From a fit, and the photos that it covers, to a camera's ranges."""

from typing import Any

import numpy as np

from ..camera import RANGES, Camera, Range
from ..camera.drawing import ISO_SHARE
from ..camera.settings import BLACKS
from ..profiles import load_camera
from .fitting import NoiseFit
from .reading import Reading

WELL_EXPOSED = 0.45  # the mean of a well-exposed photo
# A profile varies round its fit, as a camera does with the light. Networks trained on it do better for that.
TINTS = (1 / 1.4, 1.4)
FACTORS = {"gain_red": 1.3, "gain_blue": 1.3, "chroma_denoise": 1.5, "sharpening": 1.5}
MARGINS = {"colour_matrix": 0.25, "green_overlap": 0.25}
SPARED_DETAIL = 0.7
IN_FOCUS = 0.35  # a photo's softness is a mean over its edges, and what is in focus is sharper
CLEAR_BLACK_ERROR = 0.5  # of the read noise: less is within the error of undoing the clipping
CLEAR_SHADOWS = 0.1  # the darkest areas of a scene without a veil, over its mean
SOFTNESS_IF_UNSEEN = (0.0, 2.5)
MOSTLY_CLIPPED = 0.5  # from this `black_clipping` on, nothing below black can be seen
# The quantiles over the photos that become a range's ends, so that a few odd photos do not set them.
USUAL_ENDS, BLACK_ENDS, SOFTNESS_ENDS, VEIL_ENDS = (0.05, 0.95), (0.05, 0.3), (0.1, 0.95), (0.1, 0.9)
EXPOSURE_TAIL, EXPOSURE_OVERSHOOT = 0.1, 1.25  # that range passes the darkest and the brightest photo by at most this
DARKEST, SHADOWS = 0.02, 0.05  # quantiles within one photo
MOST_FOLLOWING = 0.6  # of `noise_follows_exposure`
REACHABLE = 0.8  # a photo that is largely black is taken as well exposed at this part of the most that its mean can be


def fitted_camera(fit: NoiseFit, readings: dict[int, Reading]) -> Camera:
    """`readings` holds the fit's photos by their numbers."""
    photos = list(readings)
    lights = [fit.true_light(reading.means, photo) for photo, reading in readings.items()]
    # No scene is darker than black, so levels below it are black-level error. Levels above it may be the scene's.
    read_noise = fit.sigmas(fit.isos[photos])[1][:, None]
    darkest = np.array([np.quantile(light, DARKEST, axis=0) for light in lights]) / read_noise
    blacks = np.quantile(darkest, BLACK_ENDS, axis=0).clip(max=0)
    blacks *= (blacks[0] < -CLEAR_BLACK_ERROR) & (fit.values.get("black_clipping", 0) < MOSTLY_CLIPPED)
    lights = [light - offset for light, offset in zip(lights, blacks.mean(0) * read_noise, strict=True)]
    exposures = np.array([_exposure(fit, light) for light in lights])
    isos, follows = _iso_range(fit.isos[photos], np.log(exposures))
    sigma_s, sigma_c = fit.sigmas(isos)
    widths = [reading.softness for reading in readings.values() if not np.isnan(reading.softness)]
    qualities = [reading.jpeg_quality for reading in readings.values() if reading.jpeg_quality]
    ranges = {
        "t": (1, 1),
        "jpeg_quality": np.quantile(qualities, USUAL_ENDS).round() if qualities else Camera.jpeg_quality,
        "exposure": _span(exposures, EXPOSURE_TAIL),
        "softness": np.quantile(widths, SOFTNESS_ENDS) * (IN_FOCUS, 1) if widths else SOFTNESS_IF_UNSEEN,
        "veil": np.quantile([_veil(light) for light in lights], VEIL_ENDS),
        "sigma_s": sigma_s,
        "sigma_c": sigma_c,
        **dict(zip(BLACKS, blacks.T, strict=True)),
        **dict.fromkeys(("tint_red", "tint_blue"), TINTS),
        **{name: _around(name, value) for name, value in fit.settings().items()},
    }
    rounded: dict[str, Any] = {
        name: [float(f"{end:.3g}") for end in np.clip(ends, *RANGES[name]["limits"])] for name, ends in ranges.items()
    }
    compressed = round(len(qualities) / len(readings), 2)
    return load_camera(
        crf=fit.crf,
        demosaic=fit.demosaic,
        pattern="any",
        log_noise=True,
        noise_follows_exposure=follows,
        jpeg_share=compressed,
        **rounded,
    )


def _around(name: str, value: float) -> Range:
    if name == "luma_denoise":  # it is fitted where it does most, and real cameras spare detail better than ours
        return 0, value * SPARED_DETAIL
    factor, margin = FACTORS.get(name, 1), MARGINS.get(name, 0)
    return value / factor - margin, value * factor + margin


def _iso_range(isos: np.ndarray, exposures: np.ndarray) -> tuple[np.ndarray, float]:
    """The ends and the `noise_follows_exposure` whose draws have these logs' mean, deviation and correlation."""
    isos = isos.clip(*np.quantile(isos, USUAL_ENDS))
    # Less what chance alone gives, with so many photos.
    correlation = np.corrcoef(isos, exposures)[0, 1] - len(isos) ** -0.5 if isos.std() * exposures.std() > 1e-9 else 0
    follows = np.linspace(0, MOST_FOLLOWING, 13)
    narrowing = np.hypot((1 - follows) * np.hypot(ISO_SHARE, 1 - ISO_SHARE), follows)  # a draw is a mean of three
    best = np.abs(follows / narrowing - correlation).argmin()
    return isos.mean() + np.array([-1, 1]) * 3**0.5 * isos.std() / narrowing[best], round(float(follows[best]), 2)


def _span(values: np.ndarray, tail: float) -> Range:
    """The log-uniform range that has the values' median, and their spread between these two quantiles."""
    low, middle, high = np.quantile(np.log(values), [tail, 0.5, 1 - tail])
    half = (high - low) / 2 / (1 - 2 * tail)
    least, most = values.min() / EXPOSURE_OVERSHOOT, values.max() * EXPOSURE_OVERSHOOT
    return max(np.exp(middle - half), least), min(np.exp(middle + half), most)


def _veil(light: np.ndarray) -> float:
    """The share of even light that would lift a scene's shadows as high as this photo's."""
    shadows = np.quantile(light[:, 1], SHADOWS) / max(light[:, 1].mean(), 1e-9)
    return float((shadows - CLEAR_SHADOWS) / (1 - CLEAR_SHADOWS))


def _exposure(fit: NoiseFit, light: np.ndarray) -> float:
    """The factor on a well-exposed scene's light that gives this photo."""
    stops = np.linspace(-2, 14, 33)
    means = [fit.brightness(light * 2**stop).mean() for stop in stops]
    return float(2 ** -np.interp(min(WELL_EXPOSED, REACHABLE * means[-1]), means, stops))
