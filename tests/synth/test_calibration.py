from pathlib import Path

import cv2
import numpy as np
import pytest

from lowlight import read_image, write_image
from lowlight.data.images import encode_image
from lowlight.datasets import load_dataset
from lowlight.synth import Camera, calibrate, darken, load_camera
from lowlight.synth.calibration.report import calibrate_files

REDUCED = Camera(
    crf="srgb", t=1, exposure=(0.02, 0.1), sigma_s=0.008, sigma_c=0.0006,
    gain_red=2, gain_blue=1.5, reduction=0.8, channel_correlation=0.3, aliasing=0,
)  # fmt: skip
EQ8 = Camera(crf=50, t=(0.1, 0.3), sigma_s=0.02, sigma_c=0.003)
COMPRESSED = load_camera(EQ8, crf="srgb", jpeg_share=1, jpeg_quality=90)  # and then saved as PNG


def shoot(scenes, camera):
    paths = [Path(f"dark/{number}.png") for number in range(10)]
    for number, path in enumerate(paths):
        write_image(path, darken(scenes[number % 5], camera, seed=number))
    return paths


def noise_at(camera, level):
    flat, fixed = np.full((64, 64, 3), level, np.uint8), {"t": 1, "exposure": 1, "black_red": 0, "black_blue": 0}
    return np.median([darken(flat, camera, seed=seed, **fixed).std((0, 1)) for seed in range(15)], 0)


@pytest.mark.parametrize("camera", [REDUCED, EQ8, COMPRESSED])
def test_a_known_cameras_noise_is_recovered(scenes, camera):
    fitted = calibrate(shoot(scenes, camera)).camera
    for level in (10, 20, 40):
        np.testing.assert_allclose(noise_at(fitted, level), noise_at(camera, level), rtol=0.1)
    assert fitted.jpeg_share == camera.jpeg_share
    assert camera.jpeg_share or fitted.reduction[0] == pytest.approx(camera.reduction[0], abs=0.15)


def test_exposure_and_a_lost_black_level_are_found(scenes):
    fitted = calibrate(shoot(scenes, load_camera(REDUCED, exposure=0.04, black_red=-2))).camera
    assert fitted.exposure[0] < 0.04 < fitted.exposure[1] < 0.12
    assert np.mean(fitted.black_red) == pytest.approx(-2, abs=0.7)
    assert min(fitted.black_green) > -0.5


def test_the_command_on_jpegs_among_odd_files(toolkit, scenes):
    Path("dark").mkdir()
    for number, scene in enumerate(scenes):
        content = encode_image(darken(scene, REDUCED, seed=number), ".jpg", (cv2.IMWRITE_JPEG_QUALITY, 93))
        Path(f"dark/夜 {number}.JPG").write_bytes(content)
    write_image("dark/black.png", np.zeros((200, 200, 3), np.uint8))
    write_image("dark/dot.png", np.zeros((1, 1), np.uint16))
    Path("dark/bad.png").write_text("no")
    outcome = toolkit("calibrate", "dark")
    assert outcome.status == 2
    assert all(name in outcome.err for name in ("black.png", "dot.png", "bad.png"))
    assert load_camera("camera.json").jpeg_quality == (93, 93)
    assert read_image("camera.png").std() > 20
    assert toolkit("synth", "--camera", "camera.json", "--n", 10).status == 0


def test_nothing_is_replaced_and_nothing_is_made_from_nothing(toolkit, scenes):
    write_image("black.png", np.zeros((200, 200, 3), np.uint8))
    assert toolkit("calibrate", "black.png").refused("black.png", "blank")
    assert toolkit("calibrate", "black.png", "--out", "black.json", "--force").refused("input")
    write_image("one.png", darken(scenes[0], REDUCED))
    Path("camera.json").write_text("edited by hand")
    assert toolkit("calibrate", "one.png").refused("--force")
    assert Path("camera.json").read_text() == "edited by hand"


def test_the_references_in_a_folder_of_pairs_are_left_out(toolkit, scenes):
    write_image("pairs/low/a.png", darken(scenes[0], REDUCED))
    write_image("pairs/high/a.png", scenes[0])
    assert "photos: 1" in toolkit("calibrate", "pairs").out


def test_lols_noise_and_brightness_are_matched(data_home):
    data_home("lol")
    report = calibrate_files([item.low for item in load_dataset("lol", "train").items], Path("camera.json"))
    brightness, *noise = (float(line.split()[-1]) / float(line.split()[-2]) for line in report.lines[1:])
    assert brightness == pytest.approx(1, abs=0.35)
    assert noise == pytest.approx([1, 1, 1], abs=0.2)
