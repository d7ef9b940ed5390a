"""The benchmarks on a patch set, and on batches."""

import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio

import lowlight
from lowlight.synth import synthesize


@pytest.fixture
def stored(put_pairs):
    put_pairs(None, "photos/{}.png")
    synthesize("patches.h5", images="photos", n=300)
    with h5py.File("patches.h5") as file:
        return {name: file["test"][name][:] for name in ("low", "clean", "sigma")}


def test_enhancers_are_scored_against_the_stored_clean_patches(toolkit, stored):
    command = "bench", "llie", "--dataset", "patches.h5", "--methods", "input,dawn"
    done = toolkit(*command)
    assert done.status == 0 and "60 synthetic test patches" in done.out
    scores = pd.read_csv("results/llie/scores.csv").query("method == 'input'")
    np.testing.assert_allclose(scores["psnr"], list(map(peak_signal_noise_ratio, stored["clean"], stored["low"])))
    assert (scores["per_second"] > 0).all() and "Reused 2 of 2" in toolkit(*command).err
    synthesize("patches.h5", images="photos", n=300, seed=1, force=True)
    assert "Reused" not in toolkit(*command).err


def test_estimators_are_scored_against_the_stored_sigma(toolkit, stored):
    done = toolkit("bench", "noise-est", "--dataset", "patches.h5", "--count", 20)
    assert done.status == 0 and "evenly spread over its 60" in done.out and "chen and ivhc cannot" in done.out
    scores = pd.read_csv("results/noise-est/scores.csv")
    own = scores.query("method == 'gradient1'")
    assert own["image"].iloc[[0, -1]].tolist() == [0, 59]
    np.testing.assert_allclose(own["sigma"], 255 * stored["sigma"][own["image"]], rtol=1e-6)
    steps = np.abs(np.diff(stored["low"][own["image"]].astype(float), axis=1)).mean((1, 2, 3))
    np.testing.assert_allclose(own["estimate"], np.sqrt(np.pi) / 2 * steps, rtol=1e-4)
    errors = scores.groupby("method")["abe"].mean()
    assert errors["nmnet"] < errors["gradient1"]  # it learnt this very noise, and Eq. 3 takes it to be white
    assert toolkit("bench", "noise-est", "--dataset", "patches.h5", "--methods", "ivhc").refused("32×32")


def test_progretinex_reports_its_errors_and_how_to_benchmark_both_networks(toolkit, stored):
    done = toolkit("train", "progretinex", "--data", "patches.h5", "--steps", 2, "--batch", 4)
    assert "error in t" in done.err and "error in σ" in done.err
    for line in done.err.splitlines()[-2:]:
        _, *command = shlex.split(line.removeprefix("To benchmark it: "))
        shown = toolkit(*command, "--count", 4)
        assert shown.status == 0 and "trained on the photos" not in shown.out
        summary = pd.read_csv(f"results/{command[1]}/summary.csv", index_col="method")
        assert summary.loc["ours", "dataset"] == "patches.h5" and summary.loc["ours", "n"] == 4


def test_a_batch_gives_the_same_scores_and_a_throughput(put_pairs, views):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(5))
    for folder, image in ("low", views[5][:40] // 5), ("high", views[5][:40]):
        lowlight.write_image(f"set/{folder}/2a.png", image)
    sizes, network = [], torch.nn.Identity()
    network.register_forward_hook(lambda _, inputs, __: sizes.append(len(inputs[0])))
    methods = {"ii": "ii", "gamma": "gamma", "same": network}
    alone, batched = (lowlight.benchmark("set", methods, "psnr", batch=batch).scores for batch in (1, 3))
    pd.testing.assert_series_equal(
        *(one.set_index(["method", "image"])["psnr"].sort_index() for one in (alone, batched))
    )
    assert set(sizes) == {1, 2, 3} and alone["per_second"].isna().all()
    assert batched["per_second"].isna().tolist() == (batched["image"] == "2a").tolist()


def test_one_bad_image_in_a_batch_costs_only_its_own_score(put_pairs, views):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(3))

    def picky(image):
        assert not np.allclose(image, views[1] // 5 / 255)
        return image

    scores = lowlight.benchmark("set", {"picky": picky}, "psnr", batch=3).scores
    assert scores["psnr"].notna().tolist() == [True, False, True]


def test_naming_a_papers_method_gives_its_own_row_too(toolkit, put_pairs):
    home = Path(lowlight.data.catalogue.data_home())
    put_pairs(f"{home}/lol/eval15/low/{{}}.png", f"{home}/lol/eval15/high/{{}}.png", range(2))
    done = toolkit("bench", "llie", "--methods", "nai2,progretinex", "--metrics", "psnr")
    published = pd.read_csv("results/llie/summary.csv", index_col="method")["published_psnr"]
    assert published.fillna(0).to_dict() == {
        "nai2:paper": 20.372,
        "nai2": 0,
        "progretinex:paper": 18.8025,
        "progretinex": 0,
    }
    assert "nai2: " in done.out and "tuned here" in done.out and "srie" not in done.out


@pytest.mark.parametrize(("photos", "scored", "mark"), [(1, 30, ""), (2, 60, "pairs")])
def test_patches_of_training_photos_are_left_out_or_marked(stored, photos, scored, mark):
    patches = lowlight.synth.PatchSet("patches.h5", "test")
    Path("seen").mkdir()
    for index in np.unique(patches[:]["source"])[:photos]:
        shutil.copy(Path("photos", Path(patches.sources[index]).name), "seen")
    lowlight.train(network := torch.nn.Conv2d(3, 3, 1), "seen", steps=1, crop=32)
    (row,) = lowlight.benchmark(patches, {"mine": network}, "psnr").summary.itertuples()
    assert (row.n, row.saw_scenes) == (scored, mark)


def test_a_title_says_when_only_the_first_images_are_scored(put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png")
    assert "2 pairs, only part of the set's 10" in lowlight.benchmark("set", "input", "psnr", count=2).text()
