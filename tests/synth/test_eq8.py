import numpy as np
import pytest
from scipy import stats

from lowlight import UserError
from lowlight.synth import Camera, PatchSampler, darken, load_curve, photograph
from lowlight.synth.curves import read_dorf

LIGHT = np.linspace(0, 1, 20001) ** 2
NOISELESS = {"sigma_s": 0, "sigma_c": 0}


def table(name):
    return LIGHT, load_curve(name)(LIGHT)


def padded(image, margin=8):
    return np.pad(image, ((margin, margin), (margin, margin), (0, 0)), "reflect")


@pytest.mark.parametrize("pattern", ["RGGB", "BGGR", "GRBG", "GBRG"])
@pytest.mark.parametrize("demosaic", ["malvar", "bilinear", "menon"])
def test_without_noise_it_is_the_plain_version(plain_eq8, scenes, demosaic, pattern):
    image = scenes[1][100:171, 150:207]
    ours = darken(image, crf="srgb", t=0.6, demosaic=demosaic, pattern=pattern, seed=0, **NOISELESS)
    rng = np.random.default_rng(0)
    plain = plain_eq8(padded(image), 0.6, 0, 0, table("srgb"), rng, margin=8, demosaic=demosaic, pattern=pattern)
    wrong = np.abs(ours.astype(int) - plain) > 1
    assert wrong.mean() <= (0.01 if demosaic == "menon" else 0)  # Menon's choice of direction can be a tie


def test_patches_have_a_real_margin_and_their_own_phase(plain_eq8, scenes):
    photo = scenes[2][200:221, 300:323]
    batch = PatchSampler([photo], Camera(crf=60, **NOISELESS), patch=16).batch(0, 40)
    assert {0, 1} == set(batch["x"] % 2) == set(batch["y"] % 2)
    for low, t, y, x in zip(batch["low"], batch["t"], batch["y"], batch["x"], strict=True):
        plain = plain_eq8(padded(photo, 2)[y : y + 20, x : x + 20], t, 0, 0, table("60"), np.random.default_rng(0))
        assert np.abs(low.astype(int) - plain).max() <= 1


@pytest.mark.parametrize(("crf", "sigma_s", "sigma_c"), [("50", 0.16, 0), ("50", 0.08, 0.03), ("60", 0, 0.06)])
def test_with_noise_it_has_the_plain_versions_statistics(plain_eq8, crf, sigma_s, sigma_c):
    flat = np.full((300, 300, 3), (200, 120, 70), np.uint8)
    ours = darken(flat, crf=crf, t=0.5, sigma_s=sigma_s, sigma_c=sigma_c, seed=0)
    plain = plain_eq8(padded(flat, 2), 0.5, sigma_s, sigma_c, table(crf), np.random.default_rng(0))
    np.testing.assert_allclose(ours.mean((0, 1)), plain.mean((0, 1)), rtol=0.02)
    np.testing.assert_allclose(ours.std((0, 1)), plain.std((0, 1)), rtol=0.02)


def test_sensor_noise_is_white_and_gaussian_with_the_stated_variance():
    grey = np.full((1000, 1000, 3), 102, np.uint8)
    shots = [photograph(grey, crf="gamma:1", t=1, sigma_s=0.1, sigma_c=0.05, seed=s, also=["mosaic"]) for s in (0, 1)]
    z, other = (((shot["mosaic"] - 16384.0) / 32768 - 0.4) / np.sqrt(0.4 * 0.1**2 + 0.05**2) for shot in shots)
    error = z.size**-0.5  # the standard error of a mean
    assert z.std() == pytest.approx(1, abs=4 * error / 2**0.5)
    assert stats.kstest(z.ravel(), "norm").pvalue > 0.001
    far = 2 * stats.norm.sf(4) * z.size
    assert (np.abs(z) > 4).sum() == pytest.approx(far, abs=3 * far**0.5)  # a Poisson count
    for twin in other, *(np.roll(z, shift, (0, 1)) for shift in [(0, 1), (1, 0), (0, 2), (1, 1), (32, 0)]):
        assert abs((z * twin).mean()) < 4 * error


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (2, 2), (3, 5), (33, 17)])
@pytest.mark.parametrize("demosaic", ["malvar", "bilinear", "menon"])
def test_a_flat_colour_comes_back_flat(shape, demosaic):
    low = darken(np.full((*shape, 3), (200, 100, 40), np.uint8), t=0.5, demosaic=demosaic, seed=0, **NOISELESS)
    np.testing.assert_array_equal(low, np.full((*shape, 3), (100, 50, 20)))


def test_sigma_is_the_rms_from_the_ideal(scenes):
    batch = PatchSampler(scenes, "eq8", patch=32).batch(0, 50)
    error = (batch["low"] - batch["t"][:, None, None, None] * batch["clean"]) / 255
    np.testing.assert_allclose(batch["sigma"], np.sqrt(np.square(error).mean((1, 2, 3))), rtol=1e-4)


def test_strips_leave_no_seam():
    grey = np.full((64, 20000, 3), 128, np.uint8)
    low = darken(grey, crf="gamma:1", t=1, sigma_s=0, sigma_c=0.05, seed=0)[..., 0] - 128.0
    between_rows = (low[1:] * low[:-1]).mean(1)
    assert between_rows[31] == pytest.approx(np.median(between_rows), rel=0.1)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_deep_images_keep_their_depth(dtype):
    white = 65535 if dtype == np.uint16 else 1
    ramp = (np.tile(np.linspace(0.2, 0.21, 200), (8, 1)) * white).astype(dtype)
    low = darken(ramp, t=0.5, seed=0, **NOISELESS)
    assert (low.dtype, low.shape) == (dtype, ramp.shape)
    np.testing.assert_allclose(low / white, ramp / white / 2, atol=1e-4)


def test_nan_is_refused():
    with pytest.raises(UserError, match="NaN"):
        darken(np.full((4, 4), np.nan), seed=0)


@pytest.mark.parametrize("number", [50, 60])
def test_built_in_fits_are_within_a_grey_level_of_dorf(data_home, number):
    data_home("dorf")
    light, brightness = (values[number - 1] for values in read_dorf())
    assert np.abs(load_curve(str(number))(LIGHT) - np.interp(LIGHT, light, brightness)).max() < 1 / 255


def test_every_dorf_curve_agrees_with_the_plain_version(data_home, plain_eq8, scenes):
    data_home("dorf")
    image = scenes[1][100:124, 150:174]
    for number, curve in enumerate(zip(*read_dorf(), strict=True), 1):
        plain = plain_eq8(padded(image, 2), 0.7, 0, 0, curve, np.random.default_rng(0))
        assert np.abs(darken(image, crf=number, t=0.7, seed=0, **NOISELESS).astype(int) - plain).max() <= 1, number
