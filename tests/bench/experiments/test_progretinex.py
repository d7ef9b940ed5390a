import numpy as np
import pandas as pd
import pytest
import torch

from lowlight.bench.experiments import progretinex
from lowlight.bench.experiments.trials import held_out_set


def test_test_images_carry_their_true_illumination_and_noise():
    for case, t, sigma in progretinex.dark_cases(held_out_set("sample", "test", side=64), 7):
        assert np.sqrt(np.mean((case.low - t * case.reference / 255) ** 2)) == pytest.approx(sigma, rel=0.02)


def test_each_intermediate_image_is_the_next_input(monkeypatch):
    def half_lit(_network, image):
        return np.full(image.shape[2:], 0.5, np.float32), np.zeros(image.shape[2:], np.float32)

    monkeypatch.setattr(progretinex, "estimate_maps", half_lit)
    passes = progretinex.feed_back_images(None, np.full((32, 32, 3), 0.1, np.float32), torch.device("cpu"))
    assert [next(passes).mean() for _ in range(4)] == pytest.approx([0.2, 0.4, 0.8, 1], abs=1e-3)


def test_the_ablation_gives_every_row_of_the_three_tables(toolkit, monkeypatch, tmp_path):
    monkeypatch.setitem(progretinex.PRESETS, "quick", (progretinex.Budget(6, 4, 2), 3, 64))
    outcome = toolkit("bench", "ablation", "progretinex", "--preset", "quick")
    assert outcome.status == 0 and all(f"Table {number}" in outcome.out for number in (3, 4, 5))
    summary = pd.read_csv(tmp_path / "results/ablation-progretinex/summary.csv", index_col="method")
    assert summary["published_psnr"].count() == 18 and summary["n"].eq(3).all()
    assert summary.loc["iter4", "published_psnr"] == 23.13
    assert summary["psnr"].idxmax() == "oracle" and summary.loc["oracle", "psnr"] > summary.loc["input", "psnr"] + 3
    assert summary.loc[progretinex.ITERATIONS, "t_error"].nunique() == 6
