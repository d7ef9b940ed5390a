"""The time to read each kind of photo, small and large.

Usage: python benchmarks/reading.py
"""

import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import Image
from skimage import data

from lowlight import read_image

P3 = imagecodecs.cms_profile(
    "rgb", whitepoint=(0.3127, 0.329), primaries=(0.68, 0.32, 0.265, 0.69, 0.15, 0.06), gamma=2.2
)


def write_noisy_dng(path, image):
    mosaic = np.random.default_rng(0).normal(512 + image[..., 1] / 4, 30).astype(np.uint16)
    tags = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50706, "B", 4, (1, 4, 0, 0))]
    tags += [(50714, "H", 1, 512), (50717, "H", 1, 16383), (50728, "2I", 3, (1, 2, 1, 1, 10, 16))]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=tags, metadata=None)


WRITERS = {
    "srgb.jpg": lambda path, image: Image.fromarray(image).save(path, quality=92),
    "p3.jpg": lambda path, image: Image.fromarray(image).save(path, quality=92, icc_profile=P3),
    "srgb.png": lambda path, image: Image.fromarray(image).save(path, compress_level=1),
    "srgb16.tif": lambda path, image: tifffile.imwrite(path, image * np.uint16(257)),
    "p3-16.tif": lambda path, image: tifffile.imwrite(path, image * np.uint16(257), iccprofile=P3),
    "noisy.dng": write_noisy_dng,
}


def main():
    print(f"{'ms':12}{'600×400':>10}{'6000×4000':>12}")
    with TemporaryDirectory() as folder:
        for name, write in WRITERS.items():
            times = []
            for size, repeats in ((600, 400), 60), ((6000, 4000), 3):
                write(path := Path(folder, name), cv2.resize(data.coffee(), size, interpolation=cv2.INTER_CUBIC))
                times.append(1000 * min(timeit.repeat(partial(read_image, path), number=1, repeat=repeats)))
            print(f"{name:12}{times[0]:10.2f}{times[1]:12.0f}")


if __name__ == "__main__":
    main()
