"""The built-in metrics' time on a 600×400 pair, beside scikit-image's PSNR and SSIM.

Usage: python benchmarks/metrics.py
"""

import timeit
from functools import partial

import numpy as np
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from lowlight.metrics import METRICS


def milliseconds(call):
    return 1000 * np.median(timeit.repeat(call, number=1, repeat=9))


def main():
    clean = data.coffee()
    noisy = np.random.default_rng(0).normal(clean, 10).clip(0, 255).astype(np.uint8)
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    peers = {"psnr": peak_signal_noise_ratio, "ssim": partial(structural_similarity, **wang)}
    total = 0
    for name, metric in METRICS.items():
        ours = milliseconds(partial(metric.score, noisy, dark=clean // 8, reference=clean))
        peer = f"  scikit-image {milliseconds(partial(peers[name], clean, noisy)):.1f} ms" if name in peers else ""
        print(f"{name:12}{ours:6.1f} ms{peer}")
        total += ours
    print(f"{'all':12}{total:6.1f} ms")


if __name__ == "__main__":
    main()
