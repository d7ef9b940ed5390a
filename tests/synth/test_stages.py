"""The engine against the plain camera, stage by stage and with all stages on."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, stats

from lowlight.synth import Camera, PatchSampler, darken, load_camera, photograph
from lowlight.synth.camera.drawing import draw_captures

plain_camera = runpy.run_path(str(Path(__file__).with_name("plain_camera.py")))["plain_camera"]

QUIET = Camera(crf="srgb", t=1, exposure=0.6, sigma_s=0, sigma_c=0)
NOISY = load_camera(QUIET, sigma_s=0.03, sigma_c=0.006, gain_red=2, gain_blue=1.5)
PICTURE_STAGES = [
    {"t": 0.7, "tint_red": 1.3, "tint_blue": 0.6},
    {"highlights": 6, "uneven_light": 1.5},
    {"softness": 0.3},
    {"softness": 2.4},
    {"motion_blur": 6.5},
    {"glare": 0.3, "glare_radius": 5},
    {"veil": 0.3},
    {"colour_matrix": 1.6, "green_overlap": 0.9, "gain_red": 2, "gain_blue": 1.4},
    {"bits": 8},
    {"aliasing": 0.3},
    {"sharpening": 1.2},
    {"pattern": "GBRG"},
    {"demosaic": "bilinear"},
]
NOISE_STAGES = [
    {},
    {"tail": 0.2},
    {"row_noise": 1.5},
    {"fixed_pattern": 2},
    {"hot_pixels": 0.02},
    {"black_red": -1, "black_green": 0.5},
    {"black_clipping": 1, "exposure": 0.03},
    {"bits": 6},
    {"colour_matrix": 1.7, "green_overlap": 1.1},
    {"reduction": 0.7, "aliasing": 0.2, "channel_correlation": 0.5, "blotches": 0.8},
    {"luma_denoise": 2},
    {"chroma_denoise": 5, "sharpening": 0.8},
    {"jpeg_share": 1, "jpeg_quality": 85},
]


def together(stages):
    return {name: value for stage in stages for name, value in stage.items()}


def both(image, camera):
    (capture,) = draw_captures(camera, np.random.default_rng(0), 1)
    chances = {"angle": np.pi * capture["motion_angle"], "lamp": (capture["lamp_y"], capture["lamp_x"])}
    ours = photograph(image, camera, also=["dark"], seed=0)
    return ours, plain_camera(image, camera, np.random.default_rng(1), **chances)


def statistics(noise):
    lags = [(noise[1:] * noise[:-1]).mean(), (noise[:, 1:] * noise[:, :-1]).mean(), (noise[2:] * noise[:-2]).mean()]
    return np.append(np.array(lags) / np.square(noise).mean(), np.corrcoef(noise.reshape(-1, 3).T)[0, 1:])


@pytest.mark.parametrize("stage", [*PICTURE_STAGES, together(PICTURE_STAGES)], ids=lambda stage: "-".join(stage)[:40])
def test_without_noise_the_pictures_agree(scenes, stage):
    image = (scenes[1][100:171, 150:207] * 1.3).clip(0, 255).astype(np.uint8)
    ours, (low, dark) = both(image, load_camera(QUIET, **stage))
    assert np.abs(ours["dark"] - dark).max() < 0.5 / 255
    # A level that lies on the edge between two of the converter's steps may fall either way.
    assert (np.abs(ours["low"].astype(int) - low) > 1).mean() <= (0.01 if "bits" in stage else 0)


@pytest.mark.parametrize(
    "stage",
    [*NOISE_STAGES, together(NOISE_STAGES), {"demosaic": "menon", "chroma_denoise": 2}],
    ids=lambda stage: "-".join(stage)[:40],
)
def test_the_noises_agree(stage):
    # A row or a column has one offset, so a fair sample of those needs a long, narrow picture.
    rows, columns = "row_noise" in stage, "fixed_pattern" in stage
    shape = {(True, False): (8000, 16), (False, True): (16, 8000)}.get((rows, columns), (480, 400))
    ours, (low, dark) = both(np.full((*shape, 3), (120, 90, 70), np.uint8), load_camera(NOISY, **stage))
    mine, plain = ours["low"] - 255 * dark, low - 255 * dark
    tolerance = 0.15 if rows and columns else 0.06 if rows or columns or "hot_pixels" in stage else 0.025
    np.testing.assert_allclose(mine.std((0, 1)), plain.std((0, 1)), rtol=tolerance)
    np.testing.assert_allclose(mine.mean((0, 1)), plain.mean((0, 1)), atol=2 * tolerance * plain.std())
    np.testing.assert_allclose(statistics(mine), statistics(plain), atol=tolerance)
    assert stats.kurtosis(mine, None, False) == pytest.approx(stats.kurtosis(plain, None, False), rel=0.2)


@pytest.mark.parametrize("quality", [20, 75, 95])
@pytest.mark.parametrize("side", [9, 32, 61])
def test_jpeg_is_libjpegs(scenes, quality, side):
    camera = load_camera(QUIET, exposure=1, aliasing=0, jpeg_share=1, jpeg_quality=quality)
    batch = PatchSampler(scenes, camera, patch=side).batch(0, 400 // side)
    theirs = np.array([plain_camera(clean, camera, np.random.default_rng(0))[0] for clean in batch["clean"]], float)
    # The two round differently, so now and then a coefficient falls the other way.
    assert (batch["low"] - theirs).std() < 0.5 * (theirs - batch["clean"]).std()
    assert (batch["low"] - batch["clean"].astype(float)).std() == pytest.approx(
        (theirs - batch["clean"]).std(), rel=0.05
    )


def test_no_stage_moves_the_picture():
    dot = np.zeros((81, 81, 3), np.uint8)
    dot[36:45, 30:39] = 255
    for seed in range(4):
        blurs = {"softness": 2, "motion_blur": 9, "glare": 0.2, "glare_radius": 4, "sharpening": 1}
        dark = photograph(dot, QUIET, crf="gamma:1", seed=seed, also=["dark"], **blurs)["dark"]
        assert ndimage.center_of_mass(dark[..., 1]) == pytest.approx((40, 34), abs=0.01)


def test_the_fixed_pattern_and_hot_pixels_stay_from_frame_to_frame():
    grey = np.full((64, 64, 3), 100, np.uint8)
    first, second = (
        darken(grey, QUIET, seed=seed, sigma_c=0.001, fixed_pattern=10, hot_pixels=0.01) for seed in (0, 1)
    )
    assert 0 < (first - second.astype(float)).std() < 0.2 * first.std()


def test_a_patch_is_the_same_whatever_margin_its_camera_needs(scenes):
    narrow = load_camera(NOISY, softness=1)
    wide = load_camera(NOISY, softness=(1, 8), sharpening=(0, 1), modes=[{"softness": 0, "sharpening": 0}])
    first, second = (PatchSampler(scenes, camera, patch=21).batch(0, 30)["low"] for camera in (narrow, wide))
    np.testing.assert_array_equal(first, second)
