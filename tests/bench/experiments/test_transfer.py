"""`bench transfer`, and through it what all experiments share: seeds, resuming, clusters and odd input."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from skimage.metrics import peak_signal_noise_ratio

from lowlight.bench.experiments import transfer
from lowlight.bench.experiments.noise_match import measure_noise
from lowlight.bench.experiments.trials import held_out_set, training_set
from lowlight.bench.noise.sources import same_exposure
from lowlight.data.encoding import encode_image
from lowlight.data.images import read_image, write_image
from lowlight.datasets import load_dataset
from lowlight.synth import EQ8, darken, save_camera, synthesize
from lowlight.training import loop as training

NOISY = replace(EQ8, crf=("srgb",), t=0.25, sigma_s=0.02, sigma_c=0.003)
COMMAND = ("bench", "transfer", "--preset", "quick", "--dataset", "pairs")


@pytest.fixture(autouse=True)
def pairs(tmp_path, monkeypatch):
    """Five small pairs in a folder with no splits, and a budget of a few steps."""
    monkeypatch.setitem(transfer.PRESETS, "quick", ((8,), 4, 1))
    monkeypatch.setattr("lowlight.bench.experiments.noise_match.PATCHES", 256)  # they cover these photos many times
    for index, item in enumerate(load_dataset("sample").items):
        clean = read_image(item.high)[100:228, 100:228]
        write_image(tmp_path / f"pairs/high/{index}.png", clean)
        write_image(tmp_path / f"pairs/low/{index}.png", darken(clean, NOISY, seed=index))


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing takes longer than these runs."""
    monkeypatch.setattr("lowlight.bench.results.to_png", lambda _figure: encode_image(np.zeros((1, 1)), ".png"))


def test_matched_data_teaches_denoising_and_clean_data_does_not(toolkit, monkeypatch, tmp_path, no_plots):
    monkeypatch.setitem(transfer.PRESETS, "quick", ((8,), 50, 1))
    save_camera(NOISY, tmp_path / "matched.json")
    synthesize("clean.h5", images="sample", camera=replace(NOISY, sigma_s=0, sigma_c=0), n=100, also=("dark",))
    assert toolkit(*COMMAND, "--sources", "matched.json,clean.h5,real").status == 0
    ssim = pd.read_csv("results/transfer/summary.csv", index_col="method")["ssim"]
    assert min(ssim["matched.json"], ssim["real"]) > max(ssim["none"], ssim["clean.h5"]) + 0.05


def test_several_cameras_share_one_table_and_equal_exposures_are_scored_directly(toolkit, tmp_path):
    phone = replace(NOISY, t=1, sigma_s=0.08)
    for index in range(5):
        clean = read_image(f"pairs/high/{index}.png")[::-1]
        write_image(f"phone/high/{index}.png", clean)
        write_image(f"phone/low/{index}.png", darken(clean, phone, seed=index))
    save_camera(phone, "phone.json")
    outcome = toolkit(*COMMAND[:-1], "pairs,phone", "--sources", "phone.json,gamma")
    assert outcome.status == 0 and outcome.err.count("Training gamma") == 1
    summary = pd.read_csv("results/transfer/summary.csv", index_col=["dataset", "method"])
    ((noisy, clean),) = (item.read() for item in load_dataset("phone", "validation").items)
    assert summary.loc[("phone", "none"), "psnr"] == pytest.approx(peak_signal_noise_ratio(clean, noisy))
    kl = summary["kl"]
    assert kl["phone", "phone.json"] < 0.2 * min(kl["phone", "gamma"], kl["pairs", "phone.json"])
    assert "pairs psnr" in (text := (tmp_path / "results/transfer/summary.md").read_text()) and "phone kl" in text
    assert read_image("results/transfer/noise.png").std() > 10


def test_strong_noise_is_not_taken_for_another_exposure():
    clean = np.full((64, 64, 3), 0.5, np.float32)
    noisy = darken(clean, NOISY, t=1, sigma_s=0.5, seed=0)
    # The response curve is concave, so this much noise darkens the picture by a tenth, as less exposure would.
    assert noisy.mean() < 0.9 * clean.mean() and same_exposure(noisy, clean)
    assert not same_exposure(darken(clean, NOISY, t=0.7, seed=0), clean)


def test_the_noises_statistics_are_those_of_their_formulas():
    rng = np.random.default_rng(0)
    narrow, wide = (measure_noise(rng.normal(0, sigma, (400, 32, 32, 3))) for sigma in (5, 10))
    assert narrow.divergence(wide) == pytest.approx(np.log(2) + 1 / 8 - 1 / 2, rel=0.02)
    z = rng.normal(0, 5, (400, 33, 33, 3)) + rng.normal(0, 5, (400, 33, 33, 1))
    boxed = measure_noise(z[:, 1:, 1:] + z[:, :-1, 1:] + z[:, 1:, :-1] + z[:, :-1, :-1])
    assert [*boxed.spatial[:3], *boxed.colour] == pytest.approx([1, 0.5, 0, 0.5, 0.5, 0.5], abs=0.02)


def test_every_source_runs_offline_and_seeds_differ(toolkit, tmp_path, rough_calibration, no_plots):
    outcome = toolkit("bench", "transfer", "--preset", "quick", "--seeds", 2, "--out", "out")
    assert outcome.status == 0 and "synthetic" in outcome.out and "±" in outcome.out
    summary = pd.read_csv("out/summary.csv", index_col="method")
    assert summary["seeds"].to_dict() == {"none": 1} | dict.fromkeys(transfer.SOURCES, 2)
    assert summary["ssim_std"].drop("none").gt(0).all()
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["seeds"] == [0, 1] and "calibrated" in record["cameras"]
    assert set(pd.read_csv("out/scores.csv")["image"]) == {"rocket"}


def test_an_interrupted_run_resumes_to_the_same_scores(toolkit, monkeypatch, tmp_path, no_plots):
    command = (*COMMAND, "--sources", "gamma,real", "--out")
    assert toolkit(*command, "whole").status == 0
    updates, update = [], training._descend

    def fail_once(*arguments):
        updates.append(1)
        if len(updates) == 7:
            raise OSError("the disk is full")
        return update(*arguments)

    monkeypatch.setattr(training, "_descend", fail_once)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)
    assert toolkit(*command, "broken").refused("the disk is full")
    assert not (tmp_path / "broken/summary.csv").exists()
    assert toolkit(*command, "broken").status == 0
    assert (tmp_path / "broken/scores.csv").read_text() == (tmp_path / "whole/scores.csv").read_text()
    assert len(updates) == 9  # eight steps, and the one that failed

    assert "eme" in toolkit(*command, "broken", "--metrics", "eme").out
    assert len(updates) == 9
    write_image(tmp_path / "pairs/low/0.png", read_image(tmp_path / "pairs/low/0.png") // 2)
    toolkit(*command, "broken")
    assert len(updates) == 13  # only `real` learns from that file


def test_a_cluster_gives_the_same_scores(toolkit, tmp_path, no_plots):
    distributed = pytest.importorskip("distributed")
    command = (*COMMAND, "--sources", "gamma,eq8", "--out")
    assert toolkit(*command, "here").status == 0
    with distributed.LocalCluster(
        n_workers=2, processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert toolkit(*command, "there", "--scheduler", cluster.scheduler_address).status == 0
    assert (tmp_path / "there/scores.csv").read_text() == (tmp_path / "here/scores.csv").read_text()


def test_a_folder_without_splits_is_never_scored_on_its_training_photos():
    train = training_set("pairs")
    names = [[item.name for item in photos.items] for photos in (train, held_out_set("pairs", "test", train))]
    assert names[1] and sorted(names[0] + names[1]) == list("01234")


def test_photos_cut_to_fit_in_memory_are_said_to_be(monkeypatch):
    assert "middle" not in training_set("sample").describe()
    monkeypatch.setattr("lowlight.datasets.dataset.PIXEL_BUDGET", 4 * 200**2)
    photos = training_set("sample")
    assert "middle 200×200" in photos.describe() and {case.low.shape for case in photos.load()} == {(200, 200, 3)}


def test_an_unreadable_file_is_named_and_the_rest_are_used(toolkit, tmp_path, no_plots):
    (tmp_path / "pairs/low/1.png").write_bytes(b"not an image")
    outcome = toolkit(*COMMAND, "--sources", "real")
    assert outcome.status == 1 and "1.png" in outcome.out and "3 train pairs" in outcome.out


def test_gamma_pairs_are_a_power_and_noise():
    batch = transfer.gamma_pairs([np.full((64, 64, 3), 0.9, np.float32)])(np.random.default_rng(0), 100)
    powers, sigmas = np.log(batch["dark"][:, 0, 0, 0]) / np.log(0.9), batch["low"].std((1, 2, 3))
    assert [powers.min(), powers.max()] == pytest.approx([2, 5], abs=0.2)
    assert [sigmas.min(), sigmas.max()] == pytest.approx([0, 25], abs=1.5)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((*COMMAND, "--sources", "eq9"), ["eq9", "eq8"]),
        ((*COMMAND, "--sources", "real", "--out", "pairs/low/out"), ["--out"]),
        (("bench", "transfer", "--dataset", "pairs/low"), ["references"]),
        (("bench", "ablation", "dawn"), ["dawn", "nai2"]),
    ],
)
def test_mistakes_are_refused_before_any_training(toolkit, arguments, words):
    outcome = toolkit(*arguments)
    assert outcome.refused(*words) and "Training" not in outcome.err
