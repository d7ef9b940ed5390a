import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import rawpy

from lowlight import load_dataset, read_image, write_image
from lowlight.data.linear import from_srgb
from lowlight.synth import PatchSet, photograph, synthesize


def light(mosaic):
    return (mosaic - 16384.0) / 32768


@pytest.mark.parametrize("more", [{}, {"gain_red": 2, "gain_blue": 1.5, "row_noise": 1, "hot_pixels": 0.01}])
def test_the_target_is_the_light_at_each_site(views, more):
    shot = photograph(views[0], crf="srgb", t=1, pattern="GRBG", also=["mosaic"], seed=0, **more)
    colours = np.tile([[1, 0], [2, 1]], (48, 48))
    gains = np.array([more.get("gain_red", 1), 1, more.get("gain_blue", 1)])
    expected = np.take_along_axis(from_srgb(views[0] / 255) / gains, colours[..., None], 2)[..., 0]
    np.testing.assert_allclose(light(shot["dark_mosaic"]), expected, atol=1e-4)
    assert light(shot["mosaic"]).std() > expected.std()


def test_a_patch_set_has_the_target_too():
    synthesize("set.h5", images="sample", n=50, t=1, sigma_s=0, sigma_c=0.02, also=["mosaic"])
    rows = PatchSet("set.h5")[:]
    assert (light(rows["mosaic"]) - light(rows["dark_mosaic"])).std() == pytest.approx(0.02, rel=0.02)


def test_extras_lie_beside_the_pairs_and_are_not_taken_for_them(toolkit, photos):
    command = "darken", photos, "--out", "pairs", "--t", 1, "--sigma-s", 0, "--sigma-c", 0.01
    assert toolkit(*command).status == 0
    assert "low/, high/, dark/, mosaic/ and dark_mosaic/" in toolkit(*command, "--also", "mosaic,dark").out
    noisy, target = (cv2.imread(f"pairs/{name}/0.png", cv2.IMREAD_UNCHANGED) for name in ("mosaic", "dark_mosaic"))
    assert noisy.shape == (51, 70) and (light(noisy) - light(target)).std() == pytest.approx(0.01, rel=0.05)
    assert json.loads(Path("pairs/settings/0.json").read_text())["pattern"] == "RGGB"
    assert toolkit(*command, "--also", "dng", "--force").status == 0 and not list(Path("pairs").glob("*mosaic/*"))
    assert toolkit(*command, "--also", "dng,dark,mosaic").status == 0
    assert {path.parent.name for path in load_dataset("pairs").files} == {"low", "high"}
    assert toolkit(*command, "--also", "dgn").refused("did you mean dng")
    assert toolkit(*command, "--also", "dng", "--crf", 50).refused("sRGB")


@pytest.mark.parametrize(
    "options", [("--exposure", "0.05,0.2", "--camera", "generic", "--sigma-c", 0.001), ("--t", 0.7)]
)
def test_libraw_develops_a_dng_to_the_same_picture(toolkit, scenes, options):
    for number in range(8):
        small = cv2.resize(scenes[number % 5], (97, 64), interpolation=cv2.INTER_AREA)
        write_image(f"day/{number}.png", cv2.GaussianBlur(small, (0, 0), 1.5))  # demosaics differ in fine detail
    quiet = ("--sigma-s", 0.01) + ("--sigma-c", 0.001) * ("--t" in options)
    assert "as RAW" in toolkit("darken", "day", "--out", "pairs", "--also", "dng,mosaic", *options, *quiet).out
    for number in range(8):
        with rawpy.imread(f"pairs/dng/{number}.dng") as raw:
            np.testing.assert_array_equal(raw.raw_image, cv2.imread(f"pairs/mosaic/{number}.png", cv2.IMREAD_UNCHANGED))
        error = read_image(f"pairs/dng/{number}.dng") / 257 - read_image(f"pairs/low/{number}.png")
        assert np.abs(cv2.blur(error, (5, 5))).mean() < 1
