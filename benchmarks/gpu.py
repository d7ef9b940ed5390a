"""Run every estimator, enhancer, training recipe and command on a GPU, check it against the CPU, and time both.

    python benchmarks/gpu.py [--device cuda] [--only WORD] [--minutes 8]

It needs no network and no dataset. An enhancer whose checkpoint is not in the data home is listed as skipped. The exit
status is 1 if any path fails, disagrees, or is not reached in time. The tests run the same checks on a simulated GPU.
"""

import argparse
import contextlib
import io
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import skimage.data
import torch

import lowlight
from lowlight.cli import main as toolkit
from lowlight.data.catalogue import cure, data_home, is_present
from lowlight.methods import ENHANCERS, ESTIMATORS, Method
from lowlight.support.devices import describe_device, pick_device, synchronize
from lowlight.support.errors import explain
from lowlight.synth import darken, synthesize
from lowlight.training.weights import read_header

# The most that a GPU may differ from the CPU. Its convolutions keep 10 bits, and it may train in 8.
GREY_LEVELS = 1.0  # of an image, as a root mean square
SHARE = 0.02  # of a noise level or a score
TRAINED_SHARE = 0.15  # of a validation loss after a short training, in which roundings grow
CHEAPER = {"retinexdip": {"steps": 1, "side": 64}}  # a longer fit magnifies roundings, on any device

NETWORK = """
from torch import nn

def build():
    return nn.Sequential(nn.Conv2d(3, 32, 4, 2, 1), nn.BatchNorm2d(32), nn.ReLU(), nn.ConvTranspose2d(32, 3, 2, 2))
"""


@dataclass(frozen=True)
class Check:
    """`run(device)` gives numbers, which must agree to `limit`: as a share of them, or else as they are."""

    name: str
    run: Callable[[str], object]
    limit: float
    relative: bool = True
    missing: str = ""
    warm_up: bool = True

    def difference(self, found: object, expected: object) -> float:
        found, expected = np.asarray(found, float), np.asarray(expected, float)
        return float(np.sqrt(np.mean(((found - expected) / (np.abs(expected) + 1e-9 if self.relative else 1)) ** 2)))


def checks(side: int, steps: int) -> Iterator[Check]:
    """Every path, on images of this side and trainings of these steps. They write into the working folder."""
    for name in ESTIMATORS:
        yield Check(f"estimate {name}", partial(_estimate, name, max(side, 128)), SHARE)
    yield Check("estimate the noise curve", lambda on: lowlight.estimate_noise_curve(_dark(256), device=on), SHARE)
    for name, method in ENHANCERS.items():
        missing = "" if method.readiness() == "yes" else method.readiness()
        yield Check(f"enhance {name}", partial(_enhance, method, side), GREY_LEVELS, False, missing)
    trainable = [(one.recipe or one.network, name) for name, one in ENHANCERS.items() if one.recipe or one.network]
    variants_apart = dict(reversed(trainable))  # those that differ only in their weights train alike
    for name in [*reversed(variants_apart.values()), "mynet:build"]:
        yield Check(f"train {name}", partial(_train, name, side, steps), TRAINED_SHARE, True, _lacks(name), False)
    yield Check("train twice, deterministically", partial(_repeats, steps), 0, False, warm_up=False)
    for line, read in COMMANDS.items():
        yield Check(f"toolkit {line.split(' --')[0]}", partial(_command, line, read, side), SHARE, warm_up=False)
    for line in (
        "denoise",
        "ablation progretinex",
        "ablation nai2 --dataset set",
        "transfer --dataset set --sources generic,real",
    ):
        run = partial(_command, f"bench {line} --preset quick", _column("summary.csv", "psnr"), side)
        yield Check(f"toolkit bench {line.split(' --')[0]}", run, TRAINED_SHARE, warm_up=False)


def _lacks(name: str) -> str:
    """How to get what this training needs and does not have."""
    if name == "enlightengan" and not is_present("vgg16"):
        return cure("vgg16", brief=True)
    return "pip install spandrel" if name in ENHANCERS and ENHANCERS[name].extra and not find_spec("spandrel") else ""


def _column(table: str, name: str) -> Callable[[Path, str], object]:
    return lambda out, _printed: pd.read_csv(out / table)[name].dropna()


# Each command, and how its numbers are read from its folder and from what it printed.
COMMANDS = {
    "enhance set/low": lambda out, _printed: [lowlight.read_image(path).mean() for path in sorted(out.glob("*.png"))],
    "noise set/low --json --curve": lambda _out, printed: [row["sigma"] for row in json.loads(printed)],
    "bench llie --dataset set,patches.h5 --methods ii,dawn,lime --batch 4 --count 4": _column("summary.csv", "psnr"),
    "bench noise-est --dataset set,patches.h5 --methods adaptive,nmnet --batch 4 --count 2": _column(
        "scores.csv", "estimate"
    ),
}


@cache
def _dark(side: int) -> np.ndarray:
    photo = np.tile(skimage.data.astronaut(), (-(-side // 400), -(-side // 400), 1))
    return darken(photo[40 : 40 + side, 100 : 100 + side], "eq8", t=0.2, sigma_s=0.02, sigma_c=0.005, seed=0)


def _estimate(name: str, side: int, device: str) -> float:
    return lowlight.estimate_noise(_dark(side), name, device=device)


def _enhance(method: Method, side: int, device: str) -> np.ndarray:
    method = replace(method, options={**method.options, **CHEAPER.get(method.family, {})})
    return 255 * lowlight.enhance(_dark(side) / np.float32(255), method, device=device)


def _prepare(side: int) -> None:
    if not Path("set").exists():
        for index, pair in enumerate(lowlight.load_dataset("sample")):
            for folder, key in ("low", "low"), ("high", "clean"):
                lowlight.write_image(
                    f"set/{folder}/{index}.png", pair[key][100:, 100:][: max(side, 128), : max(side, 128)]
                )
        synthesize("patches.h5", images="sample", n=200)
        Path("mynet.py").write_text(NETWORK)


def _train(name: str, side: int, steps: int, device: str) -> list[float]:
    _prepare(side)
    # Our own recipes are run on their usual data, which is `sample` unless the data home has better.
    data = "set" if name not in ENHANCERS or ENHANCERS[name].supervised else None
    options = (
        {}
        if name in ENHANCERS and ENHANCERS[name].recipe
        else {"loss": "charbonnier+ssim", "crop": min(side // 3, 128)}
    )
    path = lowlight.train(
        name, data, preset="quick", steps=steps, batch=2, out="run", device=device, force=True, **options
    )
    return [figures["loss"] for figures in read_header(path)["training"]["validation"].values()]


def _command(line: str, read: Callable[[Path, str], object], side: int, device: str) -> object:
    _prepare(side)
    out = Path(tempfile.mkdtemp(dir="."))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            toolkit([*line.split(), "--device", device, "--out", str(out)])
        except SystemExit as end:
            if end.code:
                raise RuntimeError(f"exit status {end.code}") from None
    return read(out, printed.getvalue())


def _repeats(steps: int, device: str) -> list[bool]:
    """Whether two trainings from one seed differ."""
    options = {"preset": "quick", "steps": steps, "batch": 2, "device": device, "deterministic": True, "force": True}
    first, second = (lowlight.train("dawn", out="run", **options).read_bytes() for _ in range(2))
    return [first != second]


def timed(check: Check, device: str) -> tuple[object, float]:
    if check.warm_up:
        check.run(device)
    start = time.perf_counter()
    result = check.run(device)
    synchronize(pick_device(device))
    return result, 1000 * (time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--only", default="", help="run the checks whose names hold this")
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--minutes", type=float, default=8, help="start no check after this long")
    arguments = parser.parse_args()
    try:
        names = " against ".join(describe_device(pick_device(one)) for one in (arguments.device, "cpu"))
    except lowlight.UserError as error:
        parser.error(str(error))
    print(f"{names}, PyTorch {torch.__version__}\n\n| Path | CPU, ms | Device, ms | Ratio | Difference | Verdict |")
    print("|---|--:|--:|--:|--:|---|")
    deadline, faults = time.monotonic() + 60 * arguments.minutes, 0
    os.environ["LOWLIGHT_DATA"] = str(data_home().absolute())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for check in (one for one in checks(arguments.side, arguments.steps) if arguments.only in one.name):
            figures, verdict = "| | |", f"skipped: {check.missing}" if check.missing else "not reached in time"
            if not check.missing and time.monotonic() < deadline:
                figures, verdict = _compare(check, arguments.device)
            faults += not verdict.startswith(("agrees", "skipped"))
            print(f"| {check.name} | {figures} | {verdict} |", flush=True)
    return int(faults > 0)


def _compare(check: Check, device: str) -> tuple[str, str]:
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            (expected, slow), (found, fast) = timed(check, "cpu"), timed(check, device)
    except Exception as error:
        return "| | |", f"FAILED: {explain(error)}"
    difference = check.difference(found, expected)
    verdict = "agrees" if difference <= check.limit else f"DIFFERS by more than {check.limit:g}"
    return f"{slow:.1f} | {fast:.1f} | {slow / fast:.1f} | {difference:.2g}", verdict


if __name__ == "__main__":
    sys.exit(main())
