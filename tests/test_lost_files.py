"""No command replaces a file that it did not write, takes its own results for photos, or leaves litter."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from lowlight import load_dataset, write_image
from lowlight.bench.results import FILES
from lowlight.synth import synthesize

LLIE = "bench llie --dataset set --methods ii --metrics psnr --out out"
NOISE = "bench noise-est --dataset set --methods wavelet --sigmas 5 --noise white --out out"
TRAIN = "train progretinex --data set/high --preset quick --steps 4 --out out"
WRITERS = {
    LLIE: [*FILES, "quality-time.png", "enhanced/set/ii/0.png"],
    NOISE: ["summary.tex", "error-time.png"],
    TRAIN: ["loss.png", "checkpoint.pt", "progretinex.safetensors"],
    "enhance set/low --method ii --out out": ["0.png"],
    "darken set/high --out out": ["low/0.png", "high/0.png", "settings/0.json"],
    "noise set/low/0.png --curve --out out": ["0.curve.png"],
    "synth --images set/high --n 20 --out out/patches.h5": ["patches.h5"],
    "inspect patches.h5 --preview out/photo.png": ["photo.png"],
    "inspect patches.h5 --preview out/photo.jpg": ["photo.jpg"],
}


@pytest.fixture(autouse=True)
def project(isolated, put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(3))


def files(folder="."):
    return {path.as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def litter():
    return [path for path in Path().rglob("*") if path.suffix in (".lock", ".partial")]


@pytest.mark.parametrize(("command", "name"), [(command, name) for command in WRITERS for name in WRITERS[command]])
def test_a_users_file_is_replaced_only_by_force(toolkit, views, command, name):
    synthesize(images="set/high", n=20)
    path = Path("out", name)
    path.parent.mkdir(parents=True)
    write_image(path, views[9]) if path.suffix in (".png", ".jpg") else path.write_text("three years of work")
    before = path.read_bytes()
    assert toolkit(*command.split()).refused("--force") and path.read_bytes() == before and not litter()
    assert toolkit(*command.split(), "--force").status == 0 and path.read_bytes() != before
    assert toolkit(*command.split()).status == 0 and not litter()


def test_a_table_that_the_user_edited_is_theirs(toolkit):
    toolkit(*LLIE.split())
    with Path("out/summary.tex").open("a") as file:
        file.write("% my caption\n")
    before = files("out")
    assert toolkit(*LLIE.split()).refused("summary.tex", "edited") and files("out") == before


def test_one_benchmark_keeps_anothers_tables(toolkit):
    toolkit(*LLIE.split())
    before = files("out")
    assert toolkit(*NOISE.split()).refused("--force") and files("out") == before


def test_enhancing_a_folder_into_itself_adds_nothing_the_second_time(toolkit, put_pairs):
    put_pairs("d/{}.jpg", None, range(3))
    for _ in range(3):
        assert toolkit("enhance", "d", "--out", "d", "--method", "ii").status == 0
        assert sorted(files("d")) == [f"d/{n}.{suffix}" for n in range(3) for suffix in ("jpg", "png")]


def test_our_results_are_never_references(toolkit, put_pairs):
    put_pairs("proj/dark/{}.png", None, range(3))
    toolkit("enhance", "proj/dark", "--out", "proj/bright", "--method", "ii")
    assert toolkit("bench", "llie", "--dataset", "proj", "--methods", "ii", "--metrics", "psnr").refused(
        "no references"
    )
    assert toolkit("bench", "llie", "--dataset", "proj", "--methods", "ii", "--out", "proj/results").status == 0
    assert pd.read_csv("proj/results/summary.csv")["psnr"].isna().all()
    assert load_dataset("proj").files == [Path(f"proj/dark/{n}.png") for n in range(3)]


def test_pairs_and_plots_among_the_photos_are_not_photos(toolkit):
    toolkit("darken", "set/high", "--out", "set/high/pairs")
    toolkit("noise", "set/high/0.png", "--curve", "--out", "set/high")
    assert len(load_dataset("set/high/pairs")) == 3
    assert load_dataset("set/high").files == [Path(f"set/high/{n}.png") for n in range(3)]


def test_a_darken_folder_holds_one_run(toolkit, put_pairs):
    put_pairs(None, "more/{}.png", range(5, 7))
    toolkit("darken", "set/high", "--out", "pairs")
    before = files("pairs")
    for options in (), ("--seed", 1):
        assert toolkit("darken", "more", "--out", "pairs", *options).refused("--force") and files("pairs") == before
    assert toolkit("darken", "more", "--out", "pairs", "--seed", 1, "--force").status == 0
    assert {path.stem for path in Path("pairs").glob("*/*")} == {"5", "6"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
@pytest.mark.parametrize(
    ("command", "sign"),
    [
        ("synth --images set/high --n 300000 --workers 1 --out out/patches.h5", "out/*.partial"),
        ("train progretinex --data set/high --out out", "out/*.lock"),
        ("bench llie --dataset set --methods slow=slow:run --out out", "started"),
    ],
)
def test_sigterm_leaves_no_lock_or_partial_file(command, sign):
    Path("slow.py").write_text("import time\ndef run(image):\n    open('started', 'w').close()\n    time.sleep(600)\n")
    with subprocess.Popen([sys.executable, "-m", "lowlight", *command.split()], stderr=subprocess.PIPE) as process:
        while not any(Path().glob(sign)):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
    assert not litter()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to catch")
def test_a_sigterm_that_strikes_in_a_finaliser_still_ends_the_command():
    Path("slow.py").write_text(
        "import signal, time\n"
        "class Litter:\n    def __del__(self):\n        signal.raise_signal(signal.SIGTERM)\n"
        "def run(image):\n    Litter()\n    for _ in range(300):\n        time.sleep(0.01)\n    return image\n"
    )
    command = "bench", "llie", "--dataset", "set", "--count", "1", "--methods", "slow=slow:run"
    done = subprocess.run([sys.executable, "-m", "lowlight", *command], capture_output=True)
    assert done.returncode == 128 + signal.SIGTERM
