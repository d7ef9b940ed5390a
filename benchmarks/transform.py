"""RandomLowLight beside albumentations' ISONoise, on a 640×640 photo and one thread.

Usage: python benchmarks/transform.py
"""

import os
import time
from functools import partial

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks the internet for a newer release

import albumentations
import cv2
import torch
from PIL import Image
from skimage import data

from lowlight.synth import RandomLowLight

ROUNDS, CALLS = 10, 20


def main():
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    array = cv2.resize(data.astronaut(), (640, 640))
    tensor, floats = torch.from_numpy(array).permute(2, 0, 1).contiguous(), array.astype("float32") / 255
    ours, theirs = RandomLowLight(), albumentations.ISONoise(p=1)
    calls = {
        "ISONoise, uint8 array": partial(theirs, image=array),
        "ISONoise, float array": partial(theirs, image=floats),
        "uint8 array": partial(ours, array),
        "uint8 tensor": partial(ours, tensor),
        "PIL image": partial(ours, Image.fromarray(array)),
        "float array": partial(ours, floats),
        "float tensor": partial(ours, tensor / 255),
    }
    # The mean, since the cost depends on the draw; in turns, so that all meet the same load. Round 0 warms up.
    seconds = dict.fromkeys(calls, 0.0)
    for turn in range(ROUNDS + 1):
        for name, call in calls.items():
            start = time.process_time()
            for _ in range(CALLS):
                call()
            seconds[name] += (time.process_time() - start) * (turn > 0) / (ROUNDS * CALLS)
    for name, taken in seconds.items():
        peer = seconds[f"ISONoise, {'float' if 'float' in name else 'uint8'} array"]
        print(f"{name:24}{1000 * taken:6.1f} ms{peer / taken:6.1f}×")


if __name__ == "__main__":
    main()
