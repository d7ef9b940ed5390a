"""Time every command and public function on a small and a ten times larger input, beside its peer or its floor.

Usage: python benchmarks/everything.py [WORD ...]. Words keep the rows whose names hold one of them.
It prints Markdown, needs Linux and an idle machine, and takes about a quarter of an hour on two cores.
"""

import multiprocessing
import resource
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from commands import python, toolkit
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from skimage.restoration import estimate_sigma

import lowlight
from lowlight import UserError, metrics, synth
from lowlight.methods import ENHANCERS, ESTIMATORS

SIZES = {1: (480, 640), 10: (1518, 2024)}


def scene(scale, index=0):
    """A clean photo, mirrored out to size, and its dark version."""
    photo, (height, width) = (data.coffee, data.rocket, data.chelsea)[index % 3](), SIZES[scale]
    clean = cv2.copyMakeBorder(photo, 0, height - photo.shape[0], 0, width - photo.shape[1], cv2.BORDER_REFLECT)
    return synth.sample_pair(clean, index), clean


def functions(low, clean):
    """name -> (the call, the name of the row that is its peer or floor)."""
    rng = np.random.default_rng(0)
    ssim = partial(structural_similarity, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)
    rows = {
        "cv2.imread": (lambda: cv2.imread("low.png"), None),
        "read_image": (lambda: lowlight.read_image("low.png"), "cv2.imread"),
        "cv2.imwrite": (lambda: cv2.imwrite("out.png", low), None),
        "write_image": (lambda: lowlight.write_image("out.png", low), "cv2.imwrite"),
        "NumPy's normals": (lambda: rng.standard_normal(low.shape, np.float32), None),
        "synth.darken eq8": (lambda: synth.darken(clean, "eq8", seed=0), "NumPy's normals"),
        "synth.darken generic": (lambda: synth.darken(clean, "generic", jpeg_share=0, seed=0), "NumPy's normals"),
        "skimage sigma": (lambda: estimate_sigma(low, channel_axis=2), None),
    }
    rows |= {f"estimate_noise {n}": (partial(lowlight.estimate_noise, low, n), "skimage sigma") for n in ESTIMATORS}
    rows["skimage PSNR"] = (lambda: peak_signal_noise_ratio(clean, low), None)
    rows["skimage SSIM"] = (lambda: ssim(clean, low), None)
    for name, metric in metrics.METRICS.items():
        call = partial(metric.score, clean // 2, dark=low, reference=clean)
        rows[f"metrics.{name}"] = (call, "skimage SSIM" if "ssim" in name else "skimage PSNR")
    rows["bm3d"] = (lambda: lowlight.baselines.denoise.bm3d(low, 3), "enhance zerodce")
    for name in sorted(ENHANCERS, key=lambda name: name != "zerodce"):
        if ":" not in name:  # a variant runs the same code
            rows[f"enhance {name}"] = (partial(lowlight.enhance, low, name, device="cpu"), "enhance zerodce")
    return rows


def measure(name, scale):
    """In a process of its own: the median seconds after a warm-up, and the peak memory in MB."""
    low, clean = np.load(f"scene{scale}.npy")
    cv2.imwrite("low.png", low)
    call, times = functions(low, clean)[name][0], []
    while len(times) < 2 or (len(times) < 12 and sum(times[1:]) < 0.5):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > 12:  # a warm-up would change nothing
            break
    return statistics.median(times[1:] or times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


@cache
def function_cost(name, scale):
    # The server is started while this process is small, as a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(measure, name, scale).result()


def commands(scale):
    """A command line -> its floor: a program that only imports what it must, and reads and writes the same files."""
    folder, n = f"pairs{scale}", 25_000 * scale

    def decode(which, imports="", then="pass"):
        files = f"glob.glob('{folder}/{which}/*')"
        return f"import cv2, glob{imports}\nfor f in {files}: x = cv2.imread(f); {then}"

    copy = "cv2.imwrite('copy.png', x)"
    write = f"import numba, h5py, os\nf = open('floor', 'wb')\nfor _ in range({n // 1000}): f.write(bytes(6144000))"
    report = ", torch, pandas, matplotlib.figure"
    return {
        f"synth --images {folder}/high --n {n} --force": f"{write}\nos.fsync(f.fileno())",
        "inspect patches.h5": "import h5py\nf = open('patches.h5', 'rb')\nwhile f.read(2**22): pass",
        f"darken {folder}/high --out dark --camera eq8 --force": decode("high", ", numba", f"{copy}; {copy}"),
        f"calibrate {folder}/low --force": decode("low", ", numba, scipy.optimize, matplotlib.figure"),
        f"noise {folder}/low": decode("low", ", torch"),
        f"enhance {folder}/low --out bright --force": decode("low", ", torch", copy),
        f"data audit {folder}": decode("*"),
        f"bench llie --dataset {folder} --methods ii --out llie{scale}": decode("*", report, copy),
        f"bench noise-est --dataset {folder} --methods adaptive --out noise{scale}": decode("low", report),
    }


def best(run, *words):
    """Of two runs, as the first may find the files out of the system's cache. A benchmark must not reuse its work."""
    costs = []
    for _ in range(2):
        for kept in Path().glob("*/.cache"):
            shutil.rmtree(kept)
        costs.append(run(*words))
    return min(costs)


def show(name, costs, peer, peer_costs):
    cells = [f"{1000 * seconds:.1f} ms" if seconds < 1 else f"{seconds:.2f} s" for seconds, *_ in costs]
    ratios = " / ".join(f"{ours[0] / theirs[0]:.2f}" for ours, theirs in zip(costs, peer_costs, strict=False))
    cells += [""] * (2 - len(cells))
    print(f"| `{name}` | {' | '.join(cells)} | {costs[-1][-1]:.0f} | {peer} | {ratios} |", flush=True)


def header(kind):
    print(f"\n| {kind} | Small | 10× | Peak MB | Beside | Time ratio, small / 10× |\n|---|--:|--:|--:|---|--:|")


def main(words):
    def wanted(name):
        return not words or any(word in name for word in words)

    multiprocessing.get_context("forkserver").set_forkserver_preload(["__main__"])
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        pool.submit(int).result()
    for scale in SIZES:
        np.save(f"scene{scale}.npy", scene(scale))
        for index in range(6):
            for side, image in zip(("low", "high"), scene(scale, index), strict=True):
                lowlight.write_image(f"pairs{scale}/{side}/{index}.png", image)

    header("Command")
    torch = min(python("-c", "import torch") for _ in range(3))
    for line in filter(wanted, ("--help", "synth --n 100 --force", "methods", "data list")):
        show(line, [min(toolkit(*line.split()) for _ in range(3))], "`import torch`", [torch])
    costs = {}
    for scale in SIZES:
        for line, floor in commands(scale).items():
            name = " ".join(line.split()[: 2 if line.startswith(("bench", "data")) else 1])
            if wanted(name) or (name == "synth" and wanted("inspect")):
                costs.setdefault(name, []).append((best(toolkit, *line.split()), best(python, "-c", floor)))
    for name, both in costs.items():
        show(name, [ours for ours, _ in both], "its floor", [floor for _, floor in both])
    for line in filter(wanted, ("train dawn", "train nai2", "train progretinex")):
        runs = [toolkit(*line.split(), "--preset", "quick", "--steps", 40 * scale, "--force") for scale in SIZES]
        show(line, runs, "", [])

    header("Function")
    for name, (_, peer) in functions(*scene(1)).items():
        if peer and wanted(name):
            try:
                ours, theirs = ([function_cost(row, scale) for scale in SIZES] for row in (name, peer))
            except UserError as error:  # a checkpoint that has not been fetched
                print(f"| `{name}` | | | | not run: {error} | |")
            else:
                show(name, ours, peer.removeprefix("enhance "), theirs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(Path(scratch)):
        main(sys.argv[1:])
