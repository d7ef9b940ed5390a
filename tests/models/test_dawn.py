from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from skimage import data

from lowlight import UserError, enhance, read_image, write_image
from lowlight.data.linear import from_srgb, srgb
from lowlight.datasets import load_dataset
from lowlight.metrics import psnr, ssim
from lowlight.models.dawn import base_layer, cameras, denoiser, exposures, metering, network, tone
from lowlight.synth import darken

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def dark():
    return load_dataset("sample").items[1].read()[0]


def small(photo, size=(192, 128)):
    return cv2.resize(photo, size, interpolation=cv2.INTER_AREA)


def shoot(light, noise=1.0):
    grain = np.random.default_rng(0).normal(0, noise, light.shape)
    return (255 * srgb(light.clip(0, 1)) + grain).clip(0, 255).round().astype(np.uint8)


def backlit(land):
    """A blue sky with faint stripes, above land that is four stops too dark."""
    light = from_srgb(land / 255) / 16
    light[:120] = np.array([0.4, 0.55, 0.8]) * (1 + 0.1 * np.sin(np.arange(land.shape[1]) / 4))[:, None]
    return shoot(light, 0.5)


def night_street():
    """A lit building and three lamps under a brown sky."""
    light = np.full((240, 360, 3), (0.012, 0.007, 0.004))
    light[130:] = from_srgb(small(data.chelsea(), (360, 110)) / 255) * np.hanning(360)[:, None] ** 4 * 0.7 + 0.002
    rows, columns = np.mgrid[:240, :360]
    for x in 60, 180, 300:
        light += (1 / (1 + ((rows - 150) ** 2 + (columns - x) ** 2) / 20) ** 2)[..., None] * (1.5, 0.4, 0.05)
    return shoot(light)


def test_it_beats_the_formula_on_the_sample_set():
    pairs = [item.read() for item in load_dataset("sample").items]
    for metric in psnr, ssim:
        ours, formula = (np.mean([metric(enhance(low, name), high) for low, high in pairs]) for name in ("dawn", "ii"))
        assert ours > formula


@pytest.mark.parametrize("photo", [data.coffee, data.chelsea, data.astronaut, data.rocket])
def test_the_result_holds_steady_as_a_scene_brightens(photo):
    light = from_srgb(small(photo()) / 255)
    means = np.array([enhance(shoot(light * 2**stops)).mean() for stops in np.linspace(-5, 0.5, 56)])
    assert np.abs(np.diff(means)).max() < 5
    assert (np.maximum.accumulate(means) - means).max() < 10


def test_a_backlit_photo_opens_up_and_its_sky_stays():
    photo = backlit(small(data.chelsea(), (450, 300)))
    bright, darkest = enhance(photo), photo.mean(2) <= np.quantile(photo.mean(2), 0.3)
    assert bright[darkest].mean() > 2 * photo[darkest].mean()
    before, after = (image[:110].reshape(-1, 3).astype(float) for image in (photo, bright))
    np.testing.assert_allclose(after.mean(0) / after.mean(), before.mean(0) / before.mean(), rtol=0.03)
    assert (after.std(0) > 0.7 * before.std(0)).all()


def test_a_skyline_has_no_halo():
    bright = enhance(backlit(np.full((300, 450, 3), 120))).mean((1, 2))
    assert bright[200] > 2 * 25
    # Three levels can hardly be seen. The denoiser rings within a few pixels of so hard an edge, but a halo is wide.
    assert np.ptp(bright[:114]) < 3 and np.ptp(bright[126:]) < 3


def test_shadows_sets_how_far_and_zero_is_one_curve():
    photo = backlit(small(data.chelsea(), (450, 300)))
    photo[30:60, 30:60], photo[200:230, 200:230] = 60, 60
    results = [enhance(photo, shadows=shadows) for shadows in (0, 0.5, 1, 2)]
    assert all(np.diff([result[130:].mean() for result in results]) > 1)
    assert np.array_equal(results[2], enhance(photo))
    in_sky, in_shade = ([result[y - 8 : y + 8, y - 8 : y + 8].mean() for result in results] for y in (45, 215))
    assert in_sky[0] == pytest.approx(in_shade[0], abs=1)
    with pytest.raises(UserError, match="from 0 to 2"):
        enhance(photo, shadows=2.5)
    with pytest.raises(UserError, match="no shadows"):
        enhance(photo, "ii", shadows=1)


def test_the_command_takes_shadows_and_redoes_a_result_for_them(toolkit):
    write_image("a.png", photo := backlit(small(data.chelsea(), (225, 200))))
    for shadows in 0, 1.5:
        assert toolkit("enhance", "a.png", "--out", "out", "--shadows", shadows).status == 0
        assert np.array_equal(read_image("out/a.png"), enhance(photo, shadows=shadows))


def test_night_stays_night():
    photo = night_street()
    bright = enhance(photo)
    sky, before = bright[:100].mean((0, 1)), photo[:100].mean((0, 1))
    assert bright.mean() > photo.mean() and sky.mean() < 64  # the darkest quarter of the scale
    for after, given in (sky, before), (bright[150, 60], photo[150, 60]):
        np.testing.assert_allclose(after / after.max(), given / given.max(), atol=0.1)


@pytest.mark.parametrize("width", [6, 60])
def test_a_lit_subject_on_black_is_not_burnt_out(width):
    light = np.full((300, 400, 3), (0.0015, 0.001, 0.0007))
    lattice = np.random.default_rng(0).random((140, width, 1)) ** 2
    light[80:220, 200 : 200 + width] = (0.1 + 0.9 * lattice) * (0.9, 0.55, 0.15)
    photo = shoot(light, 0.5)
    bright = enhance(photo)
    assert bright[:60].mean() < 64 and bright[:60, :, 0].mean() > bright[:60, :, 1].mean()
    assert (bright[80:220, 200 : 200 + width] > 250).all(2).mean() < 0.01


@pytest.mark.parametrize("drawn", ["white frame", "black bars", "grey mat", "caption", "caption bar", "clock"])
def test_what_is_drawn_on_a_photo_does_not_set_its_exposure(drawn):
    photo = shoot(from_srgb(data.coffee() / 255) / 50)
    pads, level = {
        "white frame": ((50, 50), 255), "black bars": ((100, 0), 0), "grey mat": ((20, 90), 128),
    }.get(drawn, ((0, 0), 0))  # fmt: skip
    marked = np.pad(photo, [*((pad, pad) for pad in pads), (0, 0)], constant_values=level)
    if drawn == "caption bar":
        marked = np.pad(photo, ((0, 70), (0, 0), (0, 0)), constant_values=255)
        cv2.putText(marked, "Breakfast", (200, 445), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 0), 2)
    elif drawn == "caption":
        cv2.putText(marked, "A LATE BREAKFAST", (20, 380), cv2.FONT_HERSHEY_SIMPLEX, 1.8, (255, 255, 255), 5)
    elif drawn == "clock":
        cv2.putText(marked, "2020-01-01 23:59:59", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255, 220, 0), 2)
    inside = enhance(marked)[pads[0] :, pads[1] :][50:320, :600]
    assert inside.mean() == pytest.approx(enhance(photo)[50:320].mean(), abs=10)


@pytest.mark.parametrize("mean", [0.7, 1.4])
def test_a_very_dark_frame_is_lifted(mean):
    light = from_srgb(data.coffee() / 255)
    photo = shoot(light * from_srgb(np.array(mean / 255)) / light.mean(), 0.4)
    bright = enhance(photo)
    assert photo.mean() < 1.5 and bright.mean() > 40
    assert np.corrcoef(small(bright).ravel(), small(data.coffee()).ravel())[0, 1] > 0.8


def test_hot_pixels_go():
    rng = np.random.default_rng(0)
    photo = (data.coffee() * 0.1 + 8 + rng.normal(0, 2, (400, 600, 3))).round().astype(np.uint8)
    hot, rows, columns = photo.copy(), rng.integers(4, 396, 100), rng.integers(4, 596, 100)
    hot[rows, columns, rng.integers(3, size=100)] = 255
    assert (enhance(hot).astype(int) - enhance(photo))[rows, columns].max(1).mean() < 30


@pytest.mark.parametrize("photo", [data.coffee, data.chelsea])
def test_a_well_exposed_photo_is_left_alone(photo):
    assert psnr(enhance(photo()), photo()) > 33


@pytest.mark.parametrize("photo", [data.astronaut, data.camera])
def test_a_well_exposed_photo_with_deep_shadows_has_only_those_opened(photo):
    assert psnr(enhance(photo(), shadows=0), photo()) > 33
    light = cv2.blur(photo(), (3, 3)) > 128
    assert psnr(enhance(photo())[light][None], photo()[light][None]) > 30


def test_most_good_photos_are_left_alone(data_home):
    data_home("bsds500")
    photos = [item.read()[0] for item in load_dataset("bsds500", "train").items[2::8]]
    assert np.median([psnr(enhance(photo), photo) for photo in photos]) > 30


@pytest.mark.parametrize("seed", range(4))
def test_strength_zero_denoises_any_camera(seed):
    light = darken(data.chelsea(), "generic", seed=seed, sigma_s=0, sigma_c=0, jpeg_share=0)
    noisy = darken(data.chelsea(), "generic", seed=seed)
    assert psnr(enhance(noisy, strength=0), light) > psnr(noisy, light)


def test_strength_sets_the_brightness(dark):
    means = [enhance(dark, strength=strength).mean() for strength in (0, 0.5, 1, 1.5, 2)]
    assert means[0] == pytest.approx(dark.mean(), abs=1)
    assert all(np.diff(means) > 5)
    assert means[2] == enhance(dark).mean()
    for wrong in (-1, 3, float("nan")):
        with pytest.raises(UserError, match="from 0 to 2"):
            enhance(dark, strength=wrong)


def test_tiles_leave_no_seam(dark, monkeypatch):
    monkeypatch.setattr(denoiser, "has_fast_bfloat16", lambda _: False)
    whole = enhance(dark / 255, shadows=2, device="cpu")
    monkeypatch.setattr(network, "TILE", 96)
    np.testing.assert_allclose(enhance(dark / 255, shadows=2, device="cpu"), whole, atol=1e-4)


def test_integers_give_what_floats_give(dark):
    dark.flags.writeable = False
    assert np.abs(enhance(dark[:, ::-1]) - 255 * enhance(dark[:, ::-1] / np.float32(255))).max() <= 0.501


def test_grey_stays_grey_and_black_stays_black(dark):
    assert np.ptp(enhance(np.dstack([dark[..., 1]] * 3)), axis=2).max() == 0
    assert enhance(np.zeros((64, 64, 3), np.uint8)).max() <= 3


@pytest.mark.parametrize("brightness", [0.2, 1.0])
def test_a_black_sky_does_not_turn_grey(brightness):
    night = np.zeros((300, 400, 3), np.uint8)
    night[200:, 150:250] = data.coffee()[100:200, 250:350] * brightness
    assert enhance(night)[:150].mean() < 16


def test_a_coloured_lamp_keeps_its_colour(dark):
    dark[20:90, 20:90] = (250, 120, 20)
    bright = enhance(dark)
    assert bright[120:].mean() > 1.5 * dark[120:].mean()
    np.testing.assert_allclose(bright[55, 55], dark[55, 55], atol=25)
    assert bright[35:75, 35:75].std((0, 1)).max() < 0.6


def test_a_small_lamp_stays_brighter_than_its_glow(dark):
    dark[20:44, 20:44], dark[28:36, 28:36] = (110, 40, 30), (250, 90, 70)
    bright = enhance(dark).astype(int)
    assert (bright[32, 32] > bright[24, 24]).all()


def test_sixteen_bits_keep_their_depth(dark):
    assert len(np.unique(enhance(dark.astype(np.uint16) * 257))) > 10_000


def test_images_in_a_batch_do_not_affect_each_other(dark):
    one = torch.from_numpy(dark[:96, :96] / 255).permute(2, 0, 1)[None].float()
    torch.testing.assert_close(enhance(torch.cat([one, 1 - one]))[:1], enhance(one), atol=5e-3, rtol=0)


def test_it_makes_no_stray_cpu_tensor():
    assert network.Dawn().to("meta")(torch.empty(2, 3, 33, 47, device="meta")).shape == (2, 3, 33, 47)


def test_weights_of_release_one_give_the_same_picture(monkeypatch):
    monkeypatch.setattr(denoiser, "has_fast_bfloat16", lambda _: False)
    dark, path = np.arange(48 * 48 * 3).reshape(48, 48, 3) % 47 / 255, FIXTURES / "dawn-v1.safetensors"
    bright = enhance(dark, weights=path, device="cpu")
    np.testing.assert_allclose(bright.mean((0, 1)), [0.51231, 0.50787, 0.50852], atol=1e-4)
    np.testing.assert_allclose(bright.std((0, 1)), [0.22967, 0.23266, 0.23040], atol=1e-4)
    assert enhance((255 * dark).astype(np.uint8), weights=path, strength=0.5).mean() < 255 * bright.mean()
    with pytest.raises(UserError, match="no shadows"):
        enhance(dark, weights=path, shadows=1)


def test_any_settings_give_a_rising_curve_that_keeps_black_and_white():
    ramp, generator = torch.linspace(0, 1, 256).expand(200, 3, 1, 256), torch.Generator().manual_seed(0)
    black, gain, shadows, keep, saturation = torch.rand(5, 200, 1, 1, 1, generator=generator)
    steps = torch.randn(200, 5, 1, 1, generator=generator)
    settings = tone.Tone(black / 20, 4 * gain, 2.5 * shadows, keep, steps, saturation - 0.5, keep**0, keep, keep)
    curves = tone.apply(ramp, settings, ramp[:, :1])
    assert curves.diff(dim=3).min() > -1e-5
    torch.testing.assert_close(curves[..., ::255], ramp[..., ::255], atol=1e-4, rtol=0)
    torch.testing.assert_close(tone.apply(ramp, settings.scaled(0), ramp[:, :1]), ramp, atol=1e-5, rtol=0)


def test_the_grid_gives_what_a_bilateral_filter_does():
    grey = cv2.resize(data.camera(), (40, 40), interpolation=cv2.INTER_AREA) / np.float32(255)
    plane, places = torch.from_numpy(grey)[None, None], base_layer.centres(40, "cpu")
    base = base_layer.slice_grid(base_layer.build_grid(metering.Scene.whole(plane), plane), plane, places, places)
    expected = cv2.bilateralFilter(grey, 25, base_layer.RANGE_SIGMA, 40 * base_layer.SPATIAL_SIGMA)
    assert np.abs(base[0, 0].numpy() - expected).mean() < np.abs(grey - expected).mean() / 2


def test_bands_are_means_between_quantiles():
    values = torch.rand(2, 3, 10, 10, generator=torch.Generator().manual_seed(0))
    ranked = np.take_along_axis(values.flatten(2).numpy(), values[:, :1].flatten(2).numpy().argsort(), 2)
    expected = np.stack([part.mean(2) for part in np.split(ranked, [10, 75], 2)], 2)
    np.testing.assert_allclose(metering.Scene.whole(values).bands(values, (0, 0.1, 0.75, 1)), expected, atol=1e-5)


def test_training_pairs_are_valid_whatever_the_photos():
    photos = [np.full((64, 64, 3), level, np.uint8) for level in (0, 128, 255)] + [data.astronaut()[::8, ::8]]
    renderings = exposures.short_exposure, exposures.flat_development, exposures.night
    for source in *(exposures.synthetic_pairs(photos, one) for one in renderings), cameras.any_camera(photos, 64):
        for images in source(np.random.default_rng(0), 100).values():
            assert images.min() >= 0 and images.max() <= (255 if images.dtype == np.uint8 else 1)
