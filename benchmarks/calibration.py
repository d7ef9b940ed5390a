"""How well calibration recovers known cameras from twelve photos, and how long `toolkit calibrate` takes on 75.

Usage: python benchmarks/calibration.py
"""

import tempfile
from pathlib import Path

import numpy as np
from commands import toolkit

from lowlight import read_image, write_image
from lowlight.data.catalogue import name_or_sample
from lowlight.datasets import clean_photos
from lowlight.synth import Camera, calibrate, darken, load_camera

EQ8 = Camera(crf="srgb", t=(0.1, 0.3), sigma_s=0.01, sigma_c=0.001)
REDUCED = load_camera(
    EQ8, t=1, exposure=(0.02, 0.08), gain_red=2, gain_blue=1.5, reduction=0.8, channel_correlation=0.3, aliasing=0
)
KNOWN = {
    "sRGB": EQ8,
    "curve 50, heavy": load_camera(EQ8, crf=50, sigma_s=0.08, sigma_c=0.03),
    "curve 60": load_camera(EQ8, crf=60, sigma_s=0.03, sigma_c=0.01),
    "reduced": REDUCED,
    "developed": load_camera(
        EQ8,
        t=1,
        exposure=(0.05, 0.4),
        softness=1.5,
        sigma_s=0.04,
        sigma_c=0.004,
        gain_red=2.2,
        gain_blue=1.5,
        colour_matrix=1.5,
    ),
    "JPEG 90": load_camera(EQ8, sigma_s=0.02, sigma_c=0.002, jpeg_share=1, jpeg_quality=90),
    "faint": load_camera(EQ8, sigma_s=0.003, sigma_c=0.0003),
}


def noise(camera):
    """Each channel's deviation on flat greys of 8, 20 and 40."""
    fixed = {
        "t": 1,
        "exposure": 1,
        "veil": 0,
        "tint_red": 1,
        "tint_blue": 1,
        "black_red": 0,
        "black_green": 0,
        "black_blue": 0,
    }
    greys = [np.full((64, 64, 3), level, np.uint8) for level in (8, 20, 40)]
    return np.median([[darken(grey, camera, seed=n, **fixed).std((0, 1)) for grey in greys] for n in range(41)], 0)


def shoot(scenes, camera, count, folder):
    paths = [folder / f"{n}.png" for n in range(count)]
    for n, path in enumerate(paths):
        write_image(path, darken(scenes[n % len(scenes)], camera, seed=n))
    return paths


def main(folder):
    scenes = [read_image(path) for path in clean_photos(name_or_sample("bsds500")).files[-12:]]
    for name, camera in KNOWN.items():
        true = noise(camera)
        fitted = calibrate(shoot(scenes, camera, 12, folder)).camera
        error = noise(fitted) / true - 1
        print(f"{name:16} noise {true[1, 1]:5.1f}  error {error.min():+.0%} to {error.max():+.0%}", end="  ")
        print(f"curves {fitted.crf}  softness {fitted.softness}  red gain {fitted.gain_red}")
    shoot([np.pad(scene, ((0, 300), (0, 300), (0, 0)), "reflect")[:400, :600] for scene in scenes], REDUCED, 75, folder)
    print(f"75 photos of 600×400 {toolkit('calibrate', folder, '--out', folder / 'camera.json')}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
