"""What the commands do with transparency, metadata, formats and unscaled samples."""

import json
import shutil
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image
from skimage import data

from lowlight import UserError, enhance, load_dataset, read_image, train, write_image
from lowlight.data.encoding import encode_image
from lowlight.data.images import open_photo
from lowlight.data.metadata import for_result
from lowlight.data.transparency import fill_hidden, visible_corners
from lowlight.synth import PatchSampler, PatchSet
from lowlight.synth.calibration.reading import read_file

PHOTOS = Path(__file__).parent / "data" / "photos"
SCENE = data.coffee()[:320, :320]
DARK = np.random.default_rng(0).normal(SCENE / 10 + 8, 1.5).round().astype(np.uint8)
DISC = cv2.circle(np.zeros((320, 320), np.uint8), (170, 150), 110, 255, -1)


def cut_out(path, image=DARK, hidden=255):
    Path(path).parent.mkdir(exist_ok=True)
    pixels = np.dstack([np.where(DISC[..., None], image, hidden).astype(np.uint8), DISC])
    Image.fromarray(pixels).save(path, lossless=True, exact=True)
    return path


@pytest.mark.parametrize("suffix", ["png", "tif", "webp", "jp2"])
def test_hidden_pixels_are_read_as_black(suffix):
    photo = open_photo(cut_out(f"a.{suffix}"))
    np.testing.assert_array_equal(photo.alpha, DISC)
    np.testing.assert_array_equal(photo.pixels, DARK * (DISC[..., None] > 0))


def test_other_kinds_of_transparency():
    grey = Image.fromarray(DISC // 255 * 40 + 9)
    grey.save("key.png", transparency=9)
    grey.convert("P").save("palette.png", transparency=9)
    grey.save("a.gif", transparency=9)
    Image.merge("LA", [grey, Image.fromarray(DISC)]).save("grey.png")
    rgba = np.dstack([np.array(grey)] * 3 + [DISC])
    cv2.imwrite("a.bmp", rgba)
    Path("a.jxl").write_bytes(imagecodecs.jpegxl_encode(rgba, lossless=True))
    Path("a.avif").write_bytes(imagecodecs.avif_encode(rgba, level=100))
    for path in Path().iterdir():
        assert np.array_equal((photo := open_photo(path)).alpha, DISC), path
        assert np.array_equal(photo.pixels[..., 0], DISC // 255 * 49), path
    tifffile.imwrite("a.tif", np.full((4, 4, 4), (20, 40, 10, 51), np.uint8), extrasamples=["assocalpha"])
    assert read_image("a.tif")[0, 0].tolist() == [100, 200, 50]


@given(st.integers(0, 2**32 - 1), st.integers(1, 20), st.integers(1, 20), st.floats(0, 1))
def test_filling_uses_only_visible_pixels(seed, height, width, share):
    rng = np.random.default_rng(seed)
    alpha = np.uint8(255) * (rng.random((height, width)) < share)
    image = rng.integers(1, 256, (height, width, 3), np.uint8) * (alpha[..., None] > 0)
    filled = fill_hidden(image, alpha)
    assert filled.all() == alpha.any() and np.array_equal(filled[alpha > 0], image[alpha > 0])
    squares = np.lib.stride_tricks.sliding_window_view(alpha, (side := min(height, width, 2), side))
    np.testing.assert_array_equal(visible_corners(alpha, side), squares.all((2, 3)))


@pytest.mark.parametrize("format", ["png", "tif"])
def test_a_cut_out_is_brightened_and_keeps_its_alpha(toolkit, format):
    cut_out("in/white.png"), cut_out("in/black.png", hidden=0)
    assert toolkit("enhance", "in", "--out", "out", "--format", format).status == 0
    with Image.open(f"out/white.{format}") as first, Image.open(f"out/black.{format}") as second:
        np.testing.assert_array_equal(result := np.array(first), second)
    np.testing.assert_array_equal(result[..., 3], DISC)
    assert result[DISC > 0][:, :3].mean() == pytest.approx(enhance(DARK)[DISC > 0].mean(), rel=0.2)
    assert toolkit("enhance", "in/white.png", "--out", "a.jpg").refused("white.png", "transparency")


@pytest.mark.parametrize("method", ["adaptive", "chen", "wavelet", "immerkaer"])
def test_noise_is_that_of_the_visible_part(toolkit, method):
    cut_out("a.png", hidden=np.random.default_rng(0).integers(0, 256, DARK.shape))
    (row,) = json.loads(toolkit("noise", "a.png", "--json", "--method", method).out)
    assert (row["width"], row["sigma"]) == (320, pytest.approx(1.5, rel=0.15))


def test_calibration_sees_only_the_visible_part():
    first, second = (read_file(Path(cut_out(name, hidden=hidden))) for name, hidden in (("a.tif", 255), ("a.png", 99)))
    np.testing.assert_array_equal(first.means, second.means)
    assert 8 <= first.means.min() < first.means.max() < 35


def test_patches_and_pairs_come_from_the_visible_part(toolkit):
    cut_out("in/a.png", SCENE), cut_out("other/a.png", SCENE, 0)
    assert toolkit("synth", "--images", "in", "--n", 100, "--crf", "srgb").status == 0
    for batch in PatchSet("patches.h5")[:], PatchSampler("in", patch=32, memory=30_000).batch(0, 50):
        for y, x, clean in zip(batch["y"], batch["x"], batch["clean"], strict=True):
            assert DISC[y : y + 32, x : x + 32].all() and np.array_equal(clean, SCENE[y : y + 32, x : x + 32])
    assert toolkit("synth", "--images", "in", "--patch", 200, "--n", 4, "--out", "b.h5").refused("transparency")
    for folder in "in", "other":
        assert toolkit("darken", folder, "--out", f"{folder}-pairs", "--camera", "generic").status == 0
    np.testing.assert_array_equal(read_image("in-pairs/low/a.png"), read_image("other-pairs/low/a.png"))
    np.testing.assert_array_equal(open_photo("in-pairs/low/a.png").alpha, DISC)


def tagged(path, owner):
    exif = Image.Exif()
    exif.update({271: "Maker", 272: "Model", 274: 6, 33432: owner.encode()})
    exif[ExifTags.IFD.Exif] = {36867: "2020:01:02 03:04:05", 34855: 3200, 40962: 30}
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (51.0, 30.0, 2.5)}
    Image.fromarray(DARK[:20, :30]).save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize(
    ("source", "result"),
    [("jpg", "png"), ("jpg", "jpg"), ("jpg", "tif"), ("tif", "jpg"), ("png", "webp"), ("webp", "png"), ("avif", "jpg")],
)
def test_metadata_is_kept_unless_stripped(toolkit, source, result):
    owner = "Owner" if source in ("tif", "avif") else "© Owner"  # Pillow writes only ASCII into those
    command = "enhance", tagged(f"a.{source}", owner), "--out", f"b.{result}", "--method", "input"
    assert toolkit(*command).status == 0
    with Image.open(f"b.{result}") as image:
        exif, photo = image.getexif(), image.getexif().get_ifd(ExifTags.IFD.Exif)
        assert (exif[271], exif[272], exif[274]) == ("Maker", "Model", 1)
        assert exif[33432].encode("latin-1").decode() == owner
        assert (photo[36867], photo[34855], photo.get(40962)) == ("2020:01:02 03:04:05", 3200, None)
        assert exif.get_ifd(ExifTags.IFD.GPSInfo)[2] == (51, 30, 2.5)
        assert image.size == (20, 30) and np.abs(np.array(image, int) - read_image(f"a.{source}")).mean() < 3
    assert toolkit(*command, "--strip").out.endswith("1 written\n")
    assert not any(word in Path(f"b.{result}").read_bytes() for word in (b"Maker", b"Owner", b"2020:"))


def test_metadata_from_other_places_and_at_16_bits(toolkit):
    rights = '<rights xmlns="http://purl.org/dc/elements/1.1/"><Alt><li>Owner</li></Alt></rights>'
    Image.fromarray(DARK).save("xmp.jpg", xmp=f"<x>{rights}</x>".encode())
    Image.fromarray(DARK).save("flawed.jpg", exif=b"Exif\0\0MM\0*\xff\xff\0\0")
    deep = np.random.default_rng(0).integers(0, 65536, (20, 30, 4), np.uint16)
    tifffile.imwrite("deep.tif", deep, extrasamples=["unassalpha"], extratags=[(271, "s", 0, "Maker")])
    inputs = "xmp.jpg", "flawed.jpg", "deep.tif", PHOTOS / "exif.jxl"
    assert toolkit("enhance", *inputs, "--out", "out", "--method", "input", "--format", "tif").status == 0
    for name, tag, value in ("xmp", "Copyright", "Owner"), ("deep", "Make", "Maker"), ("exif", "Make", "Maker"):
        with tifffile.TiffFile(f"out/{name}.tif") as file:
            assert file.pages.first.tags[tag].value == value
    np.testing.assert_array_equal(tifffile.imread("out/deep.tif"), deep)


def test_format_same_and_its_reruns(toolkit):
    for name in ("a.JPG", "b.png", "c.tif", "d.webp"):
        write_image(f"in/{name}", DARK)
    shutil.copy(PHOTOS / "deep.heic", "in/a.heic")
    command = "enhance", "in", "--out", "in/out", "--format", "same", "--method", "ii"
    assert toolkit(*command).status == 0
    for name, kind in {
        "a.JPG.JPG": "JPEG",
        "a.heic.jpg": "JPEG",
        "b.png": "PNG",
        "c.tif": "TIFF",
        "d.webp": "WEBP",
    }.items():
        with Image.open(f"in/out/{name}") as image:
            assert image.format == kind and image.load()
    assert toolkit(*command).out.endswith(": 5 up to date\n")
    assert toolkit("enhance", "in", "--out", "again", "--method", "ii").out.endswith(": 5 written\n")
    write_image("in/out/a.heic.jpg", DARK)
    assert toolkit(*command).refused("a.heic.jpg", "--force")


def test_out_may_name_one_file(toolkit):
    write_image("a.jpg", DARK), write_image("b.jpg", DARK[::-1])
    assert toolkit("enhance", "a.jpg", "--out", "one.jpg", "--method", "ii").status == 0
    assert toolkit("enhance", "a.jpg", "--out", "a.jpg", "--force").refused("input")
    assert toolkit("enhance", "a.jpg", "--out", "b.jpg").refused("--force")
    assert toolkit("enhance", "a.jpg", "b.jpg", "--out", "two.jpg").refused("2 photos")
    assert toolkit("enhance", "a.jpg", "--out", "c.heic").refused("cannot write .heic")
    assert toolkit("enhance", "a.jpg", "--out", "c.jpg", "--format", "png").refused("--format png")
    assert sorted(path.name for path in Path().iterdir()) == ["a.jpg", "b.jpg", "one.jpg"]
    assert np.abs(read_image("one.jpg") - enhance(read_image("a.jpg"), "ii").astype(int)).mean() < 3


def test_unscaled_references_are_refused_until_their_depth_is_stated(toolkit, views):
    for number, view in enumerate(views[:5]):
        for side, image in ("low", view // 5), ("high", view):
            write_image(f"eight/{side}/{number}.png", image)
            write_image(f"twelve/{side}/{number}.png", np.rint(image * (4095 / 255)).astype(np.uint16))
    bench = "bench", "llie", "--methods", "input", "--metrics", "psnr", "--dataset"
    synth = "synth", "--images", "twelve/high", "--n", 20, "--crf", "srgb"
    darken = "darken", "twelve/high", "--out", "pairs", "--crf", "srgb"
    for command in (*bench, "twelve"), synth, darken:
        assert toolkit(*command).refused("of 65535", "--bits 12")
    with pytest.raises(UserError, match="`bits=12`"):
        train("dawn", "twelve", preset="quick", steps=1)
    for command in (*bench, "twelve,eight"), synth, darken:
        assert toolkit(*command, "--bits", 12).status == 0
    assert pd.read_csv("results/llie/summary.csv")["psnr"].nunique() == 1
    batch = PatchSet("patches.h5")[0]
    np.testing.assert_array_equal(batch["clean"], views[batch["source"]][batch["y"] :, batch["x"] :][:32, :32])
    assert np.abs(load_dataset("twelve", bits=12)[0]["clean"] / 257 - views[0]).max() < 0.1


@pytest.mark.filterwarnings("ignore:::PIL")
@given(st.lists(st.tuples(st.integers(6, 200), st.integers(0, 255)), max_size=6), st.binary(max_size=20))
def test_flawed_metadata_never_costs_the_photo(changes, xmp):
    block = bytearray(open_photo(tagged("a.jpg", "Owner")).exif)
    for place, value in changes:
        block[place % len(block)] = value
    Path("b.tif").write_bytes(encode_image(DARK[:4, :4], ".tif", exif=for_result(bytes(block), xmp)))
    np.testing.assert_array_equal(read_image("b.tif"), DARK[:4, :4])
