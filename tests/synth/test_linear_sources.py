from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

from lowlight import UserError, read_image, write_image
from lowlight.data.images import open_scene
from lowlight.synth import Camera, PatchSampler, PatchSet, darken, load_curve, synthesize

DIM = Camera(crf="srgb", t=1, exposure=0.01, highlights=16, sigma_s=0, sigma_c=0, aliasing=0)


def street(scale=1.0):
    """A grey wall with a dim lamp and a bright one, which a displayed photo shows as equally white."""
    light = np.full((64, 64, 3), 0.18, np.float32)
    light[8:16, 8:16], light[40:48, 40:48] = 4, 64
    return scale * light


def lamps(low):
    return [low[y, y, 1] for y in (0, 12, 44)]


EXPECTED = load_curve("srgb")(0.01 * np.array([0.18, 4, 64]))


@pytest.fixture(params=["hdr", "tif"])
def source(request):
    path = Path(f"scenes/street.{request.param}")
    path.parent.mkdir()
    write = cv2.imwrite if request.param == "hdr" else partial(tifffile.imwrite, photometric="rgb")
    write(str(path), street(scale=50))
    return path


def test_an_array_keeps_its_highlights():
    np.testing.assert_allclose(lamps(darken(street(), DIM, linear=True, seed=0)), EXPECTED, atol=0.001)
    with pytest.raises(UserError, match="floats"):
        darken(np.zeros((4, 4), np.uint8), linear=True, seed=0)


def test_a_file_is_metered_and_keeps_its_highlights(source, toolkit):
    synthesize("set.h5", images=source.parent, camera=DIM, n=1, patch=64)
    patch = PatchSet("set.h5")[0]
    np.testing.assert_allclose(lamps(patch["low"]), 255 * EXPECTED, atol=1.5)
    assert lamps(patch["clean"]) == [118, 255, 255]
    options = "--t", 1, "--exposure", 0.01, "--sigma-s", 0, "--sigma-c", 0, "--crf", "srgb"
    assert toolkit("darken", source, "--out", "pairs", *options).status == 0
    np.testing.assert_allclose(lamps(read_image("pairs/low/street.png") / 65535), EXPECTED, atol=0.005)


def test_linear_and_displayed_photos_share_a_batch(source):
    write_image("scenes/white.png", np.full((64, 64, 3), 255, np.uint8))
    batch = PatchSampler("scenes", DIM, patch=64).batch(0, 20)
    guessed = [load_curve("srgb")(np.array(0.16))] * 3
    assert set(batch["source"]) == {0, 1}
    for number, low in zip(batch["source"], batch["low"], strict=True):
        np.testing.assert_allclose(lamps(low), 255 * np.array(guessed if number else EXPECTED), atol=1.5)


def test_nan_in_a_file_is_refused():
    tifffile.imwrite("bad.tif", street(np.nan), photometric="rgb")
    with pytest.raises(UserError, match="NaN"):
        open_scene("bad.tif")


def test_a_raw_file_is_the_linear_light_of_its_development(data_home):
    path = data_home("raw") / "raw" / "colorchart.dng"
    light, shown = open_scene(path).pixels[::8, ::8], read_image(path)[::8, ::8] / 65535
    middle = (shown > 0.2) & (shown < 0.8)
    ratios = light[middle] / ((shown[middle] + 0.055) / 1.055) ** 2.4
    assert ratios.std() < 0.01 * ratios.mean()
    assert open_scene(path, raw_as_light=False).pixels.dtype == np.uint16
