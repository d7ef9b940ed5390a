import random
from pathlib import Path

import numpy as np
import pytest

from lowlight import UserError, write_image
from lowlight.data.catalogue import data_home
from lowlight.datasets import clean_photos, load_dataset


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def pairs(folder, split="test"):
    return [(item.low.name, item.high.name) for item in load_dataset(folder, split).items]


@pytest.mark.parametrize("place", ["{}", "test/{}", "Test/{}", "wrapper/{}", "wrapper/eval15/{}"])
@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("low/a.png", "high/a.png"),
        ("Low/low00690.png", "Normal/normal00690.bmp"),
        ("input/夜 [1].JPG", "target/夜 [1].tif"),
        ("noisy/x_3_real.JPG", "gt/x_3_mean.JPG"),
        ("low/yellow.png", "high/yellow_gt.png"),
        ("low/caf\u00e9.png", "high/cafe\u0301.png"),
    ],
)
def test_layouts_that_people_have(place, low, high):
    low, high = (Path("set", place.format(name)) for name in (low, high))
    touch(low, high, low.with_name("._a.png"), high.with_name("Thumbs.db"), "set/__MACOSX/low/b.png")
    assert pairs("set") == [(low.name, high.name)]


def test_pairing_ignores_sort_order():
    chance = random.Random(0)
    for number in chance.sample(range(999), 30):
        touch(f"set/low/{chance.choice(['low', 'dark_', ''])}{number}.png", f"set/high/{number}_gt.jpg")
    digits = [["".join(filter(str.isdigit, name)) for name in pair] for pair in pairs("set")]
    assert len(digits) == 30 and all(low == high for low, high in digits)


def test_photos_of_one_stem_stay_apart():
    touch("set/low/a.jpg", "set/low/a.png", "set/high/a.jpg", "set/high/a.png")
    assert pairs("set") == [("a.jpg", "a.jpg"), ("a.png", "a.png")]
    assert len({item.name for item in load_dataset("set").items}) == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("low/1.png low/2.png high/1.png high/3.png", "2.png has no partner"),
        ("low/1.png high/1.png high/3.png", "3.png has no partner"),
        ("low/1.png high/1.jpg high/1.bmp", "cannot tell how to pair"),
        ("low/1.png other/1.png", "may be the other side"),
        ("low/1.png high/notes.txt", "holds no images"),
        ("low/notes.txt high/1.png", "is empty"),
        ("real/low/1.png real/high/1.png fake/low/1.png fake/high/1.png", "pairs among other things"),
        ("train/low/1.png train/high/1.png", "no test folder"),
    ],
)
def test_a_doubtful_folder_is_refused(files, message):
    touch(*(f"set/{name}" for name in files.split()))
    with pytest.raises(UserError, match=message):
        load_dataset("set")


def test_splits_inside_the_sides_are_not_pooled():
    touch(*(f"set/{side}/{name}" for side in ("low", "high") for name in ("train/1.png", "test/2.png")))
    assert pairs("set") == [("2.png", "2.png")]


def test_a_size_mismatch_names_the_file():
    write_image("set/low/a.png", np.zeros((4, 5, 3), np.uint8))
    write_image("set/high/a.png", np.zeros((5, 4, 3), np.uint8))
    with pytest.raises(UserError, match=r"a\.png is 5×4 .* 4×5"):
        load_dataset("set").items[0].read()


def test_named_splits_keep_test_and_validation_out_of_training():
    for part, names in {"our485": [*range(10, 20), 21], "eval15": [1]}.items():
        touch(*(data_home() / f"lol/{part}/{side}/{name}.png" for side in ("low", "high") for name in names))
    assert [item.name for item in load_dataset("lol", "validation").items] == ["14", "19"]
    assert [int(path.stem) for path in clean_photos("lol").files] == [10, 11, 12, 13, 15, 16, 17, 18]
    assert {path.parent.name for path in clean_photos("lol").files} == {"high"}
    assert load_dataset("lol").describe() == "lol: 1 pair, only part of the set's 15"


def test_a_test_set_is_never_a_source_even_by_its_path():
    touch(data_home() / "dicm/1.jpg")
    for name in ("dicm", data_home() / "dicm"):
        with pytest.raises(UserError, match="kept for testing"):
            clean_photos(name)


def test_an_absent_set_gives_the_fetch_line():
    with pytest.raises(UserError, match="toolkit data fetch lol"):
        load_dataset("lol")


def test_sample_is_darker_than_its_references():
    dataset = load_dataset("sample")
    assert dataset.describe() == "sample: 5 synthetic pairs"
    assert all(low.mean() < 0.7 * high.mean() for low, high in (item.read() for item in dataset.items))
