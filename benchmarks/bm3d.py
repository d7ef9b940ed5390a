"""Our BM3D beside its authors' `bm3d` package (closed and non-commercial: install it yourself), in quality and time.

Usage: python benchmarks/bm3d.py [PHOTOS] [--count 3] [--sigma 25]
"""

import argparse
import importlib
import sys
import time

import numpy as np

from lowlight import read_image
from lowlight.baselines.denoise import bm3d
from lowlight.data.catalogue import name_or_sample
from lowlight.datasets import clean_photos
from lowlight.metrics import psnr
from lowlight.support.arrays import to_float


def measure(denoise, noisy, sigma, clean):
    start = time.perf_counter()
    result = denoise(noisy, sigma)
    seconds = time.perf_counter() - start
    return psnr(result.clip(0, 1), clean), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="?", help="a catalogue name or a folder (default: cbsd68)")
    parser.add_argument("--count", type=int, default=3)
    parser.add_argument("--sigma", type=float, default=25)
    arguments = parser.parse_args()
    del sys.path[0]  # this script's folder, where its own name would hide the package
    peer = importlib.import_module("bm3d")
    paths = clean_photos(arguments.photos or name_or_sample("cbsd68")).files[: arguments.count]
    photos, sigma = [to_float(read_image(path), np.float64) for path in paths], arguments.sigma / 255
    random = np.random.default_rng(0)
    for kind, images, theirs in (("colour", photos, peer.bm3d_rgb), ("grey", [x.mean(2) for x in photos], peer.bm3d)):
        for denoise in (bm3d, theirs):  # the warm-up
            denoise(images[0][:32, :32], sigma)
        rows = []
        for clean in images:
            noisy = clean + random.normal(0, sigma, clean.shape)
            rows.append([measure(denoise, noisy, sigma, clean) for denoise in (bm3d, theirs)])
        (our_db, our_s), (their_db, their_s) = np.mean(rows, axis=0)
        print(f"{kind}: ours {our_db:.2f} dB in {our_s:.3f} s; bm3d {their_db:.2f} dB in {their_s:.2f} s; ", end="")
        print(f"{our_db - their_db:+.2f} dB, {their_s / our_s:.0f}× as fast")


if __name__ == "__main__":
    main()
