"""From a fit, and the photos that it covers, to a camera's ranges."""

import numpy as np

from ..camera import RANGES, Camera, Range
from ..camera.settings import BLACKS, PROCESSING
from ..profiles import load_camera
from .fitting import NoiseFit
from .reading import Reading

WELL_EXPOSED = 0.45  # the mean of a well-exposed photo
GAIN_SPREAD = 1.15  # white balance follows the light
PROCESSING_SPREAD = 1.5  # a camera sets its noise reduction by the ISO
SPARED_DETAIL = 0.7
CLEAR_BLACK_ERROR = 0.5  # of the read noise: less is within the error of undoing the clipping
CLEAR_SHADOWS = 0.1  # the darkest areas of a scene without a veil, over its mean
SOFTNESS_IF_UNSEEN = (0.0, 2.5)


def fitted_camera(fit: NoiseFit, readings: dict[int, Reading]) -> Camera:
    """`readings` holds the fit's photos by their numbers."""
    photos = list(readings)
    lights = [fit.true_light(reading.means, photo) for photo, reading in readings.items()]
    sigma_s, sigma_c = fit.sigmas(np.log(_span(np.exp(fit.isos[photos]), 0.1)))
    # No scene is darker than black, so levels below it are black-level error. Levels above it may be the scene's.
    read_noise = fit.sigmas(fit.isos[photos])[1][:, None]
    darkest = np.array([np.quantile(light, 0.02, axis=0) for light in lights]) / read_noise
    blacks = np.quantile(darkest, [0.05, 0.3], axis=0).clip(max=0)
    blacks *= (blacks[0] < -CLEAR_BLACK_ERROR) & (fit.values.get("black_clipping", 0) < 0.5)
    lights = [light - offset for light, offset in zip(lights, blacks.mean(0) * read_noise, strict=True)]
    widths = [reading.softness for reading in readings.values() if not np.isnan(reading.softness)]
    qualities = [reading.jpeg_quality for reading in readings.values() if reading.jpeg_quality]
    spreads = dict.fromkeys(("gain_red", "gain_blue"), GAIN_SPREAD) | dict.fromkeys(PROCESSING, PROCESSING_SPREAD)
    ranges = {
        "t": (1, 1),
        "jpeg_quality": np.quantile(qualities, [0.05, 0.95]).round() if qualities else Camera.jpeg_quality,
        "exposure": _span(np.array([_exposure(fit, light) for light in lights]), 0.1),
        "softness": np.quantile(widths, [0.1, 0.95]) if widths else SOFTNESS_IF_UNSEEN,
        "veil": np.quantile([_veil(light) for light in lights], [0.1, 0.9]),
        "sigma_s": sigma_s,
        "sigma_c": sigma_c,
        **dict(zip(BLACKS, blacks.T, strict=True)),
        **{name: value * spreads.get(name, 1.0) ** np.array([-1, 1]) for name, value in fit.settings().items()},
    }
    if "luma_denoise" in ranges:  # it is fitted where it does most, and real cameras spare detail better than ours
        ranges["luma_denoise"] = 0, fit.settings()["luma_denoise"] * SPARED_DETAIL
    rounded = {
        name: [float(f"{end:.3g}") for end in np.clip(ends, *RANGES[name]["limits"])] for name, ends in ranges.items()
    }
    compressed = round(len(qualities) / len(readings), 2)
    return load_camera(
        crf=fit.crf, demosaic=fit.demosaic, pattern="any", log_noise=True, jpeg_share=compressed, **rounded
    )


def _span(values: np.ndarray, tail: float) -> Range:
    """The log-uniform range that has the values' median, and their spread between these two quantiles."""
    low, middle, high = np.quantile(np.log(values), [tail, 0.5, 1 - tail])
    half = (high - low) / 2 / (1 - 2 * tail)
    return max(np.exp(middle - half), values.min() / 1.25), min(np.exp(middle + half), values.max() * 1.25)


def _veil(light: np.ndarray) -> float:
    """The share of even light that would lift a scene's shadows as high as this photo's."""
    shadows = np.quantile(light[:, 1], 0.05) / max(light[:, 1].mean(), 1e-9)
    return float((shadows - CLEAR_SHADOWS) / (1 - CLEAR_SHADOWS))


def _exposure(fit: NoiseFit, light: np.ndarray) -> float:
    """The factor on a well-exposed scene's light that gives this photo."""
    stops = np.linspace(-2, 14, 33)
    means = [fit.brightness(light * 2**stop).mean() for stop in stops]
    return float(2 ** -np.interp(min(WELL_EXPOSED, 0.8 * means[-1]), means, stops))
