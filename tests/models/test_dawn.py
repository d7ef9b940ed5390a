import numpy as np
import pytest
import torch
from skimage import data

from lowlight import UserError, enhance
from lowlight.datasets import load_dataset
from lowlight.metrics import psnr, ssim
from lowlight.models.dawn import network, tone
from lowlight.models.dawn.exposures import exposure_pairs


@pytest.fixture
def dark():
    return load_dataset("sample").items[1].read()[0]


def test_it_beats_the_formula_on_the_sample_set():
    pairs = [item.read() for item in load_dataset("sample").items]
    for metric in psnr, ssim:
        ours, formula = (np.mean([metric(enhance(low, name), high) for low, high in pairs]) for name in ("dawn", "ii"))
        assert ours > formula


@pytest.mark.parametrize("photo", [data.astronaut, data.coffee, data.chelsea, data.camera])
def test_a_well_exposed_photo_is_left_alone(photo):
    assert psnr(enhance(photo()), photo()) > 33


def test_strength_sets_the_brightness(dark):
    means = [enhance(dark, strength=strength).mean() for strength in (0, 0.5, 1, 1.5, 2)]
    assert means[0] == pytest.approx(dark.mean(), abs=1)
    assert all(np.diff(means) > 5)
    assert means[2] == enhance(dark).mean()
    for wrong in (-1, 3, float("nan")):
        with pytest.raises(UserError, match="from 0 to 2"):
            enhance(dark, strength=wrong)


def test_tiles_leave_no_seam(dark, monkeypatch):
    monkeypatch.setattr(network, "has_fast_bfloat16", lambda _: False)
    whole = enhance(dark / 255, device="cpu")
    monkeypatch.setattr(network, "TILE", 96)
    np.testing.assert_allclose(enhance(dark / 255, device="cpu"), whole, atol=1e-4)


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


def test_any_settings_give_a_rising_curve_that_keeps_white():
    ramp = torch.linspace(0, 1, 256).expand(200, 3, 1, 256)
    settings = torch.randn(200, sum(tone.SIZES), generator=torch.Generator().manual_seed(0))
    settings[:, :3] *= 0.05
    settings[:, :3], settings[:, tone.GAINS] = settings[:, :1].clone(), settings[:, 3:4].clone()
    settings[:, 7] = settings[:, 7].sigmoid()
    curves = tone.apply(ramp, settings)
    assert curves.diff(dim=3).min() > -1e-5
    torch.testing.assert_close(curves[..., -1], ramp[..., -1], atol=1e-4, rtol=0)
    torch.testing.assert_close(tone.apply(ramp, 0 * settings), ramp, atol=1e-5, rtol=0)


def test_exposure_pairs_are_valid_whatever_the_photos():
    photos = [np.full((16, 16, 3), level, np.uint8) for level in (0, 128, 255)] + [data.astronaut()[::32, ::32]]
    batch = exposure_pairs(photos)(np.random.default_rng(0), 500)
    for images in batch.values():
        assert images.min() >= 0
        assert images.max() <= 1
    assert batch["low"].mean() < batch["clean"].mean()
