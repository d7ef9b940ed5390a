import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import torch

from lowlight.bench import devices
from lowlight.bench.results import Results, write_results
from lowlight.bench.statistics import clear_winner, interval, paired_p_value
from lowlight.bench.summary import summarise
from lowlight.bench.tables import Table
from lowlight.support.outputs import Output

NAMES = ["<b>_50%&=x", "=1+1", "[a]|b*", r"\input{x}$#^~", "夜 é\x1b[31m\n"]


@pytest.fixture
def awkward():
    frame = pd.DataFrame({"method": NAMES, "σ = 5 (↑)": np.linspace(-1, 1, len(NAMES))})
    results = Results("T", frame, frame, [Table(NAMES[0], frame, notes=NAMES)], failures=NAMES)
    write_results(results, Output(Path(), "test"))
    return results


def test_names_stay_text(awkward):
    assert "<b>_50%&=x" in awkward.text() and "\x1b" not in awkward.text()
    for name in ("report.html", "summary.md"):
        page = Path(name).read_text("utf-8")
        assert "<b>" not in page and "&lt;b&gt;" in page
    assert r"[a]\|b\*" in Path("summary.md").read_text("utf-8")
    read = pd.read_csv("summary.csv")
    assert list(read["method"][:2]) == ["<b>_50%&=x", "'=1+1"] and read.iloc[0, 1] == -1


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(awkward):
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{summary}\end{document}"
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", "paper"], capture_output=True, input=b"")
    assert run.returncode == 0, run.stdout[-800:]


@pytest.mark.parametrize("count", [4, 9, 40, 1001])
def test_statistics_agree_with_scipy(count):
    first, second = np.random.default_rng(count).normal([[0.4 if count < 99 else 0.05], [0]], 1, (2, count))
    expected = scipy.stats.permutation_test(
        (first - second,), np.mean, permutation_type="samples", n_resamples=9999 if count < 99 else 1999, random_state=0
    )
    assert paired_p_value(first, second) == pytest.approx(expected.pvalue, abs=1e-9 if count < 14 else 0.03)
    bounds = scipy.stats.bootstrap((first,), np.mean, method="percentile", random_state=0).confidence_interval
    assert interval(first) == pytest.approx(tuple(bounds), abs=(0.1 if count < 99 else 0.005) * first.std())


def test_patches_of_one_photo_count_once():
    levels = np.array([20.0, 24, 25, 31])
    scores = pd.DataFrame(
        {"dataset": "d", "method": method, "image": f"{scene}/{row}", "scene": scene, "psnr": level + gain}
        for method, gain in {"a": 0, "b": 1}.items()
        for scene, level in enumerate(levels)
        for row in range(50)
    )
    a, b = summarise(scores, {"psnr": True}).itertuples()
    assert a.n == 200 and (a.psnr_low, a.psnr_high) == pytest.approx(interval(levels)) and not b.psnr_clear
    assert summarise(scores.assign(scene=np.nan), {"psnr": True})["psnr_clear"].tolist() == [False, True]


def test_only_a_paired_test_makes_a_winner():
    base = np.linspace(10, 30, 12)
    assert clear_winner(pd.DataFrame({"a": base, "b": base + 0.1})) == "b"
    assert clear_winner(pd.DataFrame({"a": base, "b": base + 0.1}), higher_is_better=False) == "a"
    assert clear_winner(pd.DataFrame({"a": base, "b": base[::-1] + 1, "c": base - 9})) is None
    assert clear_winner(pd.DataFrame({"a": base, "b": base})) is None


def test_the_workers_of_a_machine_take_its_gpus_in_turn(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(devices, "pick_device", torch.device)
    monkeypatch.setattr("lowlight.support.devices.usable_gpus", lambda: [0, 2])
    monkeypatch.setattr(torch.cuda, "set_device", (taken := []).append)
    claims = [devices._claim_rank.__wrapped__() for _ in range(3)]  # as three processes would
    monkeypatch.setattr(devices, "_claim_rank", iter(claims).__next__)
    assert [devices.worker_device("cuda").index for _ in claims] == [one.index for one in taken] == [0, 2, 0]
    for _, lock in claims:
        lock.release()
