import math

import numpy as np
import pytest
from scipy import ndimage
from skimage import data, measure
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from lowlight import UserError, metrics

LUMA = np.array([0.299, 0.587, 0.114])
WANG = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}


@pytest.fixture(scope="module", params=[(0, 150, 203), (1, 11, 11), (2, 139, 64)], ids=str)
def pair(request):
    seed, height, width = request.param
    clean = data.astronaut()[100 : 100 + height, 150 : 150 + width]
    noisy = clean * 0.6 + np.random.default_rng(seed).normal(0, 12, clean.shape)
    return noisy.clip(0, 255).round().astype(np.uint8), clean


def test_psnr_matches_scikit_image(pair):
    assert metrics.psnr(*pair) == pytest.approx(peak_signal_noise_ratio(*pair), abs=1e-4)


def test_psnr_gtmean_rescales_by_luma(pair):
    image, reference = pair
    scaled = (image * (reference @ LUMA).mean() / (image @ LUMA).mean()).clip(0, 255).round().astype(np.uint8)
    assert metrics.psnr_gtmean(*pair) == pytest.approx(peak_signal_noise_ratio(reference, scaled), abs=1e-3)


def test_ssim_matches_scikit_image(pair):
    assert metrics.ssim(*pair) == pytest.approx(structural_similarity(*pair, channel_axis=2, **WANG), abs=1e-5)
    assert metrics.ssim_luma(*pair) == pytest.approx(structural_similarity(*(x @ LUMA for x in pair), **WANG), abs=1e-5)


def test_loe_matches_the_count_over_all_pairs(pair):
    step = max(1, min(pair[0].shape[:2]) // 50)
    a, b = (ndimage.maximum_filter(x.max(2), 15)[step - 1 :: step, step - 1 :: step].ravel() for x in pair)
    assert metrics.loe(*pair) == pytest.approx(((a[:, None] >= a) ^ (b[:, None] >= b)).sum() / len(a))


def test_loe_of_a_rising_curve_is_zero():
    dark = data.astronaut()[:120, :120] // 2
    assert metrics.loe(dark * 2, dark) == 0


def test_eme_matches_a_loop_over_blocks(pair):
    grey = pair[0][..., 1]
    total = 0
    for y in range(0, grey.shape[0] - 7, 8):
        for x in range(0, grey.shape[1] - 7, 8):
            block = grey[y : y + 8, x : x + 8].astype(float)
            total += 20 * math.log(block.max() / (block.min() + 1e-4)) if np.ptp(block) else 0
    assert metrics.eme(np.dstack([grey] * 3)) == pytest.approx(64 * total / grey.size)


def test_de_matches_scikit_image(pair):
    assert metrics.de(pair[0]) == pytest.approx(measure.shannon_entropy((pair[0] @ LUMA).round()), abs=1e-3)


@pytest.mark.parametrize("metric", metrics.METRICS.values(), ids=metrics.METRICS)
class TestEveryMetric:
    @pytest.mark.parametrize("shape", [(1, 1, 3), (1, 1), (1, 40, 3), (4, 1), (2, 3, 3), (7, 12, 3), (40, 30, 3)])
    def test_is_finite_on_tiny_and_flat_images(self, metric, shape):
        images = [np.full(shape, level, np.uint8) for level in (0, 255)]
        images.append(np.random.default_rng(0).integers(0, 256, shape, np.uint8))
        for first in images:
            for second in images:
                score = metric.score(first, dark=second, reference=second)
                assert type(score) is float
                assert math.isfinite(score)

    def test_ignores_type_and_layout(self, metric, pair):
        image, other = pair
        expected = metric.score(image, dark=other, reference=other)
        for same in (image / 255, image.astype(np.uint16) * 257, np.asfortranarray(image)):
            arguments = (same, other) if metric.needs else (same,)
            assert metric.function(*arguments) == pytest.approx(expected, abs=1e-3)

    def test_declares_its_direction(self, metric):
        clean = data.astronaut()[:100, :100]
        worse = clean[::-1] // 64 + 100
        good, bad = (metric.score(image, dark=clean, reference=clean) for image in (clean, worse))
        assert (good > bad) if metric.higher_is_better else (good < bad)

    def test_refuses_nan(self, metric):
        image = np.full((12, 12), np.nan)
        with pytest.raises(UserError, match="NaN"):
            metric.function(*((image, image) if metric.needs else (image,)))


def test_identical_images_get_the_best_score(pair):
    assert metrics.psnr(pair[0], pair[0]) == 100
    assert metrics.ssim(pair[0], pair[0]) == 1


def test_mismatched_or_missing_references_are_refused():
    image = np.zeros((4, 4), np.uint8)
    with pytest.raises(UserError, match="shapes"):
        metrics.psnr(image, image[:1])
    with pytest.raises(UserError, match="paired"):
        metrics.get_metric("ssim").score(image, dark=image)
