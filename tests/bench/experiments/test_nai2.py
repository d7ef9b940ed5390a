from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from lowlight.bench.experiments import nai2
from lowlight.bench.experiments.illumination import measure_illumination, second_exposures
from lowlight.bench.experiments.trials import held_out_set, training_set
from lowlight.data.images import read_image, write_image
from lowlight.datasets import load_dataset
from lowlight.models.nai2.losses import noise_removal_loss
from lowlight.models.nai2.network import noise_level
from lowlight.support.tensors import seeded

TINY = replace(nai2.PRESETS["quick"][0], widths=(4,), steps=52, crop=16, interpolator_lr=0.002)


def built(method):
    """A variant whose denoiser already does something, its objectives, and a batch at two noise levels."""
    with seeded(0):
        network, [phase] = nai2.build(nai2.VARIANTS[method], TINY, True, training_set("sample"))
        torch.nn.init.normal_(network.denoiser.unet.head.weight, std=0.05)
        for parameter in network.denoiser.embed.parameters():
            parameter.data.abs_()
        low = 0.1 + torch.randn(2, 3, 16, 16) * torch.tensor([0.002, 0.02]).view(2, 1, 1, 1)
    return network.eval(), phase.objectives, low


def test_variants_run_their_parts_in_the_papers_order():
    network, objectives, low = built("M1")
    assert torch.equal(network(low), network.interpolator(low))
    assert [objective.module for objective in objectives] == [network.interpolator]
    network, _, low = built("M4")
    assert torch.equal(network(low), network.denoiser(network.interpolator(low)))
    network, _, low = built("nai2")
    assert torch.equal(network(low), network.interpolator(network.denoiser(low)))
    assert not torch.allclose(network.denoiser(low), low)
    assert sum(parameter.numel() for parameter in built("M2")[0].interpolator.parameters()) == 258


@pytest.mark.parametrize(("method", "told"), [("nai2", True), ("M3", False)])
def test_only_m3_hides_the_level_from_the_denoiser(method, told):
    network, _, low = built(method)
    seen = []
    network.denoiser.embed.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    network(low)
    assert torch.equal(*seen[0]) != told


@pytest.mark.parametrize("method", ["nai2", "M8"])
def test_only_m8_smooths_all_levels_alike(method, monkeypatch):
    levels = []

    def spy(u, x, *, k, level):
        levels.append(level)
        return noise_removal_loss(u, x, k=k, level=level)

    monkeypatch.setattr(nai2, "noise_removal_loss", spy)
    _, objectives, low = built(method)
    objectives[1].loss({"low": low})
    assert levels[0].numel() == 1 if method == "M8" else torch.equal(levels[0], noise_level(low))


def test_the_interpolators_illumination_is_the_input_scaled():
    dark = np.tile(np.linspace(0.1, 0.3, 21, dtype=np.float32)[None, :, None], (8, 1, 3))
    found = measure_illumination(dark, dark / (0.8 * dark + 0.2))
    assert found == pytest.approx({"roughness": 0.8 * 0.01, "departure": 0.2**2 * dark.var()}, rel=1e-3)
    assert measure_illumination(0 * dark, 0 * dark) == {"roughness": 0, "departure": 0}


def test_lols_test_set_has_one_scene_twice(data_home):
    data_home("lol")
    assert list(second_exposures(held_out_set("lol", "test"))) == ["22 and 23"]


def test_the_ablation_gives_every_row_and_both_figures(toolkit, monkeypatch, tmp_path):
    monkeypatch.setitem(nai2.PRESETS, "quick", (TINY, None, None))
    items = load_dataset("sample").items
    for split, chosen in ("train", items[:4]), ("test", [items[4], items[4]]):
        for index, item in enumerate(chosen):
            low, high = (read_image(path)[::4, ::4] for path in (item.low, item.high))
            write_image(tmp_path / f"pairs/{split}/low/{index}.png", low // (index + 1) if split == "test" else low)
            write_image(tmp_path / f"pairs/{split}/high/{index}.png", high)
    outcome = toolkit("bench", "ablation", "nai2", "--preset", "quick", "--dataset", "pairs", "--out", "out")
    assert outcome.status == 0
    assert "Fig. 6" in outcome.out and "Exposures: 0 and 1" in outcome.out and "data fetch zerodce" in outcome.out
    summary = pd.read_csv(tmp_path / "out/summary.csv", index_col="method")
    assert list(summary.index[:9]) == [*(f"M{number}" for number in range(1, 9)), "nai2"]
    assert summary.loc["M7", "psnr"] == summary.loc["M1", "psnr"]
    assert summary.loc[["M1", "M2", "M5", "M6"], "psnr"].nunique() == 4
    rows = pd.read_csv(tmp_path / "out/scores.csv").groupby("method")["instability"].mean()
    assert rows["ii"] < rows["lime"]  # it divides the exposure out
