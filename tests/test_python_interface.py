"""The library, as a script or a notebook uses it."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from skimage.metrics import peak_signal_noise_ratio
from torch.utils.data import DataLoader

import lowlight
from lowlight import UserError
from lowlight.baselines.denoise import bm3d
from lowlight.metrics import METRICS

PACKAGE = Path(lowlight.__file__).parent


class Gain(torch.nn.Module):
    """It uses `view`, which needs the usual order in memory."""

    def __init__(self):
        super().__init__()
        self.mix = torch.nn.Conv2d(3, 3, 3, padding=1)

    def forward(self, image):
        return image * self.mix(image).view(len(image), -1).mean(1).exp().view(-1, 1, 1, 1)


@pytest.fixture(autouse=True)
def project(isolated, put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png")


def test_a_dataloader_takes_a_dataset(views):
    batch = next(iter(DataLoader(lowlight.load_dataset("set", "validation"), batch_size=2)))
    assert batch["name"] == ["4", "9"]
    np.testing.assert_array_equal(batch["clean"], views[4::5])
    np.testing.assert_array_equal(batch["low"], batch["clean"] // 5)


def test_benchmark_takes_functions_modules_and_names_and_writes_nothing(views):
    before = sorted(Path().rglob("*"))
    methods = {"thrice": lambda image: 3 * image, "module": torch.nn.Dropout(), "dark": "input", "files": "set/high"}
    results = lowlight.benchmark("set", methods, metrics=["psnr"])
    psnr = results.summary.set_index("method")["psnr"]
    for label, factor in {"thrice": 3, "module": 1, "dark": 1}.items():
        assert psnr[label] == pytest.approx(np.mean([peak_signal_noise_ratio(x, x // 5 * factor) for x in views]))
    assert len(results.scores) == 40 and methods["module"].training
    assert sorted(Path().rglob("*")) == before


def test_train_fits_a_module_in_place_and_saves_its_state():
    network = Gain()
    path = lowlight.train(network, data="set", steps=60, out="run", lr=0.1, crop=32)
    assert path == Path("run/Gain.safetensors")
    (copy := Gain()).load_state_dict(safetensors.torch.load_file(path))
    results = lowlight.benchmark(lowlight.load_dataset("set", "validation"), {"a": network, "b": copy, "dark": "input"})
    trained, reloaded, dark = results.summary["psnr"]
    assert trained == reloaded > dark + 10


def test_errors_name_arguments_in_python_and_options_in_the_shell(toolkit):
    Path("mine.h5").write_text("mine")
    with pytest.raises(UserError, match=r"choose another `out`, or add `force=True`$"):
        lowlight.synth.synthesize("mine.h5", images="set", n=10)
    assert toolkit("synth", "--images", "set", "--n", 10, "--out", "mine.h5").refused("another --out, or add --force")


def test_no_message_outside_the_command_line_names_a_flag():
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("cli/*.py")):
        tree = ast.parse(path.read_bytes())
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings):
            assert not re.search(r"(?<![\w-])--[a-z]", re.sub(r"`toolkit [^`]*`", "", str(node.value))), path


TAKERS = {
    "enhance": lambda image: lowlight.enhance(image, "ii"),
    "enhance a tensor": lambda image: lowlight.enhance(torch.from_numpy(image).permute(2, 0, 1)[None], "ii"),
    "estimate_noise": lowlight.estimate_noise,
    "estimate_noise_curve": lowlight.estimate_noise_curve,
    "darken": lowlight.synth.darken,
    "PatchSampler": lambda image: lowlight.synth.PatchSampler([image]),
    "write_image": lambda image: lowlight.write_image("image.png", image),
    "bm3d": lambda image: bm3d(image, 0.1),
    **{name: lambda x, m=metric: m.function(*[x] * (1 + bool(m.needs))) for name, metric in METRICS.items()},
    "a reference": lambda image: METRICS["psnr"].score(0 * image, dark=0 * image, reference=image),
}


@pytest.mark.parametrize("taker", TAKERS)
def test_floats_on_0_to_255_are_refused(views, taker):
    for image in views[0], views[0] // 20:
        with pytest.raises(UserError, match=r"must be on 0\.\.1"):
            TAKERS[taker](image.astype(np.float32))


GLOBAL_STATE = """
import gc, logging, random, signal, sys
import cv2, matplotlib, numpy as np, pandas as pd, torch
import rich.style  # it draws one number from Python's stream when it is imported

def state():
    return {
        "torch's stream": torch.get_rng_state().tolist(),
        "numpy's stream": np.random.get_state()[1].tolist(),
        "python's stream": random.getstate(),
        "torch": (torch.is_grad_enabled(), torch.get_default_dtype(), torch.get_num_threads()),
        "numpy": (np.geterr(), np.get_printoptions()),
        "log levels": [logging.getLogger(name).level for name in (None, "tifffile", "matplotlib", "numba")],
        "opencv": (cv2.getNumThreads(), cv2.utils.logging.getLogLevel()),
        "matplotlib": {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"},
        "pandas": pd.get_option("mode.string_storage"),
        "process": (list(sys.path), sys.stdout, sys.stderr, gc.get_threshold(), signal.getsignal(signal.SIGTERM)),
    }

network = torch.nn.Sequential(torch.nn.Conv2d(3, 3, 1), torch.nn.Dropout())
torch.optim.Adam(network.parameters())  # in torch 2.6, the first optimiser adds a folder to sys.path
before = state()
import lowlight
lowlight.write_image("a.tif", lowlight.load_dataset("set")[0]["clean"])
dark = lowlight.synth.darken(lowlight.read_image("a.tif"), "generic", demosaic="menon")
lowlight.estimate_noise(dark)
for method in "dawn", "nai2", "progretinex":
    lowlight.enhance(dark, method)
lowlight.train(network, "set", steps=2)
lowlight.benchmark("set", {"mine": network, "ii": "ii"}, out="out")
print([name for name, value in state().items() if value != before[name]])
"""


def test_importing_and_calling_change_no_global_state():
    assert subprocess.check_output([sys.executable, "-c", GLOBAL_STATE], text=True) == "[]\n"
