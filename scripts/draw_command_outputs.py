"""Draw the guide's pictures of what `toolkit calibrate`, `figure` and `noise --curve` write. It needs sidd."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import lowlight

IMAGES = Path(__file__).parents[1] / "docs/images"
COMMANDS = (
    "calibrate sidd --out camera.json",
    "darken sample --out pairs --crf srgb --t 0.2 --sigma-s 0.01 --sigma-c 0.001",
    "bench llie --dataset pairs --methods gamma,lime,dawn --metrics psnr,ssim",
    "figure results/llie --image coffee --crop 200,120,150,100 --out figure.png",
    "noise pairs/low/astronaut.png --curve",
)

with TemporaryDirectory() as folder:
    for command in COMMANDS:
        subprocess.run([sys.executable, "-m", "lowlight", *command.split()], cwd=folder, check=True)
    lowlight.write_image(IMAGES / "calibration.jpg", lowlight.read_image(Path(folder, "camera.png")))
    lowlight.write_image(IMAGES / "figure.jpg", lowlight.read_image(Path(folder, "figure.png"))[::2, ::2])
    shutil.copy(Path(folder, "results/noise/astronaut.curve.png"), IMAGES / "noise-curve.png")
