import numpy as np
import pandas as pd
import pytest

from lowlight.bench.experiments import denoise
from lowlight.bench.experiments.trials import training_set
from lowlight.methods import ESTIMATORS


def test_noise_has_the_papers_ranges():
    draw = denoise.with_white_noise(lambda _rng, count: {"clean": np.zeros((count, 32, 32, 3), np.float32)})
    levels = 255 * draw(np.random.default_rng(0), 200)["low"].std((1, 2, 3))
    assert 1.9 < levels.min() < 4 and 48 < levels.max() < 52
    cases = list(denoise.noisy_cases(training_set("sample"), 4))
    assert sorted(sigma for _, sigma in cases) == [5, 15, 25, 35]
    for case, sigma in cases:
        assert 255 * (case.low - case.reference).std() == pytest.approx(sigma, rel=0.01)


def test_networks_learn_to_denoise_and_bm3d_runs_under_every_estimator(toolkit, monkeypatch, tmp_path):
    monkeypatch.setitem(denoise.PRESETS, "quick", (denoise.Budget(30, 4, 20), 2, 128))
    for name in "dncnn", "cbdnet":  # too slow to train in a test
        monkeypatch.setitem(denoise.NETWORKS, name, lambda informed: denoise.ResidualStack([1, 1], informed=informed))
    outcome = toolkit("bench", "denoise", "--preset", "quick")
    assert outcome.status == 0 and "toolkit data list mit" in outcome.err
    summary = pd.read_csv(tmp_path / "results/denoise/summary.csv", index_col="method")
    assert set(summary.index) == {*denoise.PUBLISHED, *(f"bm3d+{name}" for name in (*ESTIMATORS, "true")), "noisy"}
    assert summary.loc[["ircnn", "ircnn+level"], "ssim"].min() > summary.loc["noisy", "ssim"] + 0.03
    assert summary.loc["bm3d+true", "psnr"] > summary.loc["noisy", "psnr"] + 8
    assert summary.loc["bm3d+true", "abe"] == pytest.approx(0, abs=1e-9)
    assert summary.loc["bm3d+adaptive", "psnr"] == pytest.approx(summary.loc["bm3d+true", "psnr"], abs=0.5)
    assert round(summary.loc["ircnn+level", "parameters"], -4) == 290_000
