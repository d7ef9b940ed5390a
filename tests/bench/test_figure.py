import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from lowlight import read_image, write_image
from lowlight.bench.llie.figure import draw_figure
from lowlight.bench.llie.panels import most_detailed


def find(part, whole):
    """Where `whole` holds exactly these pixels, if anywhere."""
    x, y = cv2.minMaxLoc(cv2.matchTemplate(whole[..., 1], part[..., 1], cv2.TM_SQDIFF))[2]
    return (y, x) if np.array_equal(whole[y : y + len(part), x : x + part.shape[1]], part) else None


def enlarged(path, x, y, width, height, zoom):
    return np.kron(read_image(path)[y : y + height, x : x + width], np.ones((zoom, zoom, 1), np.uint8))


def test_a_png_holds_the_scored_pixels_in_the_order_asked(finished, toolkit):
    options = "--dataset pairs --image a.tif --crop 10,20,40,30 --methods picky,gamma --out figure.png"
    assert toolkit("figure", finished, *options.split()).status == 0
    files = ["../pairs/low/a.tif", "enhanced/pairs/picky/a.png", "enhanced/pairs/gamma/a.png", "../pairs/high/a.tif"]
    places = [find(enlarged(finished / name, 10, 20, 40, 30, 10), read_image("figure.png")) for name in files]
    assert None not in places and places == sorted(set(places))


@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(0, 60), st.integers(0, 40), st.integers(5, 60), st.integers(5, 40))
def test_any_crop_is_enlarged_a_whole_number_of_times(finished, x, y, width, height):
    draw_figure(finished, "a", "figure.png", dataset="pairs", crop=(x, y, width, height), methods=["reference"])
    zoom = round(min(400 / width, 600 / height))
    assert find(enlarged(finished / "../pairs/high/a.tif", x, y, width, height, zoom), read_image("figure.png"))


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_a_pdf_has_names_scores_and_lossless_pixels(finished, toolkit):
    for crop in "0,0,9,9", "10,20,40,30":  # the second replaces the first
        done = toolkit("figure", finished, "--image", "b", "--crop", crop, "--out", "figure.pdf")
        assert done.status == 0 and "picky is left out: failed: ValueError: not this one" in done.err
    text = subprocess.run(["pdftotext", "figure.pdf", "-"], capture_output=True, text=True, check=True)
    scores = pd.read_csv(finished / "scores.csv").query("image == 'b'").dropna(subset="psnr")
    for words in "Input", "Gamma", scores["method"].iloc[-1], "Reference", *(f"PSNR {x:.2f}" for x in scores["psnr"]):
        assert words in text.stdout and not text.stderr
    subprocess.run(["pdfimages", "-png", "figure.pdf", "part"], check=True)  # they are stored bottom up
    result = finished / "enhanced/pairs/gamma/b.png"
    assert np.array_equal(read_image("part-002.png")[::-1], read_image(result))
    assert np.array_equal(read_image("part-003.png")[::-1], enlarged(result, 10, 20, 40, 30, 10))


def test_the_default_crop_is_where_the_detail_is():
    image = np.full((400, 600, 3), 90, np.uint8)
    image[250:330, 420:540:8] = 255
    x, y, width, height = most_detailed(image)
    assert x <= 420 and x + width >= 533 and y <= 250 and y + height >= 330


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--image a", ["pairs and large", "--dataset"]),
        ("--image z", ["no image 'z'", "a, b"]),
        ("--image b --dataset piars", ["did you mean pairs"]),
        ("--image b --methods gama", ["did you mean gamma"]),
        ("--image b --methods picky", ["picky", "not this one"]),
        ("--image b --metrics ssim", ["psnr, de"]),
        ("--image b --crop 100,0,21,5", ["--crop", "120×81"]),
        ("--image b --crop 1,1,0,5", ["--crop", "120×81"]),
        ("--image b --crop 1,2,3", ["X,Y,W,H"]),
        ("--image b --crop 0.1,0.1,0.5,0.5", ["whole numbers"]),
        ("--image b --out figure.jpg", [".png or .pdf"]),
    ],
)
def test_mistakes_are_refused(finished, toolkit, options, words):
    assert toolkit("figure", finished, "--out", "figure.png", *options.split()).refused(*words)
    assert not list(Path().iterdir())


def test_no_other_file_is_replaced(finished, toolkit):
    assert toolkit("figure", ".", "--image", "b", "--out", "mine.png").refused("toolkit bench llie")
    write_image("mine.png", np.zeros((2, 2, 3), np.uint8))
    Path("mine.pdf").write_text("my paper")
    for name in "mine.png", "mine.pdf", finished / "enhanced/pairs/gamma/a.png":
        assert toolkit("figure", finished, "--image", "b", "--out", name).refused("--force")
