import hashlib
import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from torch.utils.data import DataLoader

from lowlight import UserError, read_image, write_image
from lowlight.synth import PatchSet, synthesize
from lowlight.synth.inspection import inspect_patches

FIXTURE = Path(__file__).parents[1] / "fixtures" / "patches-v1.h5"


def test_the_file_follows_the_contract(toolkit, photos, arrays):
    assert (
        toolkit("synth", "--images", photos, "--n", 101, "--patch", 15, "--t", "0.2,0.4", "--sigma-c", 0.01).status == 0
    )
    found = arrays("patches.h5")
    assert (found["train/low"].shape, found["test/clean"].shape) == ((81, 15, 15, 3), (20, 15, 15, 3))
    assert not set(found["train/source"]) & set(found["test/source"])
    assert set(found["train/crf"]) == {50, 60}
    assert 0.2 <= found["train/t"].min() < found["train/t"].max() <= 0.4
    assert (found["test/sigma_c"] == np.float32(0.01)).all()
    with h5py.File("patches.h5") as file:
        assert (file.attrs["format_version"], json.loads(file.attrs["recipe"])["patch"]) == (1, 15)
        sources = file["sources"][:]
    for clean, source, y, x in zip(*(found[f"train/{name}"] for name in ("clean", "source", "y", "x")), strict=True):
        path = photos / sources[source]["name"].decode()
        assert hashlib.sha256(path.read_bytes()).hexdigest() == sources[source]["sha256"].decode()
        np.testing.assert_array_equal(clean, read_image(path)[y : y + 15, x : x + 15])


@pytest.mark.parametrize("camera", ["eq8", "generic"])
def test_workers_do_not_change_the_arrays_and_seeds_do(photos, arrays, assert_same_arrays, camera):
    for name, options in {"one": {"workers": 1}, "three": {"workers": 3}, "other": {"seed": 1}}.items():
        synthesize(name, images=photos, n=300, camera=camera, **options)
    assert_same_arrays("one", "three")
    assert not np.array_equal(arrays("one")["train/low"], arrays("other")["train/low"])


def test_extras_are_added_and_change_nothing_else(photos, arrays):
    synthesize("plain", images=photos, n=20)
    synthesize("more", images=photos, n=20, also=["mosaic", "dark"])
    more = arrays("more")
    np.testing.assert_array_equal(more["train/low"], arrays("plain")["train/low"])
    assert np.abs(more["train/dark"] - more["train/t"][:, None, None, None] * more["train/clean"]).max() < 0.51
    assert (more["train/mosaic"].shape, more["train/mosaic"].dtype) == ((16, 32, 32), np.uint16)


def test_copies_of_a_photo_stay_on_one_side(photos, arrays):
    for number in range(5):
        shutil.copy(photos / f"{number}.png", photos / f"{number} copy.png")
    for seed in range(4):
        found = arrays(synthesize(images=photos, n=50, seed=seed, force=True).path)
        assert not set(found["train/source"] // 2) & set(found["test/source"] // 2)


def test_a_lone_photo_feeds_only_the_train_split(toolkit, data_home):
    outcome = toolkit("synth", "--images", data_home("raw") / "raw", "--n", 50)
    assert (outcome.status, "test split is empty" in outcome.err) == (0, True)
    assert (len(PatchSet("patches.h5")), len(PatchSet("patches.h5", "test"))) == (50, 0)


def test_only_the_same_recipe_is_up_to_date(toolkit, photos):
    Path("curve.csv").write_text("0,0\n1,1")
    command = ("synth", "--images", photos, "--n", 20, "--crf", "curve.csv")
    toolkit(*command)
    before = Path("patches.h5").read_bytes()
    assert "up to date" in toolkit(*command).out
    assert toolkit(*command, "--seed", 1).refused("--force")
    Path("curve.csv").write_text("0,0\n0.5,0.7\n1,1")
    assert toolkit(*command).refused("--force")
    Path("curve.csv").write_text("0,0\n1,1")
    write_image(photos / "0.png", read_image(photos / "0.png") // 2)
    assert toolkit(*command).refused("--force")
    assert Path("patches.h5").read_bytes() == before
    assert toolkit(*command, "--force").status == 0


def test_other_files_and_inputs_are_not_replaced(toolkit, photos):
    Path("notes.txt").write_text("mine")
    assert toolkit("synth", "--images", photos, "--n", 5, "--out", "notes.txt").refused("--force")
    assert toolkit("synth", "--images", photos, "--n", 5, "--out", photos / "0.png", "--force").refused("input")
    assert Path("notes.txt").read_text() == "mine"


def test_unusable_photos_are_named_and_the_rest_are_used(toolkit, photos):
    (photos / "broken [1].JPG").write_bytes(b"\xff\xd8 half")
    write_image(photos / "小.png", np.zeros((1, 1, 3), np.uint8))
    for _ in range(2):
        outcome = toolkit("synth", "--images", photos, "--n", 100)
        assert outcome.status == 2
        assert "broken [1].JPG" in outcome.err
        assert "小.png is 1×1" in outcome.err
    assert "up to date" in outcome.out
    assert len(set(PatchSet("patches.h5")[:]["source"])) == 4
    assert inspect_patches(Path("patches.h5")).damage == []


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--t", "0.9,0.1"], "reversed"),
        (["--sigma-s", "a"], "--sigma-s"),
        (["--crf", "0"], "no curve 0"),
        (["--crf", "49"], "toolkit data fetch dorf"),
        (["--crf", "sgrb"], "srgb"),
        (["--camera", "genric"], "generic"),
        (["--also", "drak"], "dark"),
        (["--demosaic", "ahd"], "malvar"),
        (["--n", 0], "--n"),
        (["--n", 10**12], "1,000,000,000"),
        (["--n", 10**9, "--patch", 2048], "GB are free"),
        (["--patch", 10**6], "2048"),
        (["--patch", 60, "--n", 10], "smaller than"),
        (["--images", "nowhere"], "nowhere"),
        (["--out", "."], "folder"),
    ],
)
def test_mistakes_get_one_line_and_no_file(toolkit, photos, options, word):
    assert toolkit("synth", "--images", photos, *options).refused(word)
    assert not [path for path in Path().glob("*patches.h5*") if path.stat().st_size]


def test_it_runs_offline_on_the_sample_without_torch():
    code = "import sys; from lowlight.synth import synthesize; synthesize(n=10); assert 'torch' not in sys.modules"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "toolkit data fetch bsds500" in run.stderr
    assert len(PatchSet("patches.h5", "test")) == 2


def test_patch_set_indexing_matches_h5py(photos, arrays):
    patches = PatchSet(synthesize(images=photos, n=50).path, "test")
    expected = {key.removeprefix("test/"): data for key, data in arrays("patches.h5").items() if "test/" in key}
    for index in (3, -1, np.int64(0), slice(1, 9, 3), [7, 0, 7]):
        np.testing.assert_equal(patches[index], {name: data[index] for name, data in expected.items()})
    assert len(list(patches)) == 10
    assert len(pickle.dumps(patches)) < 10_000
    with pytest.raises(IndexError):
        patches[[10]]
    with pytest.raises(UserError, match="train"):
        PatchSet("patches.h5", "validation")


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_patch_set_in_data_loader_workers(photos, start):
    patches = PatchSet(synthesize(images=photos, n=50).path)
    expected = patches[:]["low"]
    batches = DataLoader(patches, 16, num_workers=1, multiprocessing_context=start)
    np.testing.assert_array_equal(np.concatenate([batch["low"].numpy() for batch in batches]), expected)


def test_a_set_opens_while_h5py_holds_it(photos):
    with h5py.File(synthesize(images=photos, n=10).path) as file:
        assert PatchSet("patches.h5")[1]["t"] == file["train/t"][1]


def test_a_set_replaced_under_a_reader_is_noticed(photos):
    patches = PatchSet(synthesize(images=photos, n=50).path)
    synthesize(images=photos, n=60, force=True)
    with pytest.raises(UserError, match="changed"):
        patches[0]


def test_inspect_describes_and_previews(toolkit, photos):
    synthesize(images=photos, n=3, patch=8)
    outcome = toolkit("inspect", "patches.h5", "--preview", "sheet.png")
    assert outcome.status == 0
    assert "3 train and 0 test" in outcome.out
    np.testing.assert_array_equal(read_image("sheet.png")[4:100:12, 84:180:12], PatchSet("patches.h5")[0]["clean"])
    assert toolkit("inspect", "sheet.png").refused("not a patch set")


def test_format_1_still_opens_and_eq8_still_gives_its_arrays(arrays):
    assert inspect_patches(FIXTURE).damage == []
    patches = PatchSet(FIXTURE)
    assert (len(patches), patches.recipe["seed"]) == (16, 7)
    synthesize(images="sample", n=20, patch=8, seed=7, also=["dark", "mosaic"])
    now = arrays("patches.h5")
    for name in ("t", "sigma_s", "crf", "source", "y", "x"):
        np.testing.assert_array_equal(patches[:][name], now[f"train/{name}"])
    assert np.abs(patches[:]["low"].astype(int) - now["train/low"]).mean() < 0.5  # JPEG decoders differ a little


@pytest.mark.skipif(os.name == "nt", reason="another shell's quoting")
@pytest.mark.parametrize(("options", "method"), [((), "progretinex"), (("--patch", 16), "dawn")])
def test_the_closing_message_gives_the_size_and_the_next_commands(toolkit, photos, options, method):
    done = toolkit("synth", "--images", photos, "--n", 20, "--out", name := "it's $(mine).h5", *options)
    assert f"{Path(name).stat().st_size / 1000:.1f} kB" in done.out
    assert [shlex.split(line.partition("toolkit ")[2]) for line in done.err.splitlines()[-3:]] == [
        ["train", method, "--data", name],
        ["bench", "noise-est", "--dataset", name],
        ["bench", "llie", "--dataset", name],
    ]
