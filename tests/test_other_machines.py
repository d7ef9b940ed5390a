"""Too little memory, Windows, file systems without locks, a read-only home and terminals, each imitated."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from lowlight import UserError, load_dataset, photos, write_image
from lowlight.bench.noise import survey
from lowlight.cli import main
from lowlight.data.folders import for_each
from lowlight.metrics import iqa
from lowlight.support.files import exclusive

IMAGE = np.random.default_rng(0).integers(0, 60, (40, 40, 3), np.uint8)


def full_gpu():
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


EXHAUSTIONS = {
    "numpy": lambda: np.empty(2**60, np.uint8),
    "torch": lambda: torch.empty(2**60, dtype=torch.uint8),
    "opencv": lambda: cv2.resize(IMAGE, (2**29, 2**29)),
    "gpu": full_gpu,
}


@pytest.mark.parametrize("library", EXHAUSTIONS)
def test_running_out_of_memory_costs_only_that_photo(toolkit, monkeypatch, library):
    for name, width in ("a", 32), ("b", 40), ("c", 32):
        write_image(f"in/{name}.png", IMAGE[:, :width])
    monkeypatch.setattr(photos, "enhance", lambda x, *_, **__: EXHAUSTIONS[library]() if x.shape[1] == 40 else x)
    monkeypatch.setattr(survey, "estimate_noise", lambda x, *_, **__: EXHAUSTIONS[library]() if x.shape[1] == 40 else 1)
    for command in ("enhance", "in", "--out", "out", "--method", "input"), ("noise", "in"):
        done = toolkit(*command)
        assert done.refused("b.png", "out of memory", "--device cpu" * (library == "gpu"))
    assert Path("out/c.png").exists() and "c.png" in done.out


def test_a_photo_that_ran_out_beside_another_gets_a_turn_alone():
    crowded = {"b"}

    def work(name):
        if name in crowded:
            crowded.clear()
            raise MemoryError
        return name

    assert for_each(work, "abc", "", workers=2) == (["a", "b", "c"], [])


def test_a_metric_that_runs_out_is_not_called_undefined(monkeypatch):
    monkeypatch.setattr(iqa, "load", lambda *_: lambda _: EXHAUSTIONS["torch"]())
    with pytest.raises(RuntimeError, match="allocate"):
        iqa.score("niqe", "cpu", IMAGE)


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_output_in_a_narrow_encoding(monkeypatch, encoding):
    write_image("夜.png", IMAGE)
    for command, words in (
        ("methods", "dawn"),
        ("synth --help", "Shot noise"),
        ("noise 夜.png --method wavelet", "\\u591c.png"),
    ):
        monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
        with pytest.raises(SystemExit) as stop:
            main(command.split())
        assert not stop.value.code and words in stream.buffer.getvalue().decode(encoding)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_escape_codes_in_names_never_reach_the_terminal(toolkit, put_pairs):
    name = "a\x1b]0;b\x07\x9b2J"
    put_pairs(f"{name}/low/{name}{{}}.png", f"{name}/high/{name}{{}}.png", range(2))
    Path(name, "low", f"{name}.psd").touch()
    for command in (
        ["enhance", f"{name}/low", "--out", f"{name}-out", "--method", "input"],
        ["enhance", f"{name}-absent", "--out", "out"],
        ["noise", f"{name}/low", "--method", "chen"],
        ["darken", f"{name}/high", "--out", f"{name}-pairs", "--crf", "srgb"],
        ["synth", "--images", f"{name}/high", "--out", f"{name}.h5", "--n", 10, "--crf", "srgb"],
        ["bench", "llie", "--dataset", name, "--methods", "input", "--metrics", "psnr", "--out", f"{name}-bench"],
        ["methods", name],
    ):
        done = toolkit(*command)
        assert "\\x1b" in done.out + done.err and not set("\x1b\x07\x9b") & set(done.out + done.err), command


@pytest.mark.parametrize("code", ["ENOSYS", "ENOLCK"])
def test_a_file_system_without_locks(monkeypatch, code):
    def refuse(*_):
        raise OSError(getattr(errno, code), code)

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    killed = f"""if True:
        import errno, fcntl, os, pathlib
        from lowlight.support.files import exclusive
        def refuse(*_): raise OSError(errno.{code}, "")
        fcntl.flock = refuse
        with exclusive(pathlib.Path("out")): os._exit(0)
    """
    subprocess.run([sys.executable, "-c", killed], check=True)
    assert list(Path().iterdir())
    with exclusive(Path("out")), pytest.raises(UserError, match="another run"), exclusive(Path("out")):
        pass
    assert not list(Path().iterdir())


def test_an_open_patch_set_on_windows_is_refused_before_the_work(toolkit, monkeypatch):
    write_image("in/a.png", IMAGE)
    command = "synth", "--images", "in", "--n", 4, "--crf", "srgb", "--force"
    assert toolkit(*command).status == 0
    before, tried = Path("patches.h5").read_bytes(), []

    def replace(source, target):
        tried.append(source)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", replace)
    assert toolkit(*command, "--seed", 1).refused("close what has it open")
    assert tried == [Path("patches.h5")] and Path("patches.h5").read_bytes() == before


def test_sample_with_a_home_that_cannot_be_written(monkeypatch):
    Path("home").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("home/cache").absolute()))
    assert load_dataset("sample")[0]["low"].shape == (512, 512, 3)
