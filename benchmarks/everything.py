"""Time every command, public function and method on a small and a ten times larger input, beside its peer or floor.

Usage: python benchmarks/everything.py [--list] [WORD ...] > tables.md. Words keep the rows whose names hold one.
It prints Markdown, needs Linux and an idle machine, and takes 15 to 30 minutes on two cores. The papers'
experiments run only if a word chooses them, as `experiment` does. `data fetch` is not timed: the network sets its pace.
"""

import argparse
import json
import multiprocessing
import resource
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from functools import cache, partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import training
from commands import python, toolkit
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from skimage.restoration import estimate_sigma

import lowlight
from lowlight import UserError, metrics, synth
from lowlight.methods import ENHANCERS, ESTIMATORS

SIZES = {1: (480, 640), 10: (1518, 2024)}
PHOTOS, FRAMES, STEPS, PATCHES = 6, 25, 10, 25_000  # all but the photos are ten times as many in the larger input
WARM_UP_SIDE = 160
REPEAT_COMMAND_UNDER, REPEAT_FUNCTION_FOR, MOST_REPEATS = 4.0, 0.5, 12  # seconds, seconds and calls
EXPERIMENTS = ("transfer", "denoise", "ablation nai2", "ablation progretinex")
# These differ from another entry by a constant. Those that differ only in their weights are found by `enhancers`.
TWINS = ("npe:literal", "pairlie:lol", "retinexdip:stretched", "cidnet:plain")
SIZELESS = (
    "enhance retinexdip",
    "enhance retinexdip:quick",
    "synth.calibrate",
)  # slow, and as slow at any size: one call on the small input
SMALL_ONLY = (*SIZELESS, "synth.load_curve", "synth.save_camera and load_camera")


class Command(NamedTuple):
    line: str
    floor: str = ""  # a program that only imports what it must, and reads and writes the same files
    beside: str = "its floor"
    after: str = ""  # the row whose output it reads


def scene(scale, index=0):
    """A clean photo, mirrored out to size, after its dark version."""
    photo, (height, width) = (data.coffee, data.rocket, data.chelsea)[index % 3](), SIZES[scale]
    clean = cv2.copyMakeBorder(photo, 0, height - photo.shape[0], 0, width - photo.shape[1], cv2.BORDER_REFLECT)
    return synth.sample_pair(clean, index), clean


@cache
def write_inputs(scale):
    for index in range(PHOTOS):
        for side, image in zip(("low", "high"), scene(scale, index), strict=True):
            lowlight.write_image(f"pairs{scale}/{side}/{index}.png", image)
    np.save(f"scene{scale}.npy", scene(scale))
    shutil.copytree(f"pairs{scale}/high", f"labelled{scale}/images")
    (labels := Path(f"labelled{scale}/labels")).mkdir()
    for index in range(PHOTOS):
        (labels / f"{index}.txt").write_text("0 0.5 0.5 0.2 0.2\n")
    if find_spec("av"):
        from video import write_clip

        write_clip(f"clip{scale}.mp4", FRAMES * scale)
    shutil.copy(training.__file__, ".")


def commands(scale):
    """Each row's name -> its command. The larger input has none of those that take no input."""
    folder, n, steps = f"pairs{scale}", PATCHES * scale, STEPS * scale

    def decode(files, imports="", then="pass"):
        return f"import cv2, glob{imports}\nfor f in glob.glob('{files}'): x = cv2.imread(f); {then}"

    def recode(imports):
        return (
            f"import av{imports}\nwith av.open('copy.mp4', 'w') as out:\n"
            " s = out.add_stream('libx264', 25, width=320, height=180)\n"
            f" for f in av.open('clip{scale}.mp4').decode(video=0):\n"
            "  out.mux(s.encode(av.VideoFrame.from_ndarray(f.to_ndarray(format='rgb24'))))\n"
            " out.mux(s.encode())"
        )

    low, high, both = (f"{folder}/{side}/*" for side in ("low", "high", "*"))
    copy, plots = "cv2.imwrite('copy.png', x)", ", matplotlib.figure"
    pair, report = decode(high, ", numba", f"{copy}; {copy}"), f", torch, pandas{plots}"
    write = f"import numba, h5py, os\nf = open('floor', 'wb')\nfor _ in range({n // 1000}): f.write(bytes(6144000))"
    read = f"import h5py\nf = open('patches{scale}.h5', 'rb')\nwhile f.read(2**22): pass"
    starts = ("--help", "synth --n 100 --force", "methods", "data list") * (scale == 1)
    rows = {line: Command(line, "import torch", "`import torch`") for line in starts}
    rows |= {
        "synth": Command(
            f"synth --images {folder}/high --n {n} --out patches{scale}.h5 --force", f"{write}\nos.fsync(f.fileno())"
        ),
        "inspect": Command(f"inspect patches{scale}.h5", read, after="synth"),
        "darken": Command(f"darken {folder}/high --out dark{scale} --camera eq8 --force", pair),
        "darken --sequence": Command(f"darken {folder}/high --out burst{scale} --sequence --force", pair),
        "darken --mirror": Command(
            f"darken labelled{scale} --out night{scale} --mirror --force", decode(high, ", numba", copy)
        ),
        "calibrate": Command(f"calibrate {folder}/low --force", decode(low, f", numba, scipy.optimize{plots}")),
        "noise": Command(f"noise {folder}/low", decode(low, ", torch")),
        "noise --curve": Command(
            f"noise {folder}/low --curve --out curves{scale} --force", decode(low, f", torch{plots}")
        ),
        "enhance": Command(f"enhance {folder}/low --out bright{scale} --force", decode(low, ", torch", copy)),
        "data audit": Command(f"data audit {folder}", decode(both)),
        "bench llie": Command(
            f"bench llie --dataset {folder} --methods ii --out llie{scale}", decode(both, report, copy)
        ),
        "figure": Command(
            f"figure llie{scale} --image 0 --out figure{scale}.png --force",
            decode(f"{folder}/*/0.png", f", pandas{plots}", copy),
            after="bench llie",
        ),
        "bench noise-est": Command(
            f"bench noise-est --dataset {folder} --methods adaptive --out noise{scale}", decode(low, report)
        ),
    }
    if find_spec("av"):
        rows["darken VIDEO"] = Command(f"darken clip{scale}.mp4 --out dark{scale}.mp4 --force", recode(", numba"))
        rows["enhance VIDEO"] = Command(f"enhance clip{scale}.mp4 --out bright{scale}.mp4 --force", recode(", torch"))
    for name in "dawn", "nai2", "progretinex":
        rows[f"train {name}"] = Command(f"train {name} --preset quick --steps {steps} --force")
    rows["train module:Class"] = Command(
        f"train training:build --data sample --steps {steps} --out own --force",
        f"import training; training.plain({steps})",
        "a plain loop",
    )
    for name in EXPERIMENTS * (scale == 1):
        rows[f"bench {name} (experiment)"] = Command(f"bench {name} --preset quick --out {name.split()[-1]}")
    return rows


def least_cost(run, *words):
    """A quick command runs twice, as the first may find its files out of the system's cache."""
    costs = []
    while not costs or (len(costs) < 2 and costs[0].seconds < REPEAT_COMMAND_UNDER):
        for kept in Path().glob("*/.cache"):  # a benchmark must not reuse its work
            shutil.rmtree(kept)
        costs.append(run(*words))
    return min(costs)


@cache
def command_cost(name, scale):
    write_inputs(scale)
    if (command := commands(scale)[name]).after:
        command_cost(command.after, scale)
    return least_cost(toolkit, *command.line.split())


@cache
def floor_cost(program):
    return least_cost(python, "-c", program)


def enhancers():
    """One name for each kind of work in the registry, with Zero-DCE, their peer, first."""
    kinds = {}
    for name, method in sorted(ENHANCERS.items(), key=lambda item: item[0] != "zerodce"):
        if name not in TWINS and method.readiness() == "yes":
            kinds.setdefault((method.target, method.recipe, *method.options.items()), name)
    return list(kinds.values())


def functions(low, clean, scale):
    """Each row's name -> its call, and the name of its peer. A peer that is not ours has none, and no row."""
    rng, folder = np.random.default_rng(0), f"pairs{scale}"
    return {
        **file_functions(low, folder),
        **synth_functions(clean, folder, scale, rng),
        **measuring_functions(low, clean),
        "a plain loop": (lambda: training.plain(3 * scale), None),
        "train": (lambda: training.ours(3 * scale), "a plain loop"),
        "bm3d": (lambda: lowlight.baselines.denoise.bm3d(low, 3), yardstick := f"enhance {enhancer_peer()}"),
        **{f"enhance {name}": (partial(lowlight.enhance, low, name, device="cpu"), yardstick) for name in enhancers()},
    }


def enhancer_peer():
    return "zerodce" if ENHANCERS["zerodce"].readiness() == "yes" else "gamma"


def file_functions(low, folder):
    return {
        "cv2.imread": (lambda: cv2.imread(f"{folder}/low/0.png"), None),
        "read_image": (lambda: lowlight.read_image(f"{folder}/low/0.png"), "cv2.imread"),
        "cv2.imwrite": (lambda: cv2.imwrite("out.png", low), None),
        "write_image": (lambda: lowlight.write_image("out.png", low), "cv2.imwrite"),
        "reading the pairs": (lambda: [cv2.imread(path) for path in Path(folder).glob("*/*.png")], None),
        "load_dataset": (lambda: list(lowlight.load_dataset(folder)), "reading the pairs"),
        "benchmark": (lambda: lowlight.benchmark(folder, ["ii"], "psnr", device="cpu"), "reading the pairs"),
    }


def synth_functions(clean, folder, scale, rng):
    count, photos, normals = PATCHES // 10 * scale, f"{folder}/high", "NumPy's normals"
    synthesize = partial(synth.synthesize, images=photos, n=count, force=True)
    # What a program makes once is made in the warm-up.
    transform, sampler, stream = (
        cache(partial(*maker))
        for maker in ([synth.RandomLowLight], [synth.PatchSampler, photos], [synth.PatchStream, photos])
    )
    draws = count // 10

    @cache
    def patch_set():
        synthesize(f"read{scale}.h5")
        return synth.PatchSet(f"read{scale}.h5")

    def profile():
        synth.save_camera(synth.GENERIC, "saved.json")
        synth.load_camera("saved.json")
        Path("saved.json").unlink()

    def plain_profile():
        Path("plain.json").write_text(json.dumps(vars(synth.GENERIC), default=str))
        json.loads(Path("plain.json").read_text())

    def draw_normals(patches, side):
        for _ in range(patches // 50):
            rng.standard_normal((50, side, side, 3), np.float32)

    stored = cache(lambda: np.ones((count, 2, 32, 32, 3), np.uint8))
    return {
        normals: (lambda: rng.standard_normal(clean.shape, np.float32), None),
        "synth.darken eq8": (lambda: synth.darken(clean, "eq8", seed=0), normals),
        "synth.darken generic": (lambda: synth.darken(clean, "generic", jpeg_share=0, seed=0), normals),
        "synth.photograph": (lambda: synth.photograph(clean, "generic", also=["dark"], jpeg_share=0, seed=0), normals),
        "synth.sample_pair": (lambda: synth.sample_pair(clean, 0), normals),
        "synth.RandomLowLight": (lambda: transform()(clean), normals),
        "the set's normals": (partial(draw_normals, count, 32), None),
        "synth.synthesize": (partial(synthesize, "written.h5"), "the set's normals"),
        "the batch's normals": (partial(draw_normals, draws, 64), None),
        "synth.PatchSampler": (lambda: sampler().batch(0, draws), "the batch's normals"),
        "synth.PatchStream": (lambda: list(islice(stream(), draws)), "the batch's normals"),
        "an array in memory": (lambda: stored()[rng.integers(count, size=draws)], None),
        "synth.PatchSet": (lambda: patch_set()[rng.integers(len(patch_set()), size=draws)], "an array in memory"),
        "synth.calibrate": (lambda: synth.calibrate(sorted(Path(folder).glob("low/*"))), "reading the pairs"),
        "a JSON file": (plain_profile, None),
        "synth.save_camera and load_camera": (profile, "a JSON file"),
        "synth.load_curve": (lambda: synth.load_curve("50"), "a JSON file"),
    }


def measuring_functions(low, clean):
    ssim = partial(structural_similarity, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)
    rows = {"skimage sigma": (lambda: estimate_sigma(low, channel_axis=2), None)}
    for name in ESTIMATORS:
        rows[f"estimate_noise {name}"] = (partial(lowlight.estimate_noise, low, name, device="cpu"), "skimage sigma")
    rows["estimate_noise_curve"] = (partial(lowlight.estimate_noise_curve, low, device="cpu"), "skimage sigma")
    rows["skimage PSNR"] = (lambda: peak_signal_noise_ratio(clean, low), None)
    rows["skimage SSIM"] = (lambda: ssim(clean, low), None)
    dim = clean // 2
    for name, metric in metrics.METRICS.items():
        call = partial(metric.score, dim, dark=low, reference=clean)
        rows[f"metrics.{name}"] = (call, "skimage SSIM" if "ssim" in name else "skimage PSNR")
    return rows


def measure(name, scale):
    """In a process of its own: the median seconds of a call, and the peak memory in MB."""
    pair = np.load(f"scene{scale}.npy")
    call, times = functions(*pair, scale)[name][0], []
    if name not in SIZELESS:
        # A corner is enough to load code and weights, and spares a slow method a second call.
        corner = pair[:, :WARM_UP_SIDE, :WARM_UP_SIDE].copy()
        with suppress(UserError):
            (call if name.startswith("synth.") else functions(*corner, 1)[name][0])()
    while not times or (len(times) < MOST_REPEATS and sum(times) < REPEAT_FUNCTION_FOR):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


@cache
def function_cost(name, scale):
    write_inputs(1)
    write_inputs(scale)
    return in_new_process(measure, name, scale)


def show(name, costs, peer, peer_costs):
    cells = [f"{1000 * seconds:.1f} ms" if seconds < 1 else f"{seconds:.2f} s" for seconds, *_ in costs]
    ratios = " / ".join(f"{ours[0] / theirs[0]:.2f}" for ours, theirs in zip(costs, peer_costs, strict=False))
    cells += [""] * (len(SIZES) - len(cells))
    print(f"| `{name}` | {' | '.join(cells)} | {costs[-1][-1]:.0f} | {peer} | {ratios} |", flush=True)


def header(kind):
    print(f"\n| {kind} | Small | 10× | Peak MB | Beside | Time ratio, small / 10× |\n|---|--:|--:|--:|---|--:|")


def command_table(names):
    header("Command")
    for name in names:
        rows = {scale: commands(scale)[name] for scale in SIZES if name in commands(scale)}
        costs = [command_cost(name, scale) for scale in rows]
        floors = [floor_cost(row.floor) for row in rows.values() if row.floor]
        show(name, costs, rows[1].beside * bool(floors), floors)


def function_table(peers):
    # A child's peak memory starts from its parent's, so children come from a server that holds only the libraries.
    libraries = ["__main__", "numba", "lowlight.enhancement", "lowlight.estimation"]
    multiprocessing.get_context("forkserver").set_forkserver_preload(libraries)
    header("Function")
    for name, peer in peers.items():
        scales = [1] if name in SMALL_ONLY else SIZES
        ours, theirs = ([function_cost(row, scale) for scale in scales] for row in (name, peer))
        show(name, ours, peer.removeprefix("enhance "), theirs)
    if lacking := [f"`{name}`" for name, method in ENHANCERS.items() if method.readiness() != "yes"]:
        print(f"\nNot timed, for lack of their weights or packages: {', '.join(lacking)}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--list", action="store_true", help="only name the rows")
    arguments = parser.parse_args()

    def wanted(name):
        return any(word in name for word in arguments.words) if arguments.words else "experiment" not in name

    lines = list(filter(wanted, commands(1)))
    rows = functions(*np.zeros((2, 1, 1, 3), np.uint8), 1)
    peers = {name: peer for name, (_, peer) in rows.items() if peer and wanted(name)}
    if arguments.list:
        return print(*lines, *peers, sep="\n")
    if not lines and not peers:
        parser.error("no row's name holds any of these words: see --list")
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        if lines:
            command_table(lines)
        if peers:
            function_table(peers)
    print(f"It took {(time.perf_counter() - start) / 60:.1f} minutes.", file=sys.stderr)


if __name__ == "__main__":
    main()
