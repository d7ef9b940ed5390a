import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from lowlight import UserError
from lowlight.support.files import exclusive
from lowlight.synth import PatchSet, synthesize
from lowlight.synth.inspection import inspect_patches

# The command, with its third run of rows replaced by a fault.
INTERRUPTED = """
import itertools, os, sys
from lowlight.cli import main
from lowlight.synth.filling import Filler
calls, fill = itertools.count(), Filler._fill_run
Filler._fill_run = lambda *given: os.kill(os.getpid(), int(sys.argv[1])) if next(calls) == 2 else fill(*given)
main(sys.argv[2:])
"""


def litter():
    return [path for path in Path().rglob(".*") if path.is_file() and path.stat().st_size]


def flip(path, position, bit=3):
    content = bytearray(Path(path).read_bytes())
    content[position] ^= 1 << bit
    Path(path).write_bytes(content)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_harms_nothing_and_a_rerun_completes(toolkit, photos, assert_same_arrays, fault):
    before = synthesize(images=photos, n=10).path.read_bytes()
    command = ["synth", "--images", "photos", "--n", "500", "--force"]
    run = subprocess.run([sys.executable, "-c", INTERRUPTED, str(int(fault)), *command], capture_output=True, text=True)
    assert run.returncode != 0
    assert "Traceback" not in run.stderr
    assert Path("patches.h5").read_bytes() == before
    assert toolkit(*command).status == 0
    assert_same_arrays("patches.h5", synthesize("whole.h5", images=photos, n=500).path)
    assert not litter()


@pytest.mark.parametrize("room", [100, 5000, 200_000])
def test_a_disk_that_fills_gives_one_line_and_harms_nothing(photos, room):
    before = synthesize(images=photos, n=10).path.read_bytes()
    run = subprocess.run(
        [sys.executable, "-B", "-m", "lowlight", "synth", "--images", "photos", "--n", "500", "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1), run.stderr
    assert "patches.h5" in run.stderr
    assert Path("patches.h5").read_bytes() == before
    assert not litter()


def test_a_second_run_on_one_output_is_refused(toolkit, photos):
    with exclusive(Path("patches.h5")):
        Path(".patches.h5.partial").write_text("the first run's")
        assert toolkit("synth", "--images", photos, "--n", 10).refused("another run")
    assert Path(".patches.h5.partial").read_text() == "the first run's"


@pytest.mark.parametrize(("name", "row"), [("train/low", 17), ("test/clean", 0), ("train/t", 39), ("test/y", 9)])
def test_one_flipped_bit_is_located_and_a_rerun_mends_it(toolkit, photos, name, row):
    synthesize(images=photos, n=50, patch=7)
    with h5py.File("patches.h5") as file:
        position = file[name].id.get_offset() + (row + 1) * file[name][0].nbytes - 1
    flip("patches.h5", position, bit=7)
    assert toolkit("inspect", "patches.h5").refused(f"{name}, row {row}")
    assert not synthesize(images=photos, n=50, patch=7).up_to_date
    assert toolkit("inspect", "patches.h5").status == 0


def test_a_flip_anywhere_is_found_or_changes_nothing(photos, assert_same_arrays):
    size = synthesize("sound.h5", images=photos, n=10, patch=4).path.stat().st_size
    for position in np.random.default_rng(0).integers(size, size=150):
        flip(shutil.copy("sound.h5", "copy.h5"), position, bit=position % 8)
        try:
            damage = inspect_patches(Path("copy.h5")).damage
        except UserError:
            continue
        if not damage:
            assert_same_arrays("sound.h5", "copy.h5")
            assert PatchSet("copy.h5").recipe == PatchSet("sound.h5").recipe


def test_a_truncated_file_is_refused(photos):
    path = synthesize(images=photos, n=50).path
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(UserError, match="damaged"):
        PatchSet(path)


# Loaded into a worker: it dies half-way through its second shard.
DOOMED = """
import itertools, os
from lowlight.synth.filling import Filler
calls, fill = itertools.count(), Filler._fill_run
Filler._fill_run = lambda *given: os.kill(os.getpid(), 9) if next(calls) == 1 else fill(*given)
"""


@pytest.fixture
def cluster():
    """A scheduler and two worker processes on loopback. Yields the scheduler's file and the doomed worker."""
    distributed = pytest.importorskip("distributed")
    common = ["--scheduler-file", "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", *common, "--no-nanny", "--nthreads", "1"]
    Path("doomed.py").write_text(DOOMED)
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *words], stderr=subprocess.DEVNULL)
        for words in (["scheduler", *common, "--port", "0"], worker, [*worker, "--preload", "doomed.py"])
    ]
    try:
        with distributed.Client(scheduler_file="scheduler.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield "scheduler.json", processes[2]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_shards_from_a_cluster_that_loses_a_worker(toolkit, photos, cluster, assert_same_arrays):
    scheduler, doomed = cluster
    for number in range(20):
        shutil.copy(photos / f"{number % 5}.png", photos / f"more {number}.png")
    synthesize("local.h5", images=photos, n=400)
    command = ["synth", "--images", photos, "--n", 400, "--scheduler", scheduler]
    assert toolkit(*command, "--out", "first/100% [a].h5").status == 0
    assert doomed.wait(10) == -signal.SIGKILL
    assert not litter()

    index = Path("first").rename("moved") / "100% [a].h5"
    assert_same_arrays(index, "local.h5")
    order = np.random.default_rng(0).permutation(320)
    np.testing.assert_equal(PatchSet(index)[order], PatchSet("local.h5")[order])
    np.testing.assert_equal(PatchSet(index)[319], PatchSet("local.h5")[319])

    lost, damaged, kept = sorted(Path("moved").glob("*.shards/train-*"))[:3]
    flip(damaged, damaged.stat().st_size // 2)
    assert toolkit("inspect", index).refused(damaged.name, "row")
    lost.unlink()
    assert toolkit("inspect", index).refused(lost.name, "missing")
    with pytest.raises(UserError, match="missing"):
        PatchSet(index, "test")
    written = kept.stat().st_mtime_ns
    assert toolkit(*command, "--out", index).status == 0
    assert kept.stat().st_mtime_ns == written
    assert_same_arrays(index, "local.h5")

    assert toolkit(*command, "--out", index, "--seed", 1, "--force").status == 0
    assert len(list(Path("moved").glob("*.shards"))) == 1
    assert toolkit("inspect", index).status == 0
