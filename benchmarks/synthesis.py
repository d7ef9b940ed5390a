"""`toolkit synth` beside the plain script, the disk and `import torch`; PatchSet beside row-at-a-time h5py.

Usage: python benchmarks/synthesis.py [--n 250000] [--repeats 3]. It writes 1.6 GB in the temporary folder.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from commands import python, toolkit
from plain_synthesis import plain_eq8
from torch.utils.data import DataLoader, Subset

from lowlight import read_image
from lowlight.data.catalogue import name_or_sample
from lowlight.datasets import clean_photos
from lowlight.synth import PatchSet, load_curve

PLAIN_PATCHES = 2000
LOADED_ROWS = 20_000


def plain_seconds_per_patch(photo):
    """The plain script's arithmetic alone: it is charged nothing for starting, decoding or writing."""
    rng, light = np.random.default_rng(0), np.linspace(0, 1, 1024)
    curve = light, load_curve("50")(light)
    start = time.process_time()
    for y, x in rng.integers(np.subtract(photo.shape[:2], 36), size=(PLAIN_PATCHES, 2)):
        plain_eq8(photo[y : y + 36, x : x + 36], *rng.uniform(0, (1, 0.16, 0.06)), curve, rng)
    return (time.process_time() - start) / PLAIN_PATCHES


def disk_seconds(path, size):
    block, start = np.random.default_rng(0).bytes(2**22), time.perf_counter()
    with path.open("wb") as file:
        for _ in range(size // len(block)):
            file.write(block)
        os.fsync(file.fileno())
    seconds = time.perf_counter() - start
    path.unlink()
    return seconds


class RowAtATime:
    """The usual dataset, at its best: the file and its columns stay open."""

    def __init__(self, group, columns):
        self.columns = {name: group[name] for name in columns or group}

    def __getitem__(self, index):
        return {name: column[index] for name, column in self.columns.items()}


def rows_per_second(dataset, rows):
    loader = DataLoader(Subset(dataset, rows), batch_size=128, shuffle=True)
    for _ in range(2):  # the first pass brings the rows from the disk
        start = time.process_time()
        count = sum(len(batch["low"]) for batch in loader)
    return count / (time.process_time() - start)


def main(folder, n, repeats):
    images, out = name_or_sample("bsds500"), folder / "patches.h5"

    def synth(*options):
        out.unlink(missing_ok=True)
        return toolkit("synth", "--images", images, "--out", out, *options)

    small, torch = zip(*((synth("--n", 100), python("-c", "import torch")) for _ in range(repeats + 2)), strict=True)
    print(f"import torch             {min(torch)}")
    print(f"100 patches              {min(small)}  {min(small).seconds / min(torch).seconds:.2f} of import torch")
    plain = n * min(plain_seconds_per_patch(read_image(clean_photos(images).files[0])) for _ in range(repeats))
    print(f"plain script, scaled up  {plain:7.2f} s")
    for name, options in {"generic": (), "eq8": ("--crf", 50)}.items():
        cost = min(synth("--n", n, "--camera", name, *options) for _ in range(repeats))
        print(f"{name:25}{cost}  {plain / cost.seconds:.0f}× the plain script")
    disk = min(disk_seconds(folder / "floor", out.stat().st_size) for _ in range(repeats))
    print(f"writing as many bytes    {disk:7.2f} s")

    for columns in None, ("low", "clean"):
        patches = PatchSet(out, columns=columns)
        rows = np.random.default_rng(0).permutation(len(patches))[:LOADED_ROWS].tolist()
        with h5py.File(out) as file:
            ours, usual = rows_per_second(patches, rows), rows_per_second(RowAtATime(file["train"], columns), rows)
        print(
            f"DataLoader, {len(patches.columns):2} columns: {ours:,.0f} rows/s, h5py {usual:,.0f}: {ours / usual:.1f}×"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n", type=int, default=250_000)
    parser.add_argument("--repeats", type=int, default=3)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), **vars(parser.parse_args()))
