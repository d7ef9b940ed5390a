"""`lowlight.train` beside the loop that a researcher would write, for one U-Net on the same pairs.

Usage: python benchmarks/training.py [STEPS] [DEVICE]. The plain loop holds the photos in memory too, and does not
validate or write checkpoints.
"""

import sys
import tempfile
import time
from functools import partial

import numpy as np
import torch

import lowlight
from lowlight.models.unet import UNet
from lowlight.support.devices import has_fast_bfloat16, synchronize

CROP, BATCH = 128, 8


def build():
    return UNet(3, 3, (16, 32, 64))


class Crops(torch.utils.data.Dataset):
    def __init__(self, count):
        self.pairs = [np.dstack([pair["low"], pair["clean"]]) for pair in lowlight.load_dataset("sample", "train")]
        self.count = count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        rng, pair = np.random.default_rng(index), self.pairs[index % len(self.pairs)]
        y, x = (rng.integers(side - CROP) for side in pair.shape[:2])
        crop = np.rot90(pair[y : y + CROP, x : x + CROP], rng.integers(4))
        return torch.from_numpy(crop.copy()).permute(2, 0, 1).div(255).split(3)


def plain(steps, device="cpu", mixed=False):
    optimizer = torch.optim.Adam((network := build().to(device)).parameters(), 2e-4)
    for low, clean in torch.utils.data.DataLoader(Crops(steps * BATCH), BATCH):
        with torch.autocast(device, torch.bfloat16, enabled=mixed):
            loss = (network(low.to(device)) - clean.to(device)).abs().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def ours(steps, device="cpu"):
    with tempfile.TemporaryDirectory() as out:
        lowlight.train(build, "sample", steps=steps, crop=CROP, batch=BATCH, out=out, device=device)


if __name__ == "__main__":
    steps, seconds = int(sys.argv[1]) if sys.argv[1:] else 100, {}
    device = sys.argv[2] if sys.argv[2:] else "cpu"
    runs = {"lowlight.train": ours, "a plain loop": plain}
    if has_fast_bfloat16(torch.device(device)):
        runs["a plain loop in bfloat16"] = partial(plain, mixed=True)
    for name, run in runs.items():
        run(2, device)
        start = time.perf_counter()
        run(steps, device)
        synchronize(torch.device(device))
        seconds[name] = time.perf_counter() - start
    for name, taken in seconds.items():
        print(f"{name:26}{1000 * taken / steps:6.1f} ms a step{taken / seconds['lowlight.train']:6.2f}×")
