"""How near `toolkit noise --curve` comes to the truth on darkened photos, and what `adaptive` reads on clean ones.

Usage: python benchmarks/noise_curve.py [PHOTOS]
"""

import argparse

import numpy as np

from lowlight import estimate_noise, read_image
from lowlight.data.catalogue import name_or_sample
from lowlight.datasets import clean_photos
from lowlight.estimation import estimate_noise_curve
from lowlight.synth import darken

SETTINGS = {
    "Eq. 8's defaults": {"camera": "eq8"},
    "t 0.5, σ_s 0.05, σ_c 0.01": {"t": 0.5, "sigma_s": 0.05, "sigma_c": 0.01},
    "t 0.3, σ_s 0.02, σ_c 0.003": {"t": 0.3, "sigma_s": 0.02, "sigma_c": 0.003},
    "generic, without JPEG": {"camera": "generic", "jpeg_share": 0},
}


def curve_errors(photo, seed, settings):
    """The truth is the deviation from the noise-free rendering, in 24 equal groups of pixels by its brightness."""
    noisy = darken(photo, seed=seed, **settings)
    ideal = darken(photo, seed=seed, **settings | {"sigma_s": 0, "sigma_c": 0})
    for channel, points in enumerate(estimate_noise_curve(noisy)):
        seen, wanted = noisy[..., channel].ravel().astype(float), ideal[..., channel].ravel()
        groups = np.array_split(wanted.argsort(kind="stable"), 24)
        brightness, sigma = np.array([(seen[group].mean(), (seen[group] - wanted[group]).std()) for group in groups]).T
        yield from np.abs(points[:, 1] / np.interp(points[:, 0], brightness, sigma).clip(1e-6) - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="?", help="a catalogue name or a folder (default: cbsd68)")
    photos = [read_image(path) for path in clean_photos(parser.parse_args().photos or name_or_sample("cbsd68")).files]
    print("| camera | median error | points within 10 % |\n|---|--:|--:|")
    for name, settings in SETTINGS.items():
        errors = np.array([error for seed, photo in enumerate(photos) for error in curve_errors(photo, seed, settings)])
        print(f"| {name} | {100 * np.median(errors):.1f} % | {100 * np.mean(errors < 0.1):.0f} % |")
    for method in ("adaptive", "wavelet", "gradient3"):
        levels = [estimate_noise(photo, method) for photo in photos]
        print(f"{method} on the {len(photos)} clean photos: median {np.median(levels):.1f}, most {max(levels):.1f}")


if __name__ == "__main__":
    main()
