"""Named sets load from their archives as those unpack."""

import re
from pathlib import Path

import numpy as np
import pytest

import lowlight
from lowlight import UserError, load_dataset
from lowlight.data.catalogue import data_home, get_entry, is_present

LSRW = "LSRW/{0}/{1}/low/1.jpg LSRW/{0}/{1}/high/1.jpg".format
SID = "Sony/short/{0}_{1}.ARW Sony/long/{0}_00_10s.ARW".format
SID_ARRAYS = "SID/short_sid2/{0}/{0}_{1}.npy SID/long_sid2/{0}/{0}_00_10s.npy".format
SMID = "SMID/SMID_LQ_np/{0}/{1}.npy SMID/SMID_Long_np/{0}/0001.npy".format
SDSD = "{0}_static_np/input/{1}/{2}.npy {0}_static_np/GT/{1}/{2}.npy".format
BLUR = "LOL_Blur/{0}/low_blur/{1}.png LOL_Blur/{0}/high_sharp_scaled/{1}.png".format
REAL = "LOL-v2/Real_captured/{0}/Low/low{1}.png LOL-v2/Real_captured/{0}/Normal/normal{1}.png".format
SYNTHETIC = "LOL-v2/Synthetic/{0}/Low/{1}.png LOL-v2/Synthetic/{0}/Normal/{1}.png".format
SICE = "Dataset_Part{0}/{1}/{2}.JPG Dataset_Part{0}/Label/{1}.JPG".format
SIDD = "SIDD/Data/{0}/NOISY_SRGB_010.PNG SIDD/Data/{0}/GT_SRGB_010.PNG".format
POLYU = "PolyU-master/CroppedImages/{0}_real.JPG PolyU-master/CroppedImages/{0}_mean.JPG".format

HUAWEI, NIKON = ({"train": [LSRW("Training data", one)], "test": [LSRW("Eval", one)]} for one in ("Huawei", "Nikon"))
INDOOR, OUTDOOR = (
    {
        split: [SDSD(place, clip, frame) for frame in "12"]
        for split, clip in zip(("train", "validation", "test"), clips, strict=True)
    }
    for place, clips in (("indoor", ("pair12", "pair10", "pair1_2")), ("outdoor", ("MVI_0899", "MVI_0900", "MVI_0898")))
)
REAL_PAIRS = {"train": [REAL("Train", "00001")], "test": [REAL("Test", "00690")]}
SYNTHETIC_PAIRS = {"train": [SYNTHETIC("Train", "r0at")], "test": [SYNTHETIC("Test", "r0bt")]}
BUNDLE = "MEFDatabase/Cave.png", "NPE/birds.jpg", "NPE-ex/Part I/1.jpg", "VV/P1.jpg", "LIME/1.bmp"


def both(*parts):
    return {split: [pair for part in parts for pair in part[split]] for split in parts[0]}


def flat(splits):
    return [pair for pairs in splits.values() for pair in pairs]


def sid(pair):
    scenes = {"train": "00001", "validation": "20005", "test": "10003"}
    return {split: [pair(scene, "00_0.1s"), pair(scene, "01_0.04s")] for split, scene in scenes.items()}


# A name, the files of each item in each split, and what else its archive holds.
SETS = [
    ("lolv2", REAL_PAIRS, flat(SYNTHETIC_PAIRS)),
    ("lolv2-syn", SYNTHETIC_PAIRS, flat(REAL_PAIRS)),
    ("lsrw", both(HUAWEI, NIKON), []),
    ("lsrw-huawei", HUAWEI, flat(NIKON)),
    ("lsrw-nikon", NIKON, flat(HUAWEI)),
    ("sid", sid(SID), ["Fuji/short/10003_00_0.1s.RAF", "Sony_test_list.txt"]),
    ("sid", sid(SID_ARRAYS), []),
    (
        "smid",
        {"train": [SMID("0001", "0001"), SMID("0001", "0002")], "test": [SMID("0002", "0001"), SMID("0002", "0002")]},
        ["SMID/SMID_Long_np/0001/half0001.npy", "SMID/SMID_Long_np/0001/0001.ARW"],
    ),
    ("sdsd", both(INDOOR, OUTDOOR), []),
    ("sdsd", INDOOR, []),
    ("sdsd-indoor", INDOOR, flat(OUTDOOR)),
    ("sdsd-outdoor", OUTDOOR, flat(INDOOR)),
    (
        "lol-blur",
        {
            "train": [BLUR("train", f"0001/00{frame}0") for frame in range(6)],
            "validation": [BLUR("train", "0005/0001")],
            "test": [BLUR("test", "0010/0001")],
        },
        [f"LOL_Blur/test/{other}/0010/0001.png" for other in ("low_blur_noise", "low_sharp", "high_sharp_original")],
    ),
    ("mit", {split: [f"FiveK/{split}/input/a.jpg FiveK/{split}/target/a.jpg"] for split in ("train", "test")}, []),
    ("sice", {"test": [SICE(part, scene, frame) for part in "12" for scene in "12" for frame in "12"]}, []),
    (
        "polyu",
        {"train": [POLYU("Canon5D_toy_1")], "validation": [POLYU("Canon5D_book_1")], "test": [POLYU("Sony_toy_1")]},
        ["PolyU-master/OriginalImages/Sony_toy_Real.JPG", "PolyU-master/OriginalImages/Sony_toy_mean.JPG"],
    ),
    ("sidd", {"test": [SIDD("0001_001_S6"), SIDD("0002_001_S6")]}, ["SIDD/Scene_Instances.txt"]),
    ("cbsd68", {"test": ["r/CBSD68/original_png/0000.png"]}, ["r/CBSD68/noisy5/0000.png"]),
    *((name, {"test": [BUNDLE[k]]}, BUNDLE) for name, k in {"mef": 0, "npe": 1, "vv": 3, "lime": 4}.items()),
]


def unpack(name, lines):
    """Lines hold paths, apart where a suffix ends."""
    found = [[get_entry(name).folder / path for path in re.findall(r"\S.*?\.[a-zA-Z]{3}\b", line)] for line in lines]
    for path in (path for paths in found for path in paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return sorted(found)


@pytest.mark.parametrize(("name", "splits", "others"), SETS, ids=[name for name, *_ in SETS])
def test_a_whole_archive_gives_the_set_in_its_splits(name, splits, others):
    unpack(name, others)
    wanted = {split: unpack(name, lines) for split, lines in splits.items()}
    if name == "smid":
        (data_home() / "smid/SMID/SMID_Long_np/test_list.txt").write_bytes(b"\xef\xbb\xbf0002 \r\n\r\n0007")
    assert {split: sorted(item.files for item in load_dataset(name, split).items) for split in splits} == wanted


def test_one_part_of_an_archive_does_not_pass_for_the_other():
    unpack("lolv2", flat(SYNTHETIC_PAIRS))
    unpack("lsrw", flat(NIKON))
    assert [is_present(name) for name in ("lolv2", "lsrw-huawei", "lsrw-nikon")] == [False, False, True]


def test_missing_test_scenes_are_named(capsys):
    unpack("sid", sid(SID)["train"])
    with pytest.raises(UserError, match="none of sid's test scenes"):
        load_dataset("sid")
    unpack("smid", [SMID("0001", "0001")])
    assert len(load_dataset("smid")) == 1 and "no list of test scenes" in capsys.readouterr().err


def test_the_released_arrays_are_read_blue_first_and_no_others_at_all(views):
    (paths,) = unpack("sid", [SID_ARRAYS("10003", "00_0.1s")])
    for path, image in zip([*paths, "mine.npy"], (views[0] // 5, views[0], views[0]), strict=True):
        np.save(path, image[..., ::-1])
    assert np.array_equal(load_dataset("sid")[0]["clean"], views[0])
    assert lowlight.benchmark("sid", "gamma", "psnr").scores["psnr"].notna().all()
    with pytest.raises(UserError, match="NumPy array"):
        lowlight.read_image("mine.npy")


@pytest.mark.parametrize("source", ["lolv2", "./copy"])
def test_whoever_tests_on_lol_v2_is_warned(toolkit, put_pairs, capsys, source):
    folder = data_home() / "lolv2" if source == "lolv2" else Path(source)
    for split, start in {"Train": "0000", "Test": "0069"}.items():
        put_pairs(f"{folder}/{split}/Low/low{start}{{}}.png", f"{folder}/{split}/Normal/normal{start}{{}}.png", [1])
    load_dataset(source, "train")
    assert capsys.readouterr().err == ""
    assert load_dataset(source).entry.leaks_from(["mit", "lol"]) == ["lol"]
    assert "LOL's training set" in capsys.readouterr().err
    done = toolkit("bench", "llie", "--dataset", source, "--methods", "gamma", "--metrics", "psnr")
    assert done.status == 0 and "LOL's training set" in " ".join(done.out.split())
