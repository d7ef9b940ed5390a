"""Each noise estimator beside the same method in plain NumPy or scikit-image, and how it grows with the image.

Usage: python benchmarks/noise.py [--megapixels 2.4] [--cpu-time]
"""

import argparse
import functools
import math
import time

import numpy as np
import skimage.data
from numpy.lib.stride_tricks import sliding_window_view as windows
from skimage.restoration import estimate_sigma

from lowlight import estimate_noise
from lowlight.methods import ESTIMATORS


def pyatykh(plane):
    """Its arithmetic, without the saturation rule and the choice among the spectra, which take no time."""
    patches = windows(plane[:-1, :-1], (5, 5)).reshape(-1, 25)
    ranked = patches[patches.var(1).argsort()]
    parts = np.array_split(ranked, 20)
    counts = np.cumsum([len(part) for part in parts])[:, None, None]
    means = np.cumsum([part.sum(0) for part in parts], 0)[..., None] / counts
    return np.linalg.eigvalsh(np.cumsum([part.T @ part for part in parts], 0) / counts - means * means.mT)


def liu(plane):
    patches = windows(plane, (7, 7)).reshape(-1, 49)
    across, down = ((plane[:, 2:] - plane[:, :-2]) / 2) ** 2, ((plane[2:] - plane[:-2]) / 2) ** 2
    strength = windows(windows(across, 7, 0).sum(-1), 5, 1).sum(-1) + windows(windows(down, 5, 0).sum(-1), 7, 1).sum(-1)
    strength = strength.ravel()
    variance = np.linalg.eigvalsh(patches.T @ patches)[0] / (len(patches) - 1)
    for _ in range(2):
        weak = strength < 81.8207674367 * variance
        patches, strength = patches[weak], strength[weak]
        variance = np.linalg.eigvalsh(patches.T @ patches)[0] / (len(patches) - 1)
    return math.sqrt(variance)


def chen(image):
    patches = windows(image, (8, 8, 3))[::3, ::3].reshape(-1, 192)
    patches = patches - patches.mean(0)
    spectrum = np.linalg.eigvalsh(patches.T @ patches / len(patches))
    parts = (spectrum[:length] for length in range(192, 0, -1))
    return next(math.sqrt(part.mean()) for part in parts if np.sign(part - part.mean()).sum() == 0)


def gradient(image, order):
    return math.sqrt(math.pi / 2 / math.comb(2 * order, order)) * np.abs(np.diff(image, order, 0)).mean()


def scikit_image(image):
    return estimate_sigma(image, channel_axis=-1, average_sigmas=True)


PEERS = {
    "pyatykh": lambda image: [pyatykh(plane) for plane in image.transpose(2, 0, 1).astype(float, order="C")],
    "liu": lambda image: [liu(plane) for plane in image.transpose(2, 0, 1).astype(float, order="C")],
    "chen": lambda image: chen(image.astype(float)),
    **{f"gradient{order}": functools.partial(gradient, order=order) for order in (1, 2, 3)},
    "immerkaer": lambda image: math.sqrt(math.pi / 2) / 6 * np.abs(np.diff(np.diff(image, 2, 0), 2, 1)).mean(),
    "wavelet": scikit_image,
    "adaptive": scikit_image,
}


def milliseconds(function, image, clock, budget=0.4):
    """The median of as many calls as fit in the budget, after a warm-up."""
    function(image)
    times = []
    while sum(times) < budget:
        start = clock()
        function(image)
        times.append(clock() - start)
    return 1000 * np.median(times)


def noisy_photo(megapixels):
    scale = math.sqrt(megapixels / 0.24)
    height, width = round(400 * scale), round(600 * scale)
    photo = np.pad(skimage.data.coffee(), ((0, height - 400), (0, width - 600), (0, 0)), "symmetric")
    return (photo + 15 * np.random.default_rng(0).standard_normal(photo.shape, np.float32)) / 255


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, default=2.4, help="the larger image's size")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine, with OMP_NUM_THREADS=1")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    small, large = noisy_photo(0.24), noisy_photo(arguments.megapixels)
    print(f"| method | ms, 600×400 | peer's ms | times as fast | ms, {arguments.megapixels:g} megapixels |")
    print("|---|--:|--:|--:|--:|")
    for name in ESTIMATORS:
        ours = functools.partial(estimate_noise, method=name, device="cpu")
        own = milliseconds(ours, small, clock)
        peer = milliseconds(PEERS[name], small, clock) if name in PEERS else math.nan
        row = f"| `{name}` | {own:.2f} | {peer:.2f} | {peer / own:.1f} | {milliseconds(ours, large, clock):.1f} |"
        print(row.replace("nan", "–"))


if __name__ == "__main__":
    main()
