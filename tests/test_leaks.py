"""Nothing that is tested on is trained on."""

import shutil
from pathlib import Path

import h5py
import pandas as pd
import pytest
import torch

import lowlight
from lowlight import read_image, write_image
from lowlight.data.catalogue import data_home
from lowlight.datasets import clean_photos, load_dataset
from lowlight.synth import PatchSampler, synthesize


def scored(results):
    return results.scores.dropna(subset="psnr").groupby("method")["image"].agg(sorted).to_dict()


def test_a_method_is_scored_only_on_the_pairs_that_it_was_not_trained_on(toolkit, put_pairs):
    put_pairs(None, "photos/{}.png")
    assert toolkit("darken", "photos", "--out", "pairs", "--t", "0.2,0.4").status == 0
    assert toolkit("train", "dawn", "--data", "pairs", "--preset", "quick", "--steps", 4, "--out", "run").status == 0
    done = toolkit("bench", "llie", "--dataset", "pairs", "--methods", "input,mine=dawn@run/dawn.safetensors")
    assert done.status == 0 and "mine was trained on 8 of the images" in done.out
    scores = pd.read_csv("results/llie/scores.csv").groupby("method")["image"].agg(sorted)
    assert scores.to_dict() == {"input": list(range(10)), "mine": [4, 9]}
    summary = pd.read_csv("results/llie/summary.csv", index_col="method")
    assert summary.loc["mine", ["n", "trained_on", "psnr_clear"]].tolist() == [2, 8, False]


def test_training_images_are_known_under_other_names_formats_and_noise(toolkit, put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png")
    lowlight.train(network := torch.nn.Conv2d(3, 3, 1), "set", steps=1)
    put_pairs("copy/short/x{}.tif", "copy/long/x{}.bmp")
    assert scored(lowlight.benchmark("copy", {"mine": network}, "psnr")) == {"mine": ["x4", "x9"]}
    assert toolkit("darken", "set/high", "--out", "again", "--seed", 7).status == 0
    assert scored(lowlight.benchmark("again", {"mine": network}, "psnr")) == {"mine": ["4", "9"]}


def test_a_patch_sets_training_photos_are_no_test_but_its_test_photos_are(put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png")
    synthesize("patches.h5", images="set/high", n=100)
    lowlight.train(network := torch.nn.Conv2d(3, 3, 1), "patches.h5", steps=1)
    with h5py.File("patches.h5") as file:
        held_out = sorted({file["sources"][row]["name"].decode()[0] for row in file["test/source"]})
    assert scored(lowlight.benchmark("set", {"mine": network}, "psnr")) == {"mine": held_out}


def test_a_method_that_has_seen_every_image_gets_no_score(put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(3))
    lowlight.train(network := torch.nn.Conv2d(3, 3, 1), "set", steps=1)
    results = lowlight.benchmark("set", {"mine": network, "ii": "ii"}, "psnr")
    assert scored(results) == {"ii": ["0", "1", "2"]} and "trained on all" in results.failures[0]


@pytest.mark.parametrize("method", ["dawn", "nai2", "progretinex", "progretinex:paper"])
def test_the_shipped_weights_know_their_training_photos(data_home, method):
    data_home("bsds500")
    results = lowlight.benchmark(load_dataset("bsds500").first(2), {"ours": method}, "de")
    assert results.summary["de"].isna().all() and "trained on all" in results.failures[0]


@pytest.mark.parametrize("seed", range(4))
def test_one_picture_in_two_formats_stays_in_one_split(put_pairs, seed):
    put_pairs(None, "photos/{}.jpg", range(5))
    for number in range(5):
        write_image(f"photos/{number}.tif", read_image(f"photos/{number}.jpg"))
    with h5py.File(synthesize(images="photos", n=100, seed=seed).path) as file:
        train, test = ({file["sources"][row]["name"][:1] for row in file[f"{s}/source"]} for s in ("train", "test"))
    assert (len(train), len(test), train & test) == (4, 1, set())


def test_an_unpacked_bsds500_gives_only_its_training_photos(put_pairs):
    for split, numbers in {"train": range(4), "val": range(4, 7), "test": range(7, 10)}.items():
        put_pairs(None, f"BSR/BSDS500/data/images/{split}/{{}}.jpg", numbers)
    put_pairs(None, "BSR/bench/data/images/{}.jpg", range(8, 10))
    shutil.copytree("BSR", data_home() / "bsds500/BSR")
    for source in "bsds500", "BSR", "BSR/BSDS500/data/images":
        assert [path.parts[-2:] for path in clean_photos(source).files] == [("train", f"{n}.jpg") for n in range(4)]
        assert len(PatchSampler(source, patch=8).photos) == synthesize(images=source, n=20, force=True).photos == 4


def test_darken_takes_only_the_training_references_of_pairs(toolkit, put_pairs, views):
    put_pairs("set/train/low/{}.png", "set/train/high/{}.png", range(4))
    put_pairs("set/test/low/{}.png", "set/test/high/{}.png", range(4, 10))
    assert toolkit("darken", "set", "--out", "pairs").status == 0
    made = sorted(Path("pairs/high").rglob("*.png"))
    assert [read_image(path).tobytes() for path in made] == [view.tobytes() for view in views[:4]]


def test_the_named_sets_are_split_by_whole_scenes(data_home):
    data_home("sidd", "polyu", "sice")

    def scenes(name, scene):
        return [{scene(i.name) for i in load_dataset(name, split).items} for split in ("train", "validation", "test")]

    assert scenes("sidd", lambda name: int(name.split("_")[0])) == [
        {*range(a, b)} for a, b in [(1, 16), (16, 21), (21, 31)]
    ]
    assert scenes("polyu", lambda name: name[:4]) == [{"Cano"}, {"Cano"}, {"Niko", "Sony"}]
    for name, place in ("polyu", 4), ("sice", 0):
        train, validation, _ = scenes(name, lambda text, place=place: text.split("_")[place])
        assert train and validation and not train & validation
