"""How near a CUDA GPU's limits the package runs: large photos beside their copying, and our recipes' training steps.

Usage: python benchmarks/gpu_speed.py. It takes about a minute, and needs no dataset.
"""

import statistics
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
import torch
from skimage import data

import lowlight
from lowlight.bench.devices import timed
from lowlight.methods import ENHANCERS
from lowlight.support.tensors import to_tensor
from lowlight.training.data import TrainingData
from lowlight.training.loop import fit

CUDA = torch.device("cuda")
SIZES = {"640×480": (480, 640), "24 megapixels": (4000, 6000)}
CALLS = [(lowlight.enhance, "dawn"), (lowlight.enhance, "nai2"), (lowlight.estimate_noise, "adaptive")]
RECIPES = [("dawn", "shipped"), ("nai2", "shipped"), ("nai2", "paper"), ("progretinex", "paper")]  # their first phases
FIRST_STEPS, STEPS = 20, 200


def milliseconds(call, repeats=5):
    call()
    return statistics.median(timed(call, CUDA)[1] for _ in range(repeats))


def photos():
    print("| Call | Size | Array, ms | Tensor on the GPU, ms | Peak MB |\n|---|---|--:|--:|--:|")
    for label, (height, width) in SIZES.items():
        photo = np.pad(data.coffee(), ((0, height), (0, width), (0, 0)), "symmetric")[:height, :width]
        image = lowlight.synth.darken(photo, "generic", exposure=0.05, seed=0)
        there_and_back = milliseconds(lambda image=image: torch.from_numpy(image).to(CUDA).cpu())
        print(f"| copying there and back | {label} | {there_and_back:.1f} | | |")
        for function, name in CALLS:
            torch.cuda.reset_peak_memory_stats()
            array, tensor = (milliseconds(partial(function, one, name)) for one in (image, to_tensor(image, CUDA)))
            peak = torch.cuda.max_memory_allocated() / 1e6
            print(f"| `{name}` | {label} | {array:.1f} | {tensor:.1f} | {peak:.0f} |", flush=True)


def step_time(network, phase):
    """Without the first steps, which choose kernels and record the graph."""
    _, short, long = (
        timed(partial(fit, network, [replace(phase, steps=steps)], checkpoint=None, identity={}, device=CUDA), CUDA)[1]
        for steps in (FIRST_STEPS, FIRST_STEPS, FIRST_STEPS + STEPS)
    )
    return (long - short) / STEPS


def training():
    print("\n| Recipe | Batch | Step, ms | Without a graph | Without drawing batches |\n|---|--:|--:|--:|--:|")
    for name, preset in RECIPES:
        network, (phase, *_) = resolve_name(ENHANCERS[name].recipe)(preset, TrainingData())
        batch = phase.draw(np.random.default_rng(0), phase.batch_size)
        forms = phase, replace(phase, replayable=False), replace(phase, draw=lambda *_, batch=batch: batch)
        times = " | ".join(f"{step_time(network, form):.1f}" for form in forms)
        shape = "{} of {}×{}".format(*batch["low"].shape)
        print(f"| `{name}`, `{preset}` | {shape} | {times} |", flush=True)


if __name__ == "__main__":
    photos()
    training()
