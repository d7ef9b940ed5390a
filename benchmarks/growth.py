"""How the time and memory of `toolkit synth` grow with ten times the patches, and ten times the 12-megapixel photos.

Usage: python benchmarks/growth.py [--patches 2500000] [--photos 5000]. It writes 16 GB in the temporary folder.
The photos are hard links to five JPEG files. Each link is hashed and decoded on its own, but the disk is spared.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
from commands import toolkit

from lowlight import read_image, write_image
from lowlight.data.catalogue import name_or_sample, sample_photos


def large_photos(folder, count):
    for number, path in enumerate(originals := sample_photos()):
        # Mirrored, not enlarged, so that there is as much detail to decode as in a real photo.
        small = read_image(path)
        large = cv2.copyMakeBorder(small, 0, 3000 - small.shape[0], 0, 4000 - small.shape[1], cv2.BORDER_REFLECT)
        write_image(folder / f"{number}.jpg", large)
    for number in range(len(originals), count):
        (folder / f"{number}.jpg").hardlink_to(folder / f"{number % len(originals)}.jpg")
    return folder


def main(folder, patches, photos):
    out = folder / "patches.h5"
    for n in patches // 10, patches:
        print(f"{n:9,} patches  {toolkit('synth', '--images', name_or_sample('bsds500'), '--n', n, '--out', out)}")
        print(f"{'inspect':>17}  {toolkit('inspect', out)}")
        out.unlink()
    for count in photos // 10, photos:
        images = large_photos(folder / str(count), count)
        print(f"{count:9,} photos   {toolkit('synth', '--images', images, '--n', 50 * count, '--out', out)}")
        out.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patches", type=int, default=2_500_000)
    parser.add_argument("--photos", type=int, default=5000)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
