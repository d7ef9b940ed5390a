"""What `dawn` does besides brightening: its denoiser alone, on good photos, and on backlit ones.

Usage: python benchmarks/dawn.py. It needs sidd, polyu, cbsd68, mit, dicm and lime in the data home.
"""

import numpy as np

from lowlight import enhance, load_dataset
from lowlight.metrics import psnr

BACKLIT = {"dicm": ("05", "43", "61", "65"), "lime": ("4",)}


def main():
    for name in "sidd", "polyu":
        pairs = [item.read() for item in load_dataset(name).items]
        before, after = np.mean([[psnr(x, clean) for x in (low, enhance(low, strength=0))] for low, clean in pairs], 0)
        print(f"{name}, strength 0: {before:.2f} -> {after:.2f} dB")
    for name, side in ("cbsd68", 0), ("mit", 1):
        photos = [item.read()[side] for item in load_dataset(name).items]
        least, median = np.quantile([psnr(enhance(photo), photo) for photo in photos], (0, 0.5))
        print(f"{name}, good photos against themselves: median {median:.1f} dB, least {least:.1f}")
    for name, stems in BACKLIT.items():
        for item in (item for item in load_dataset(name).items if item.low.stem in stems):
            photo = item.read()[0]
            darkest = photo.mean(2) <= np.quantile(photo.mean(2), 0.3)
            before, after = photo[darkest].mean(), enhance(photo)[darkest].mean()
            print(f"{name} {item.low.stem}, darkest 30 %: {before:.1f} -> {after:.1f}, {after / before:.2f} times")


if __name__ == "__main__":
    main()
