"""Folders as real datasets arrange them, and `pairs.csv` for all others."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import lowlight
from lowlight import UserError, load_dataset
from lowlight.data.catalogue import data_home

# The dark frames of scene {0} in split {split}, and its reference.
LAYOUTS = {
    "LOL": ("low/{0}.png", "high/{0}.png"),
    "LOL-v2": ("{Split}/Low/low{0:05}.png", "{Split}/Normal/normal{0:05}.png"),
    "input and target": ("input/{0}.png", "target/{0}.jpg"),
    "BasicSR": ("LQ/{0}.png", "GT/{0}.png"),
    "SID": ("short/{0:05}_00_0.1s.png", "short/{0:05}_01_0.04s.png", "long/{0:05}_00_10s.png"),
    "short and long": ("short/{0}.png", "long/{0}.png"),
    "SMID": ("low/{0:04}/0001.png", "low/{0:04}/0002.png", "high/{0:04}/0001.png"),
    "SICE": ("{0}/1.JPG", "{0}/2.JPG", "Label/{0}.JPG"),
    "VE-LOL": ("VE-LOL-L-Cap-Low_{split}/low{0:05}.png", "VE-LOL-L-Cap-Normal_{split}/normal{0:05}.png"),
    "EnlightenGAN": ("{split}A/{0}.png", "{split}B/{0}.png"),
    "LOL-Blur": ("{split}/low_blur/{0:04}/0.png", "{split}/high_sharp_scaled/{0:04}/0.png"),
    "FiveK": ("original/{0}.png", "expertC/{0}.png"),
    "source and target": ("source/{0}.png", "target/{0}.png"),
    "low_light and gt": ("low_light/{0}.png", "gt/{0}.png"),
    "PolyU": ("{0}_real.JPG", "{0}_mean.JPG"),
    "SIDD": ("{0:04}_S6/NOISY_SRGB_010.PNG", "{0:04}_S6/GT_SRGB_010.PNG"),
    "LSRW": ("{split}/Huawei/low/{0}.jpg", "{split}/Huawei/high/{0}.jpg"),
    "several exposures": ("low/{0}_0.1s.png", "low/{0}_0.04s.png", "high/{0}.png"),
}


def touch(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def build(folder, patterns, count=10):
    """The pairs of each split, the last three scenes being for testing."""
    pairs = {"train": set(), "test": set()}
    for scene in range(count):
        split = "train" if scene < count - 3 else "test"
        *darks, reference = (Path(folder, one.format(scene, split=split, Split=split.title())) for one in patterns)
        touch(*darks, reference)
        pairs[split] |= {(dark, reference) for dark in darks}
    return pairs


def loaded(source, split):
    return {(item.low, item.high) for item in load_dataset(source, split).items}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_dark_frame_meets_its_reference_in_its_split(layout):
    pairs = build("set", LAYOUTS[layout])
    assert loaded("set", "all") == (whole := pairs["train"] | pairs["test"])
    has_splits = "plit}" in LAYOUTS[layout][0]
    assert loaded("set", "test") == (pairs["test"] if has_splits else whole)
    assert loaded("set", "train") | loaded("set", "validation") == (pairs["train"] if has_splits else whole)


def test_a_third_folder_is_left_out_and_named(capsys):
    pairs = build("set", ("low/{0}.png", "expert/{0}.png"))
    touch(*(f"set/masks/{scene}.png" for scene in range(10)))
    assert loaded("set", "test") == pairs["train"] | pairs["test"] and "masks" in capsys.readouterr().err


def test_one_side_named_alone_is_a_set_of_photos(put_pairs, views):
    put_pairs("set/short/{}_0.1s.png", "set/long/{}_10s.png")
    for scene, view in enumerate(views):
        lowlight.write_image(f"set/short/{scene}_0.04s.png", view // 9)
    assert [len(load_dataset(f"set/{side}")) for side in ("short", "long")] == [20, 10]


def test_a_catalogue_entry_loads_only_by_its_own_layouts():
    pairs = build(data_home() / "sice", LAYOUTS["SICE"])
    assert loaded("sice", "test") == pairs["train"] | pairs["test"]
    shutil.copytree(data_home() / "sice", data_home() / "mit")
    with pytest.raises(UserError, match=r"not arranged as \{low,high\}/NAME"):
        load_dataset("mit")


def test_frames_that_share_a_reference_are_scored_and_it_is_not(put_pairs):
    put_pairs("set/short/0000{}_00_0.1s.png", "set/long/0000{}_00_10s.png", [1])
    put_pairs("set/short/0000{}_01_0.04s.png", None, [1])
    scores = lowlight.benchmark("set", "gamma", "psnr").scores
    assert scores["image"].tolist() == ["00001_00_0.1s", "00001_01_0.04s"] and scores["psnr"].notna().all()


@pytest.mark.parametrize(
    "patterns",
    [
        ("before/{}.png", "after/{}.png"),
        ("{}_iso6400.png", "{}_tripod.png"),
        ("s{}_iso6400.png", "s{}_iso100.png"),
        ("{}/a.png", "{}/b.png"),
    ],
)
def test_pairs_under_unknown_names_are_refused_until_a_table_lists_them(put_pairs, patterns):
    put_pairs(*(f"set/{pattern}" for pattern in patterns))
    with pytest.raises(UserError, match=r"pairs\.csv, with the header dark,reference,split"):
        load_dataset("set")
    Path("set/pairs.csv").write_text("".join(",".join(patterns).format(n, n) + "\n" for n in range(10)))
    pairs = list(load_dataset("set"))
    assert len(pairs) == 10 and all(np.array_equal(pair["low"], pair["clean"] // 5) for pair in pairs)


@pytest.mark.parametrize(
    "names",
    [
        "canon/IMG_1.jpg canon/IMG_2.jpg canon/IMG_3.jpg phone/IMG_1.jpg phone/IMG_2.jpg phone/IMG_3.jpg",
        "dark_alley.jpg long_walk.jpg normal_day.jpg low_tide.jpg cat.jpg",
        "train_station/1.jpg beach/2.jpg beach/3.jpg test/4.jpg hills/5.jpg",
        "low_iso/1.jpg low_iso/2.jpg high_iso/3.jpg high_iso/4.jpg",
    ],
)
def test_an_ordinary_collection_is_not_taken_for_pairs_or_splits(put_pairs, names):
    for number, name in enumerate(names.split()):
        put_pairs(None, f"photos/{name}", [number])
    assert loaded("photos", "test") == {(Path("photos", name), None) for name in names.split()}


@pytest.mark.parametrize(
    "text",
    [
        "dark,reference,split\na/1 x.png,b/1.png,train\na/2.png,b/1.png,train\na/3.png,b/3.png,test\n",
        "a/1 x.png,b/1.png,train\na/2.png,b/1.png,train\na/3.png,b/3.png,test",
        "\ufeffMy pairs;;\r\nSplit;GT;Low\r\nTest;b\\3.png;a\\3.png\r\n;;\r\n"
        "Train;b\\1.png;a\\2.png\r\nTrain;b\\1.png;a\\1 x.png",
        ',dark,reference,split\n0,"a/1 x.png", b/1.png,train\n1,a/2.png,b/1.png,train\n#x.png\n2,a/3.png,b/3.png,test',
    ],
)
def test_tables_as_people_save_them(text):
    touch(*(f"set/{name}.png" for name in ("a/1 x", "a/2", "a/3", "b/1", "b/3")))
    Path("set/pairs.csv").write_bytes(text.encode())
    for source in "set", "set/pairs.csv":
        assert loaded(source, "test") == {(Path("set/a/3.png"), Path("set/b/3.png"))}
        assert loaded(source, "train") == {(Path(f"set/a/{name}.png"), Path("set/b/1.png")) for name in ("1 x", "2")}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dark,reference\n", "lists no pairs"),
        ("after,before\n1.png,2.png", "line 1: name the columns"),
        ("1.png,9.png", "line 1: '9.png' is not a file"),
        ("1.png,2.png,tset", "'tset' is no split"),
        ("1.png,2.png\n1.png,3.png", "line 2: 1.png is listed twice"),
        ("1.png,2.png,test\n3.png,2.png", "line 2: only some rows have a split"),
    ],
)
def test_a_faulty_table_names_the_line(text, cause):
    touch("1.png", "2.png", "3.png")
    Path("pairs.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_dataset("pairs.csv")


@pytest.mark.parametrize("layout", ["SMID", "SICE", "SIDD", "scenes", "unpaired"])
def test_finding_files_takes_work_in_proportion_to_their_number(layout):
    patterns = (LAYOUTS | {"scenes": ("{0}/low/1.png", "{0}/high/1.png"), "unpaired": ("{0}/1.png",)})[layout]

    def calls(count):
        build(folder := f"set{count}", patterns, count)
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            load_dataset(folder)
        finally:
            sys.setprofile(None)
        return len(events)

    calls(5)
    assert calls(400) < 5 * calls(100)
