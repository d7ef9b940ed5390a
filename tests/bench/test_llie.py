import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from skimage.metrics import peak_signal_noise_ratio

from lowlight import read_image, write_image
from lowlight.bench.llie.figure import draw_figure
from lowlight.data.catalogue import data_home
from lowlight.methods import get_enhancer
from lowlight.support.outputs import open_folder

OWN = """
import os, pathlib, torch

def gain(image):
    print("chatter")
    return image * float(pathlib.Path(__file__).with_name("gain.txt").read_text())

def picky(image):
    if image.shape[0] == 26:
        raise SystemExit("not this one")
    return image

def fatal(image):
    if image.shape[0] == 27 and os.path.exists("armed"):
        os.remove("armed")
        os.kill(os.getpid(), 9)
    return image * 2

network = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Conv2d(3, 3, 1))
"""


def make_pairs(folder, count=6):
    random = np.random.default_rng(0)
    for index in range(count):
        high = random.integers(256, size=(24 + index, 33, 3), dtype=np.uint8)
        write_image(f"{folder}/high/{index}.png", high)
        write_image(f"{folder}/low/{index}.png", high // 4)


@pytest.fixture(autouse=True)
def project(isolated, monkeypatch):
    make_pairs("set")
    Path("own.py").write_text(OWN)
    Path("gain.txt").write_text("4")
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own", None)


@pytest.fixture
def bench(toolkit):
    def run(methods, *more, dataset="set", out="out"):
        return toolkit("bench", "llie", "--dataset", dataset, "--methods", methods, "--out", out, *more)

    return run


def summary(out="out"):
    return pd.read_csv(f"{out}/summary.csv", index_col="method")


def test_own_methods_are_scored_like_ours(bench):
    for index in range(6):
        write_image(f"lr=0.1/{index}_out.bmp", read_image(f"set/low/{index}.png") * 2)
    outcome = bench("input,<b>_50%&=x=own:gain,files=lr=0.1,../net=own:network")
    assert outcome.status == 0 and "chatter" not in outcome.out
    rows = summary()
    for method, factor in {"input": 1, "files": 2, "<b>_50%&=x": 4}.items():
        images = [(read_image(f"set/high/{i}.png"), read_image(f"set/low/{i}.png") * factor) for i in range(6)]
        assert rows.psnr[method] == pytest.approx(np.mean([peak_signal_noise_ratio(*pair) for pair in images]))
    assert list(rows.psnr_clear) == [False, True, False, False]
    assert list(rows.ms.isna()) == [False, False, True, False]
    assert len(list(Path("out/enhanced/set").glob("*/*.png"))) == 18
    assert "<b>" not in Path("out/report.html").read_text("utf-8")
    assert json.loads(Path("out/run.json").read_text())["datasets"]["set"]["images"] == 6


def test_failures_lose_nothing_else(bench):
    Path("set/low/5.png").write_bytes(b"cut")
    write_image("few/0.png", read_image("set/low/0.png"))
    outcome = bench("sci,picky=own:picky,typo=own:nothing,few=few,input")
    assert outcome.status == 1
    for words in ("toolkit data fetch sci", "picky on set (2): SystemExit", "nothing", "no output for 1.png", "5.png"):
        assert words in outcome.out
    rows = summary()
    assert list(rows.status) == ["failed"] * 4 + ["ok"]
    assert list(rows.psnr.notna()) == [False] * 4 + [True] and rows.n["input"] == 5


def test_reuse_ends_when_anything_changes(bench):
    bench("input,mine=own:gain")
    first = summary()
    assert "Reused 6 of 12" in bench("input,mine=own:gain").err  # never a user's code
    pd.testing.assert_series_equal(summary().loc["input"], first.loc["input"])
    assert "Reused 6 of 6" in bench("input", "--metrics", "psnr").err
    Path("gain.txt").write_text("3")  # weights that only the user's code knows of
    write_image("set/low/1.png", read_image("set/low/1.png") // 2)
    cut = Path("out/enhanced/set/input/2.png")
    cut.write_bytes(cut.read_bytes()[:-100])
    assert "Reused 4 of 12" in bench("input,mine=own:gain").err
    assert (summary().psnr < first.psnr).all()


def test_it_resumes_after_kill(bench):
    Path("armed").touch()
    command = "-m lowlight bench llie --dataset set --methods mine=own:fatal --out out"
    assert subprocess.run([sys.executable, *command.split()], capture_output=True).returncode != 0
    assert not Path("out/summary.csv").exists()
    assert len(list(Path("out/enhanced").rglob("*.png"))) == 3
    assert bench("mine=own:fatal").status == bench("mine=own:fatal", out="fresh").status == 0
    assert summary().psnr["mine"] == summary("fresh").psnr["mine"]


def test_a_cluster_gives_the_same_scores(bench):
    distributed = pytest.importorskip("distributed")
    bench("ii,mine=own:fatal", out="here")
    Path("armed").touch()  # one worker dies midway
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        assert bench("ii,mine=own:fatal", "--scheduler", cluster.scheduler_address).status == 0
    assert not Path("armed").exists()
    pd.testing.assert_frame_equal(summary().drop(columns="ms"), summary("here").drop(columns="ms"))


def test_mistakes_are_refused(bench):
    assert bench("inptu").refused("did you mean input")
    assert bench("mine=nowhere").refused("nowhere", "NAME=DIR")
    assert bench("own:gain").refused("mine=own:gain")
    assert bench("a=input,a=ii").refused("two methods")
    assert bench("input", "--train").refused("nothing to train")
    assert bench("input", out="set/low/results").refused("inside")
    Path("out/enhanced/set/input").mkdir(parents=True)
    assert bench("input,mine=out/enhanced/set/input").refused("is an input")
    with open_folder(Path("out"), "other"):
        assert bench("input").refused("another run")
    write_image("set/high/3.png", np.zeros((5, 5, 3), np.uint8))
    assert bench("input").refused("3.png", "5×5")


def test_odd_unpaired_files(bench):
    write_image("odd/a.jpg", np.full((3, 3000, 3), 9, np.uint8))
    write_image("odd/a.png", np.zeros((1, 1, 3), np.uint8))
    write_image("odd/夜 [1]/deep.TIF", np.full((9, 9, 3), 1001, np.uint16))
    assert bench("input", "--metrics", "psnr,de", dataset="odd").refused("no references", "psnr", "--metrics")
    assert "odd has no references, so it has no psnr" in bench("input", dataset="odd").out
    assert summary()[["loe", "eme", "de"]].notna().all(axis=None) and summary().psnr.isna().all()
    assert read_image("out/enhanced/odd/input/夜 [1]/deep.png")[0, 0, 0] == 1001
    assert len(json.loads(Path("out/viewer/index.json").read_text())["datasets"][0]["images"]) == 3
    for name in "a.jpg", "a.png", "夜 [1]/deep":
        assert draw_figure("out", name, "figure.png").width == {"a.jpg": 200, "a.png": 1}.get(name, 9)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_unicode(bench):
    write_image(os.fsdecode(b"old/caf\xe9.png"), np.zeros((16, 16, 3), np.uint8))
    assert bench("input", dataset="old").status == 0
    assert summary().n["input"] == 1


def test_published_figures_and_weights_are_named(bench):
    make_pairs(data_home() / "lol/eval15", 2)
    weights = get_enhancer("nai2").weights()
    methods = f"tuned=nai2@{weights},srie"
    outcome = bench(methods, "--metrics", "psnr_gtmean", dataset="lol")
    row, srie = summary().loc["tuned"], summary().loc["srie"]
    assert srie.published_psnr == 11.8552 and "eval15" in srie.published_split
    assert np.isnan(row.published_psnr) and 0 < row.psnr < 100
    assert "preset" in row.weights and row.weights in Path("out/summary.md").read_text("utf-8")
    assert "only part of the set's 15" in outcome.out and "not run" not in outcome.out
    listed = bench(methods, "--published", dataset="lol").out.splitlines()
    assert any(line.lower().startswith("hqec") and "not run" in line for line in listed)


def test_train_runs_once_for_all_variants(bench, monkeypatch):
    asked = []

    def train(method, *, preset, **_):
        asked.append((method, preset))
        return get_enhancer(method).weights()

    monkeypatch.setattr("lowlight.models.recipes.train", train)
    assert bench("input,nai2,again=nai2", "--train").status == 0
    assert asked == [("nai2:paper", "quick"), ("nai2", "quick")]  # `again` shares the second
