"""What `lowlight.enhance` promises, checked for every entry of the registry."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from skimage import data

from lowlight import enhance
from lowlight.methods import ENHANCERS
from lowlight.metrics import psnr
from lowlight.support.devices import pick_device

CHEAP = {"retinexdip": {"steps": 2, "side": 64}}
DARK = data.astronaut()[60:105, 200:253] // 6
SAME = 50  # dB: under one grey level of difference, which is 48.1


@pytest.fixture(params=ENHANCERS)
def method(request, data_home):
    enhancer = ENHANCERS[request.param]
    if enhancer.checkpoint:
        data_home(f"weights/{enhancer.checkpoint.partition('*')[0]}")
    return replace(enhancer, options={**enhancer.options, **CHEAP.get(enhancer.name.partition(":")[0], {})})


def test_brightens_repeatably_and_leaves_the_input_alone(method):
    for image in (DARK.copy(), DARK.astype(np.float32) / 255):
        before = image.copy()
        bright = enhance(image, method)
        assert (bright.shape, bright.dtype) == (image.shape, image.dtype)
        assert not np.shares_memory(bright, image)
        assert bright.mean() > 1.05 * image.mean() or method.name == "input"
        np.testing.assert_array_equal(image, before)
        np.testing.assert_array_equal(enhance(image, method), bright)


def test_every_type_and_layout_shows_the_same_picture(method):
    expected = enhance(DARK, method)
    frozen = DARK.astype(np.float32) / 255
    frozen.flags.writeable = False
    for image in (DARK.astype(np.uint16) * 257, DARK / 255, np.asfortranarray(DARK), frozen):
        bright = enhance(image, method)
        assert bright.dtype == image.dtype
        assert psnr(bright, expected) > SAME


def test_16_bits_keep_their_depth(method):
    deep = DARK.astype(np.uint16) * 257 + np.random.default_rng(0).integers(0, 256, DARK.shape, np.uint16)
    assert len(np.unique(enhance(deep, method))) > 4 * 256  # more than 10 bits could hold


def test_a_batch_is_its_images_one_by_one(method):
    images = [DARK.astype(np.float32) / 255, DARK[::-1].astype(np.float32) / 100]
    batch = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2).contiguous().to(pick_device())
    before = batch.clone()
    bright = enhance(batch, method)
    assert (bright.shape, bright.dtype, bright.requires_grad) == (batch.shape, batch.dtype, False)
    assert torch.equal(batch, before)
    for image, result in zip(images, bright.cpu(), strict=True):
        assert psnr(result.permute(1, 2, 0).numpy(), enhance(image, method)) > SAME


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 1), (1, 37, 3), (35, 2, 3), (13, 17)], ids=str)
def test_any_size_in_grey_or_colour(method, shape):
    image = np.random.default_rng(0).random(shape) / 8
    bright = enhance(image, method)
    assert bright.shape == shape
    assert 0 <= bright.min() <= bright.max() <= 1


def test_black_stays_dark_and_white_bright(method):
    black, white = (enhance(np.full((20, 24, 3), level, np.float32), method) for level in (0, 1))
    assert 0 <= black.mean() < 0.25
    assert 0.6 < white.mean() <= 1
