import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from torch.utils.data import DataLoader

from lowlight import UserError
from lowlight.synth import GENERIC, Camera, PatchSampler, PatchStream, darken, load_camera, photograph
from lowlight.synth.camera import RANGES, mixture
from lowlight.synth.camera.drawing import draw_captures

LINEAR = Camera(crf="gamma:1", t=1, sigma_s=0, sigma_c=0)
GREY = np.full((256, 256, 3), 128, np.uint8)
CHANCE = 0.01  # four standard errors of a correlation over its 196,608 samples


def noise(**changes):
    return (darken(GREY, LINEAR, seed=0, **{"sigma_c": 0.03} | changes) - 128.0) / 255


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_eq8_is_the_fuller_camera_with_its_stages_off(scenes):
    eq8 = darken(scenes[1], t=0.4, seed=0)
    assert np.abs(darken(scenes[1], t=0.4, exposure=0.999999, seed=0).astype(int) - eq8).max() <= 1


def test_exposure_and_tint_scale_linear_light():
    low = darken(GREY, LINEAR, crf="gamma:2", exposure=0.25, tint_red=4, seed=0)
    np.testing.assert_array_equal(low[5, 5], (128, 64, 64))


def test_only_burnt_out_areas_were_brighter_than_white():
    image = np.repeat([[[255] * 3] * 8 + [[150] * 3] * 8], 8, 0).astype(np.uint8)
    low = darken(image, LINEAR, exposure=0.1, highlights=8, aliasing=0, seed=0)
    assert (low[0, 0, 0], low[0, -1, 0]) == (204, 15)


def test_uneven_light_is_smooth_and_only_darkens():
    low = darken(GREY, LINEAR, uneven_light=2, seed=0).astype(int)
    assert low.max() == 128
    assert low.min() <= 128 / 2**2  # some corner is at least half the diagonal from the lamp
    assert np.abs(np.diff(low, axis=0)).max() <= 1  # 128 / (1 + 3·(r / 181)²) is never steeper than 0.8


def test_reduction_whitens_the_noise_and_keeps_its_level(plain_eq8):
    full, reduced = noise(), noise(reduction=1)
    plain = plain_eq8(GREY, 1, 0, 0.03, ([0, 1], [0, 1]), np.random.default_rng(0))
    assert correlation(full[1:], full[:-1]) == pytest.approx(correlation(plain[1:], plain[:-1]), abs=2 * CHANCE)
    assert abs(correlation(reduced[1:], reduced[:-1])) < CHANCE
    assert reduced.std() == pytest.approx(0.03, rel=0.02)


def test_gains_raise_each_channels_noise():
    expected = np.sqrt([2 * 0.5 * 0.03**2 + 4 * 0.02**2, 0.5 * 0.03**2 + 0.02**2])
    found = noise(reduction=1, gain_red=2, sigma_s=0.03, sigma_c=0.02).std((0, 1))[:2]
    np.testing.assert_allclose(found, expected, rtol=0.02)


def test_shaping_the_noise_keeps_its_variance():
    shared, heavy, coarse = (noise(reduction=1, **{k: 0.3}) for k in ("channel_correlation", "tail", "blotches"))
    assert correlation(shared[..., 0], shared[..., 2]) == pytest.approx(0.3, abs=0.02)
    second, fourth = (stats.norm.expect(lambda z, n=n: (z * (1 + 0.3 * z * z)) ** n) for n in (2, 4))
    assert stats.kurtosis(heavy, None, fisher=False) == pytest.approx(fourth / second**2, rel=0.2)  # rare draws rule it
    kernel = np.pad([[1.0]], 2) + 0.3 * np.outer([1, 2, 3, 2, 1], [1, 2, 3, 2, 1]) / 19
    neighbours = (kernel[1:] * kernel[:-1]).sum() / np.square(kernel).sum()
    assert correlation(coarse[1:], coarse[:-1]) == pytest.approx(neighbours, abs=CHANCE)
    np.testing.assert_allclose([shared.std(), heavy.std(), coarse.std()], 0.03, rtol=0.03)


def test_row_noise_black_level_and_colour_matrix():
    assert noise(row_noise=1).mean((1, 2)).std() == pytest.approx(0.03, rel=0.15)
    np.testing.assert_allclose(noise(black_red=-2).mean((0, 1)), (-0.06, 0, 0), atol=0.001)
    vivid = noise(reduction=1, colour_matrix=1.5)
    red, green, _ = 1.5 * np.eye(3) - 0.5 / 3  # the matrix: it moves each colour away from the mean of the three
    assert correlation(vivid[..., 0], vivid[..., 1]) == pytest.approx(red @ green / (red @ red), abs=2 * CHANCE)
    colour = np.full((8, 8, 3), (200, 100, 40), np.uint8)
    np.testing.assert_array_equal(darken(colour, LINEAR, colour_matrix=1.5, seed=0), colour)


def test_jpeg_removes_fine_colour_noise():
    plain, compressed = (noise(reduction=1, jpeg_share=share, jpeg_quality=75) for share in (0, 1))
    # Averaging the colour over 2×2 pixels halves its noise, before any of it is quantised away.
    assert np.diff(compressed, axis=2).std() < 0.5 * np.diff(plain, axis=2).std()


@pytest.mark.parametrize("seed", range(8))
def test_dark_is_what_remains_without_noise(scenes, seed):
    shot = photograph(scenes[1], "generic", also=["dark"], seed=seed)
    off = dict.fromkeys(("sigma_s", "sigma_c", "aliasing", "bits", "luma_denoise", "chroma_denoise", "jpeg_share"), 0)
    # Rounding gives half a level, and the response's table a tenth more.
    assert np.abs(darken(scenes[1], "generic", seed=seed, **off) - 255 * shot["dark"]).max() < 0.6
    assert shot["sigma"] == pytest.approx(np.sqrt(np.square(shot["low"] / 255 - shot["dark"]).mean()), rel=0.02)


@pytest.mark.parametrize("camera", ["eq8", "generic"])
def test_the_returned_settings_give_the_same_picture(scenes, camera):
    for seed in range(12):
        settings = photograph(scenes[1][:90, :70], camera, seed=seed)
        low, _ = settings.pop("low"), settings.pop("sigma")
        for base in camera, "eq8":
            np.testing.assert_array_equal(darken(scenes[1][:90, :70], base, seed=seed, **settings), low)


def test_clipping_at_black_skews_the_noise_and_keeps_its_mean():
    dim = np.full((300, 300, 3), 5, np.uint8)
    shot = photograph(dim, LINEAR, sigma_c=0.04, black_clipping=1, also=["mosaic"], seed=0)
    frame = (shot["mosaic"] - 16384.0) / 32768
    assert frame.min() == 0
    assert frame.mean() == pytest.approx(5 / 255, rel=0.02)


def test_any_camera_within_the_limits_gives_finite_results(scenes):
    rng = np.random.default_rng(0)
    for seed in range(40):
        camera = Camera(crf="srgb", **{name: rng.choice(about["limits"]) for name, about in RANGES.items()})
        shot = photograph(scenes[0][:9, :7] * (seed % 2), camera, seed=seed, also=["dark", "mosaic"])
        assert 0 <= shot["sigma"] <= 1
        assert np.isfinite(shot["dark"]).all()


def test_draws_stay_in_their_ranges():
    captures = draw_captures(GENERIC, np.random.default_rng(0), 5000)
    for name in ("exposure", "sigma_s", "sigma_c", "reduction"):
        low, high = getattr(GENERIC, name)
        assert low * 0.999 <= captures[name].min() < captures[name].max() <= high * 1.001
    assert (captures["jpeg_quality"] > 0).mean() == pytest.approx(GENERIC.jpeg_share, abs=0.03)


def test_a_setting_has_its_own_stream(monkeypatch):
    def draw(**changes):
        return draw_captures(load_camera(GENERIC, **changes), np.random.default_rng(0), 50)

    before, changed = draw(), draw(glare=(0, 0.2))
    monkeypatch.setattr("lowlight.synth.camera.drawing.RANGES", dict(list(RANGES.items())[:3:-1]))
    for name in "sigma_s", "softness", "tint_red", "jpeg_quality":
        np.testing.assert_array_equal(changed[name], before[name])
        np.testing.assert_array_equal(draw()[name], before[name])  # with fewer settings, in another order


def test_a_mixture_draws_each_camera_whole():
    soft = Camera(crf="srgb", exposure=(0.5, 1), softness=(2, 3), jpeg_share=0.9)
    dim = Camera(crf=(50, 60), exposure=(0.01, 0.02), jpeg_share=0.1)
    captures = draw_captures(mixture([soft, dim], [1, 3]), np.random.default_rng(0), 20_000)
    for camera, share, curves, own in (
        (soft, 0.25, {0}, captures["softness"] > 0),
        (dim, 0.75, {1, 2}, captures["softness"] == 0),
    ):
        assert own.mean() == pytest.approx(share, abs=0.02)
        assert np.quantile(captures["exposure"][own], [0, 1]) == pytest.approx(camera.exposure, rel=0.01)
        assert (captures["jpeg_quality"][own] > 0).mean() == pytest.approx(camera.jpeg_share, abs=0.02)
        assert set(captures["curve"][own]) == curves


@pytest.mark.parametrize("exposure", [0.03, (0.01, 0.1), (0.5, 1), 0.0001, 8])
def test_a_given_exposure_holds_and_keeps_the_modes_that_suit_it(exposure):
    low, high = np.broadcast_to(exposure, 2)
    given = draw_captures(load_camera(GENERIC, exposure=exposure), np.random.default_rng(0), 5000)
    assert low * 0.999 <= given["exposure"].min() <= given["exposure"].max() <= high * 1.001
    free = draw_captures(GENERIC, np.random.default_rng(1), 50_000)
    if len(alike := free[(free["exposure"] > low / 1.05) & (free["exposure"] < high * 1.05)]):
        assert (given["reduction"] > 0).mean() == pytest.approx((alike["reduction"] > 0).mean(), abs=0.04)


@pytest.mark.parametrize("modes", [3, [{"sigma": 0}], [{"exposure": (0, 2)}], [{"share": 0}], [{}] * 65])
def test_bad_modes_are_refused(modes):
    with pytest.raises(UserError, match="mode"):
        Camera(modes=modes)


@pytest.mark.parametrize(
    "change", [{"t": (1, 0)}, {"t": 2}, {"t": float("nan")}, {"t": "1"}, {"t": (0, 0, 1)}, {"crf": ()}]
)
def test_bad_settings_are_refused_by_name(change):
    with pytest.raises(UserError, match=next(iter(change))):
        replace(GENERIC, **change)


def test_a_batch_depends_only_on_seed_and_index(scenes):
    first, second = PatchSampler(scenes, patch=16), PatchSampler(scenes, patch=16)
    first.batch(0, 8)
    np.testing.assert_equal(first.batch(5, 8), second.batch(5, 8))
    assert not np.array_equal(first.batch(5, 8)["low"], first.batch(6, 8)["low"])


def test_photos_that_outgrow_memory_are_held_as_windows(scenes):
    sampler = PatchSampler(scenes, patch=16, memory=100_000)
    assert sum(photo.nbytes for photo in sampler.photos) <= 100_000
    batch = sampler.batch(0, 20)
    for clean, source, y, x in zip(*(batch[name] for name in ("clean", "source", "y", "x")), strict=True):
        np.testing.assert_array_equal(clean, scenes[source][y : y + 16, x : x + 16])


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*fork")
def test_the_streams_workers_and_epochs_do_not_repeat_each_other(scenes):
    stream, drawn = PatchStream(scenes, patch=8), []
    for epoch in range(2):
        stream.set_epoch(epoch)
        for batch in itertools.islice(DataLoader(stream, 8, num_workers=2), 4):
            assert batch["low"].shape == (8, 8, 8, 3)
            drawn += batch["exposure"].tolist()
    assert len(set(drawn)) == 64
