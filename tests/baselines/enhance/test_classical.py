import numpy as np
import pytest
import torch
from skimage import color, data

from lowlight import enhance, read_image
from lowlight.baselines.enhance import npe, retinexdip
from lowlight.baselines.enhance.planes import with_value
from lowlight.metrics import psnr, ssim

DARK = data.astronaut()[40:136, 170:290].astype(np.float32) / 255 / 6


def test_lime_matches_a_direct_sparse_solve_on_lol(data_home):
    low, high = (read_image(data_home("lol/eval15") / "lol" / "eval15" / kind / "1.png") for kind in ("low", "high"))
    bright = enhance(low, "lime")
    assert psnr(bright, high) == pytest.approx(16.052, abs=0.005)
    assert ssim(bright, high) == pytest.approx(0.5905, abs=2e-4)


@pytest.mark.parametrize(
    ("name", "power"), [("lime", 0.2), *((name, 1 / 2.2) for name in ("gamma", "srie", "jiep", "srrm", "srrm:v"))]
)
@pytest.mark.parametrize("level", [0.02, 0.3])
def test_a_flat_image_is_all_illumination(name, power, level):
    np.testing.assert_allclose(enhance(np.full((9, 11, 3), level), name), level**power, atol=1e-3)


@pytest.mark.parametrize("name", ["lime", "srie", "jiep", "srrm", "srrm:v"])
def test_retinex_methods_keep_more_texture_than_their_curve_alone(name):
    texture = 0.2 + 0.08 * ((np.indices((40, 40)) // 2).sum(0) % 2)
    bright = enhance(texture, name)
    curved = enhance(texture, "gamma")
    # The curve alone leaves 0.45 of the contrast. A fifth of the rest must be kept, as reflectance.
    whole, least = (image.std() / image.mean() for image in (texture, curved))
    assert bright.std() / bright.mean() > least + (whole - least) / 5


@pytest.mark.parametrize("name", ["srie", "jiep", "srrm:v", "npe", "npe:literal", "hqec"])
def test_hue_and_saturation_are_kept(name):
    bright, coloured = enhance(DARK, name), np.ptp(DARK, axis=2) > 0.01
    coloured &= (bright.max(2) > 0.05) & (bright.max(2) < 1)
    np.testing.assert_allclose(*(x[coloured] / x[coloured].max(1, keepdims=True) for x in (bright, DARK)), atol=1e-4)


@pytest.mark.parametrize(("plain", "denoising"), [("lime", "lime:denoised"), ("srrm:v", "srrm")])
def test_the_denoising_variants_denoise(plain, denoising):
    noisy = (0.05 + np.random.default_rng(0).normal(0, 0.01, (48, 48, 3))).clip(0, 1)
    # Far past chance: the standard error of each deviation is under 1 %.
    assert enhance(noisy, denoising).std() < 0.9 * enhance(noisy, plain).std()


def test_with_value_is_a_round_trip_through_hsv():
    value = np.random.default_rng(0).random(DARK.shape[:2], np.float32)
    expected = color.hsv2rgb(np.dstack([color.rgb2hsv(DARK)[..., :2], value]))
    np.testing.assert_allclose(with_value(DARK, value), expected, atol=1e-5)


def test_the_bright_pass_filter_averages_only_what_is_no_darker():
    levels = np.random.default_rng(0).integers(10, 20, (200, 200), np.uint8)
    light = npe.bright_pass(levels)
    for level in (10, 15, 19):
        assert light[levels == level].mean() == pytest.approx((level + 19) / 2, abs=0.3)


def test_the_bi_log_map_spreads_light_as_log_z():
    mapped = npe.bi_log(np.linspace(0, 255, 25_600, dtype=np.float32))
    np.testing.assert_allclose(mapped, np.linspace(0, 255, 25_600), atol=1)  # its target, already
    dim = npe.bi_log(np.linspace(0, 30, 1000, dtype=np.float32))
    assert (np.diff(dim) >= 0).all() and dim[-1] == 255


def test_retinexdip_learns_where_the_light_is_without_the_global_generator():
    ramp = torch.linspace(0.02, 0.6, 64).expand(1, 3, 64, 64)
    state = torch.get_rng_state()
    light = retinexdip.fit_illumination(ramp, 30)
    assert np.corrcoef(light.mean(1).ravel(), ramp.mean(1).ravel())[0, 1] > 0.9
    assert torch.equal(torch.get_rng_state(), state)
