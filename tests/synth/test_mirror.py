import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from lowlight import read_image, write_image

HALF = ("--t", 0.5, "--sigma-s", 0, "--sigma-c", 0)
# For each layout: its photos, masks and text files.
LAYOUTS = {
    "yolo": (["images/train/{}.jpg", "images/val/v{}.PNG"], [], ["labels/train/{}.txt", "data.yaml"]),
    "darknet": (["obj/{}.jpeg"], [], ["obj/{}.txt"]),
    "coco": (["val2017/{}.jpg"], ["annotations/panoptic_val2017/{}.png"], ["annotations/instances_val2017.json"]),
    "coco-flat": (["{}.jpg"], [], ["train.json"]),
    "voc": (
        ["VOC2012/JPEGImages/2007_{}.jpg"],
        ["VOC2012/SegmentationClass/2007_{}.png", "VOC2012/SegmentationObject/2007_{}.png"],
        ["VOC2012/Annotations/2007_{}.xml", "VOC2012/ImageSets/Main/train.txt"],
    ),
    "cityscapes": (
        ["leftImg8bit/train/ulm/ulm_{}_000019_leftImg8bit.png"],
        [f"gtFine/train/ulm/ulm_{{}}_000019_gtFine_{kind}.png" for kind in ("labelIds", "color", "instanceIds")],
        [],
    ),
    "camvid": (["train/0001TP_{}.png"], ["train/0001TP_{}_L.png", "trainannot/0001TP_{}.png"], []),
    "beside": (["{}.jpg"], ["{}.png", "{}_mask.gif"], []),
    "jpeg masks": (["segmentation/images/{}.png"], ["segmentation/masks/{}.jpg"], []),
}


def files(folder):
    found = (path for path in Path(folder).rglob("*") if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def is_halved(day, night):
    """But for the demosaic's errors."""
    return np.abs(cv2.blur(day / 2 - night, (3, 3))).mean() < 2


@pytest.fixture
def put(views):
    def put(photos, masks=(), texts=()):
        for number in range(2):
            mask = np.pad(np.full((40, 32), 255 - number, np.uint8), ((24, 32), (32, 32)))
            for pattern in *photos, *masks, *texts:
                (path := Path("day", pattern.format(number))).parent.mkdir(parents=True, exist_ok=True)
                if pattern in texts:
                    path.write_text(json.dumps({"images": [{"file_name": "0.jpg"}]}))
                else:
                    image = Image.fromarray(views[number] if pattern in photos else mask)
                    (image.convert("P") if "Segmentation" in pattern else image).save(path)
        return {pattern.format(number) for pattern in photos for number in range(2)}

    return put


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_photos_change(toolkit, put, layout):
    photos = put(*LAYOUTS[layout])
    assert toolkit("darken", "day", "--out", "night").refused("--mirror") and not Path("night").exists()
    done = toolkit("darken", "day", "--out", "night", "--mirror", *HALF)
    assert done.status == 0 and f"{len(photos)} dark photos" in done.out
    day, night = files("day"), files("night")
    assert day.keys() == night.keys() and {name for name in day if day[name] != night[name]} == photos
    for name in photos:
        with Image.open(f"day/{name}") as before, Image.open(f"night/{name}") as after:
            assert before.format == after.format and is_halved(np.array(before), np.array(after))
            assert before.format != "JPEG" or night[name].endswith(b"\xff\xd9")


def test_classes_are_photos_whatever_they_are_called(toolkit, put):
    photos = put(["with_mask/{}.png", "mask/{}.jpg", "label/{}.png", "cat/{}.png"])
    for name in "zero", "one":  # drawings are as flat as masks
        write_image(f"day/{name}/7.png", np.eye(28, dtype=np.uint8) * 255)
    Path("day/empty").mkdir()
    assert f"{len(photos) + 2} dark photos, with 0 masks" in toolkit("darken", "day", "--out", "night", "--mirror").out
    assert Path("night/empty").is_dir()
    assert toolkit("darken", "day", "--out", "pairs").status == 0


def test_depth_and_what_is_named_are_kept(toolkit, put, views):
    put(["rgb/{}.png", "thermal/{}.png"])
    write_image("day/depth/0.png", views[0][..., 0] * np.uint16(20))
    command = "darken", "day", "--out", "night", "--mirror", "--keep"
    assert toolkit(*command, "termal").refused("--keep termal matches no file")
    assert toolkit(*command, "thermal").status == 0
    assert {name for name, _ in files("day").items() - files("night").items()} == {"rgb/0.png", "rgb/1.png"}


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_turned_photos_stay_aligned_for_every_reader(toolkit, views, suffix):
    Path("day").mkdir()
    for turn in range(1, 9):
        exif = Image.Exif()
        exif[274] = turn
        Image.fromarray(views[0][:64]).save(f"day/{turn}{suffix}", exif=exif)
    assert toolkit("darken", "day", "--out", "night", "--mirror", *HALF).status == 0

    def through_opencv(path):
        return cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)

    def through_pillow(path, turned=False):
        with Image.open(path) as image:
            return np.array(ImageOps.exif_transpose(image) if turned else image)

    for read in read_image, through_opencv, through_pillow, lambda path: through_pillow(path, turned=True):
        for name in files("day"):
            assert is_halved(read(f"day/{name}"), read(f"night/{name}")), name


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "L"), ("a.png", "L"), ("a.png", "RGBA"), ("a.tif", "I;16"), ("a.ppm", "RGB"), ("a.pgm", "L")],
)
def test_channels_and_depth_are_kept(toolkit, views, name, mode):
    Path("day").mkdir()
    pixels = views[0][..., 0] * np.uint16(257) if mode == "I;16" else np.dstack([views[0], views[0][..., 0] | 1])
    Image.fromarray(pixels).convert(mode).save(f"day/{name}")
    assert toolkit("darken", "day", "--out", "night", "--mirror", *HALF).status == 0
    with Image.open(f"night/{name}") as image:
        assert image.mode == mode
    assert read_image(f"night/{name}").mean() == pytest.approx(read_image(f"day/{name}").mean() / 2, rel=0.02)


def test_copies_differ_and_each_has_its_labels(toolkit, put):
    photos = put(*LAYOUTS["voc"])
    assert toolkit("darken", "day", "--out", "night", "--copies", 2).refused("--mirror")
    assert "(camera: generic)" in toolkit("darken", "day", "--out", "night", "--mirror", "--copies", 2).out
    first, second = files("night/copy1"), files("night/copy2")
    assert first.keys() == files("day").keys() and {name for name in first if first[name] != second[name]} == photos
    assert all((read_image(f"night/copy1/{name}") != read_image(f"night/copy2/{name}")).any() for name in photos)


def test_a_rerun_resumes_and_spares_what_is_not_its_own(toolkit, put):
    put(*LAYOUTS["yolo"])
    command = "darken", "day", "--out", "day/night", "--mirror"
    toolkit(*command)
    before, written = files("day"), Path("day/night/images/train/1.jpg").stat().st_mtime_ns
    Path("day/night/images/train/0.jpg").unlink()
    assert toolkit(*command, "--seed", 1).refused("other settings", "--force")
    assert toolkit(*command).status == 0 and files("day") == before
    assert Path("day/night/images/train/1.jpg").stat().st_mtime_ns == written

    Path("day/labels/train/0.txt").write_text("corrected")
    Path("day/night/data.yaml").write_text("edited")
    assert toolkit(*command).refused("data.yaml", "--force")
    assert [Path("day/night", name).read_text() for name in ("labels/train/0.txt", "data.yaml")] == [
        "corrected",
        "edited",
    ]
    for out in "day", ".":
        assert toolkit("darken", "day", "--out", out, "--mirror", "--force").refused("input folder")


def test_what_would_leave_daylight_in_the_copy_is_named(toolkit, put):
    put(["images/{}.jpg", "images/{}.gif"])
    Path("day/data.yaml").write_text("path: ../datasets/day\ntrain: images\n")
    done = toolkit("darken", "day", "--out", "night", "--mirror")
    assert done.refused("1.gif", "cannot write") and "data.yaml names the place of the original" in done.err
    assert sorted(files("night")) == ["data.yaml", "images/0.jpg", "images/1.jpg"]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
def test_linked_folders_are_all_copied(toolkit, put):
    put(["train/{}.jpg"])
    Path("day/train/up").symlink_to("..")
    Path("day/val").mkdir()
    Path("day/val/same").symlink_to("../train")
    toolkit("darken", "day", "--out", "night", "--mirror")
    assert sorted(files("night")) == ["train/0.jpg", "train/1.jpg", "val/same/0.jpg", "val/same/1.jpg"]
