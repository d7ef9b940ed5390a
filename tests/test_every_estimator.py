"""What `estimate_noise` promises, for every registered estimator."""

import numpy as np
import pytest
import torch

from lowlight import UserError, estimate_noise, estimation
from lowlight.methods import ESTIMATORS

pytestmark = pytest.mark.parametrize("method", ESTIMATORS)


def noisy(shape, sigma=10, seed=0):
    return np.rint(np.random.default_rng(seed).normal(120, sigma, shape)).astype(np.uint8)


@pytest.mark.parametrize("shape", [(161, 203), (161, 203, 3)])
def test_the_level_is_in_the_images_own_units(method, shape):
    image = noisy(shape)
    level = estimate_noise(image, method)
    assert type(level) is float
    if method != "nmnet":  # it knows only Eq. 8's noise, on which the tests of patch sets judge it
        # The least eigenvalue of N patches of d pixels reads low by √(d/N): 9 % if pyatykh keeps only a tenth of them.
        assert level == pytest.approx(10, rel=0.1)
    assert estimate_noise(image * np.uint16(257), method) == pytest.approx(257 * level, rel=1e-3)
    assert estimate_noise(image / 255, method) == pytest.approx(level / 255, rel=1e-3)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
def test_a_batch_gives_each_images_own_level(method, dtype):
    images = np.stack([noisy((130, 141, 3), sigma, seed) for seed, sigma in enumerate((5, 20))]) / 255
    batch = torch.tensor(images, dtype=dtype).permute(0, 3, 1, 2).contiguous().requires_grad_()
    with torch.autocast("cpu"):  # as inside a training loop
        levels = estimate_noise(batch, method)
    assert (levels.shape, levels.dtype, levels.is_inference()) == ((2,), dtype, False)
    alone = [estimate_noise(image.detach().permute(1, 2, 0).numpy(), method) for image in batch]
    assert levels.tolist() == pytest.approx(alone, rel=2e-3)


def test_the_input_is_left_alone_whatever_its_layout(method):
    image = noisy((130, 141, 3)) / 255
    view, before = image[::-1, :, ::-1], image.copy()
    view.flags.writeable = False
    assert estimate_noise(view, method) == estimate_noise(view.copy(), method)
    estimate_noise(image, method)
    assert (image == before).all()


@pytest.mark.parametrize(
    "colour", [np.uint8(0), np.uint8(255), np.uint8([10, 77, 200]), np.uint16(12345), np.float32(0.3), np.float64(0.7)]
)
def test_a_constant_image_gives_zero(method, colour):
    assert estimate_noise(np.full((130, 141, 3), colour), method) == 0


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (2, 300), (300, 2, 3), (7, 9), (17, 16, 3), (33, 47), (60, 127)])
def test_a_small_image_is_measured_or_refused_by_name(method, shape):
    try:
        assert 0 <= estimate_noise(noisy(shape), method) < 20
        assert shape[0] > 1
    except UserError as error:
        assert method in str(error)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_is_refused(method, value):
    image = noisy((130, 141)) / 255
    image[-1, -1] = value
    with pytest.raises(UserError, match="NaN or infinity"):
        estimate_noise(image, method)


def test_a_large_image_is_measured_in_tiles(method, monkeypatch):
    halves = noisy((144, 160), 5), noisy((144, 160), 20)
    expected = np.sqrt(np.mean([estimate_noise(half, method) ** 2 for half in halves]))
    monkeypatch.setattr(estimation, "MAX_SIDE", 200)
    assert estimate_noise(np.hstack(halves), method) == pytest.approx(expected, rel=1e-5)
