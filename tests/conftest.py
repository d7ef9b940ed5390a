import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

if "PYTEST_XDIST_WORKER" in os.environ:  # the workers already fill the cores
    os.environ.setdefault("OMP_NUM_THREADS", "1")

import cv2
import hypothesis
import pytest
import torch

import lowlight
from lowlight.cli import main
from lowlight.data.catalogue import sample_photos

os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # as the command does
os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or importing it asks the internet for a newer release

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

REAL_DATA = Path(os.environ["LOWLIGHT_DATA"]).resolve() if os.environ.get("LOWLIGHT_DATA") else None


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    """Each test runs in its own folder, with an empty data home and the same random numbers in any order."""
    torch.default_generator.manual_seed(0)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOWLIGHT_DATA", str(tmp_path_factory.mktemp("home")))
    (cache := tmp_path_factory.getbasetemp() / "cache").mkdir(exist_ok=True)  # or torch warns, on a GPU
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))


@pytest.fixture
def data_home(isolated, monkeypatch):
    """`data_home("lol", "dorf")` switches to the real data home, or skips the test if it lacks one of them."""

    def use(*needed):
        for name in needed:
            if REAL_DATA is None or not (REAL_DATA / name).exists():
                pytest.skip(f"needs {name} in $LOWLIGHT_DATA")
        monkeypatch.setenv("LOWLIGHT_DATA", str(REAL_DATA))
        return REAL_DATA

    return use


@pytest.fixture(scope="session")
def views():
    """Ten small photos, each of another view."""
    photos = [
        cv2.resize(lowlight.read_image(path), (192, 96), interpolation=cv2.INTER_AREA) for path in sample_photos()
    ]
    return [photo[:, left : left + 96].copy() for photo in photos for left in (0, 96)]


@pytest.fixture
def put_pairs(views):
    """`put_pairs("set/low/{}.png", "set/high/{}.png")` writes dark photos and their references. Either may be None."""

    def put(dark, reference, numbers=range(10)):
        for number in numbers:
            for pattern, image in (dark, views[number] // 5), (reference, views[number]):
                if pattern:
                    lowlight.write_image(pattern.format(number), image)

    return put


@pytest.fixture
def rough_calibration(monkeypatch):
    """One round of fitting and one other curve, for a test of something else than the fit's accuracy."""
    monkeypatch.setattr("lowlight.synth.calibration.fitting.SPANS", (2,))
    monkeypatch.setattr("lowlight.synth.calibration.calibrating.OTHER_CURVES", ("50",))


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Whether it ended with status 2 and a last line that holds all the words."""
        last = self.err.strip().splitlines()[-1]
        return self.status == 2 and last.startswith("error: ") and all(word in last for word in words)


@pytest.fixture
def toolkit(capsys):
    """`toolkit("synth", "--n", 100)` runs the command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@dataclass
class Checkout:
    """A copy of the package, to edit. Calling it runs the command from there, in a new process."""

    root: Path

    def __call__(self, command):
        return self.python("-m", "lowlight", *command.split())

    def python(self, *arguments):
        environment = os.environ | {"PYTHONPATH": str(self.root / "src")}
        done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, encoding="utf-8")
        return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def checkout(tmp_path):
    shutil.copytree(Path(lowlight.__file__).parent, tmp_path / "checkout/src/lowlight")
    return Checkout(tmp_path / "checkout")
