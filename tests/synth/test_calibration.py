from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from lowlight import read_image, write_image
from lowlight.data.encoding import encode_image
from lowlight.datasets import load_dataset
from lowlight.synth import Camera, calibrate, darken, load_camera
from lowlight.synth.calibration.masking import usable_units
from lowlight.synth.calibration.reading import read_file, read_photo
from lowlight.synth.calibration.report import _poor_fit, calibrate_files
from lowlight.synth.calibration.sharpness import softness
from lowlight.synth.camera.drawing import draw_captures

REDUCED = Camera(
    crf="srgb", t=1, exposure=(0.02, 0.1), sigma_s=0.008, sigma_c=0.0006,
    gain_red=2, gain_blue=1.5, reduction=0.8, channel_correlation=0.3, aliasing=0,
)  # fmt: skip
EQ8 = Camera(crf=50, t=(0.1, 0.3), sigma_s=0.02, sigma_c=0.003)
COMPRESSED = load_camera(EQ8, crf="srgb", jpeg_share=1, jpeg_quality=90)  # and then saved as PNG
DEVELOPED = Camera(
    crf="srgb", t=1, exposure=(0.1, 0.5), softness=1.5, sigma_s=0.04, sigma_c=0.004,
    gain_red=2.2, gain_blue=1.5, colour_matrix=1.5, green_overlap=0.9,
)  # fmt: skip


def shoot(scenes, camera, folder="dark", count=10):
    paths = [Path(f"{folder}/{number}.png") for number in range(count)]
    for number, path in enumerate(paths):
        write_image(path, darken(scenes[number % 5], camera, seed=number))
    return paths


def noise_at(camera, level):
    flat, fixed = (
        np.full((64, 64, 3), level, np.uint8),
        {"t": 1, "exposure": 1, "veil": 0, "tint_red": 1, "tint_blue": 1, "black_red": 0, "black_blue": 0},
    )
    return np.median([darken(flat, camera, seed=seed, **fixed).std((0, 1)) for seed in range(41)], 0)


@pytest.mark.parametrize("camera", [REDUCED, EQ8, COMPRESSED])
def test_a_known_cameras_noise_is_recovered(scenes, camera):
    fitted = calibrate(shoot(scenes, camera)).camera
    for level in (10, 20, 40):
        np.testing.assert_allclose(noise_at(fitted, level), noise_at(camera, level), rtol=0.1)  # under 1 dB
    assert fitted.jpeg_share == camera.jpeg_share
    assert camera.jpeg_share or fitted.reduction[0] == pytest.approx(camera.reduction[0], abs=0.15)


def test_the_structure_of_a_camera_at_full_size_is_found(scenes):
    found = calibrate(shoot(scenes, DEVELOPED))
    assert [group.kind for group in found.groups] == ["developed"]
    assert found.camera.crf == ("srgb",)
    assert not found.doubts
    # The range holds the true blur. It also holds the scenes' own, which is less, and two blurs add in squares.
    assert found.camera.softness[0] < 1.5 < found.camera.softness[1] < np.hypot(1.5, 1.5)
    for name in "gain_red", "gain_blue", "colour_matrix", "sigma_s":
        assert np.mean(getattr(found.camera, name)) == pytest.approx(getattr(DEVELOPED, name)[0], rel=0.2), name


def test_softness_is_measured_through_noise(scenes):
    def measured(width):
        return np.nanmedian([read_photo(darken(scene, DEVELOPED, softness=width, seed=0)).softness for scene in scenes])

    own = measured(0)  # the scenes have some already, and two blurs add in squares
    for width in 1, 2, 3:
        assert measured(width) == pytest.approx(np.hypot(own, width), rel=0.25)


def test_the_spread_of_iso_settings_is_found(scenes):
    paths = [
        shoot(scenes[n % 5 :], load_camera(DEVELOPED, sigma_s=s, sigma_c=s / 10), str(n), 1)[0]
        for n, s in enumerate(np.geomspace(0.015, 0.09, 10))
    ]
    drawn = draw_captures(calibrate(paths).camera, np.random.default_rng(0), 5000)["sigma_s"]
    assert np.quantile(drawn, [0.05, 0.5, 0.95]) == pytest.approx(0.015 * 6 ** np.array([0.05, 0.5, 0.95]), rel=0.3)


def test_two_cameras_in_one_folder_become_two_modes(scenes):
    found = calibrate(shoot(scenes, REDUCED, "a", 5) + shoot(scenes, DEVELOPED, "b", 7))
    groups = {group.kind: group for group in found.groups}
    assert {kind: len(group.readings) for kind, group in groups.items()} == {"reduced": 5, "developed": 7}
    assert len(found.camera.modes) == 2
    for kind, camera in ("reduced", REDUCED), ("developed", DEVELOPED):
        np.testing.assert_allclose(noise_at(groups[kind].camera, 30), noise_at(camera, 30), rtol=0.15)


@pytest.mark.parametrize("kind", ["letterbox", "thin frame", "caption", "transparent"])
def test_what_is_not_the_picture_is_ignored(scenes, kind):
    photo = darken(scenes[1], REDUCED, exposure=0.05, seed=0)
    marked = photo.copy()
    if kind == "letterbox":
        marked = np.pad(photo, ((70, 70), (0, 0), (0, 0)))
    elif kind == "thin frame":
        marked = np.pad(photo, ((5, 5), (5, 5), (0, 0)), constant_values=200)
    elif kind == "caption":
        cv2.putText(marked, "2024-01-01 23:59", (10, len(photo) - 20), 0, 1.2, (255, 255, 0), 2, cv2.LINE_AA)
    else:
        hidden = np.random.default_rng(0).integers(200, size=(100, photo.shape[1], 4), dtype=np.uint8) * np.uint8(
            [1, 1, 1, 0]
        )
        marked = np.vstack([hidden, np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])])
    Image.fromarray(marked).save("marked.png")
    plain, found = read_photo(photo), read_file(Path("marked.png"))
    assert found.means.mean() == pytest.approx(plain.means.mean(), rel=0.1)
    assert found.means.min() > 0 and found.means.max() < 1.1 * plain.means.max()
    assert found.softness == pytest.approx(plain.softness, abs=0.2)


@pytest.mark.parametrize("sides", [((70, 70), (0, 0)), ((79, 81), (0, 0)), ((0, 0), (47, 40)), ((15, 15), (3, 3))])
def test_a_letterbox_adds_no_edge_to_the_softness(scenes, sides):
    """Bars also hide some true edges, so the reference has the same units, with the scene in place of the bars."""
    photo, bars = darken(scenes[1], REDUCED, exposure=0.05, seed=0), (*sides, (0, 0))
    expected = softness(np.pad(photo, bars, "reflect"), usable_units(boxed := np.pad(photo, bars)))
    assert read_photo(boxed).softness == pytest.approx(expected, abs=0.01)  # no filter reaches across a unit


def test_it_says_what_the_photos_cannot_tell(toolkit, scenes, rough_calibration):
    write_image("one.png", darken(scenes[0], REDUCED, seed=0))
    assert "one photo cannot tell" in toolkit("calibrate", "one.png").out
    doubts = " ".join(calibrate(shoot([0 * scene for scene in scenes], REDUCED, count=4)).doubts)
    assert "shot noise" in doubts and "softness" in doubts and "one photo" not in doubts


def test_references_take_texture_out_of_the_noise(toolkit):
    rng, camera = np.random.default_rng(0), load_camera(REDUCED, exposure=0.1)
    for number in range(5):
        cloth = rng.normal(80 + 20 * number, 12, (160, 160, 1)).clip(0, 255).repeat(3, 2).astype(np.uint8)
        write_image(f"pairs/high/{number}.png", cloth)
        write_image(f"pairs/low/{number}.png", darken(cloth, camera, seed=number))
    assert toolkit("calibrate", "pairs", "--references").status == 0
    np.testing.assert_allclose(noise_at(load_camera("camera.json"), 40), noise_at(camera, 40), rtol=0.15)
    assert toolkit("calibrate", "pairs/low", "--references", "--out", "other.json").refused("references")


def test_exposure_and_a_lost_black_level_are_found(scenes):
    fitted = calibrate(shoot(scenes, load_camera(REDUCED, exposure=0.04, black_red=-2))).camera
    assert fitted.exposure[0] < 0.04 < fitted.exposure[1] < 2 * 0.04  # well-exposed scenes differ by less than a stop
    assert np.mean(fitted.black_red) == pytest.approx(-2, abs=0.7)
    assert min(fitted.black_green) > -0.5


def test_the_command_on_jpegs_among_odd_files(toolkit, scenes, rough_calibration):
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


@pytest.mark.parametrize(("made", "warned"), [(2.2, False), (3.2, True), (1.2, True)])
def test_noise_of_half_or_twice_the_variance_is_called_a_poor_fit(made, warned):
    assert bool(_poor_fit({"mean brightness": [10, 30], "noise in red": [2, 2], "noise in blue": [2, made]})) == warned


def test_nothing_is_replaced_and_nothing_is_made_from_nothing(toolkit, scenes, rough_calibration):
    write_image("black.png", np.zeros((200, 200, 3), np.uint8))
    assert toolkit("calibrate", "black.png").refused("black.png", "blank")
    assert toolkit("calibrate", "black.png", "--out", "black.json", "--force").refused("input")
    write_image("one.png", darken(scenes[0], REDUCED, seed=0))
    Path("camera.json").write_text("edited by hand")
    assert toolkit("calibrate", "one.png").refused("--force")
    assert Path("camera.json").read_text() == "edited by hand"


def test_the_references_in_a_folder_of_pairs_are_left_out(toolkit, scenes, rough_calibration):
    write_image("pairs/low/a.png", darken(scenes[0], REDUCED, seed=0))
    write_image("pairs/high/a.png", scenes[0])
    assert "photos: 1" in toolkit("calibrate", "pairs").out
    assert len(calibrate("pairs").readings) == 1


def test_unscaled_12_bit_photos_give_the_camera_of_their_8_bit_copies(toolkit, scenes, rough_calibration):
    for side, image in ("low", darken(scenes[0], REDUCED, seed=0)), ("high", scenes[0]):
        write_image(f"eight/{side}/a.png", image)
        write_image(f"twelve/{side}/a.png", np.rint(image * (4095 / 255)).astype(np.uint16))
    assert toolkit("calibrate", "twelve", "--references").refused("--bits 12")
    assert toolkit("calibrate", "twelve", "--references", "--bits", 12).status == 0
    assert load_camera("camera.json") == calibrate(["eight/low/a.png"], ["eight/high/a.png"]).camera


def test_lols_noise_and_brightness_are_matched(data_home):
    data_home("lol")
    report = calibrate_files([item.low for item in load_dataset("lol", "train").items], Path("camera.json"))
    brightness, *noise = (float(line.split()[-1]) / float(line.split()[-2]) for line in report.lines[1:])
    assert brightness == pytest.approx(1, abs=1 - 0.5 ** (1 / 2.2))  # a stop, as the synthetic ones show other scenes
    assert noise == pytest.approx([1, 1, 1], abs=0.2)  # twice what a known camera is allowed: both sides are measured
    assert not any("far from" in finding for finding in report.findings)
