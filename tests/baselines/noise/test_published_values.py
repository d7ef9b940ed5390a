"""The estimators against what their authors' own programs return on the same seeded noise."""

import numpy as np
import pytest
import skimage.data
import torch

from lowlight import UserError, estimate_noise
from lowlight.baselines.noise import patches
from lowlight.baselines.noise.patches import chosen_moments, grid_moments, patch_map

METHODS = ["pyatykh", "liu", "chen", "ivhc", "gradient1", "gradient2", "gradient3", "immerkaer", "wavelet"]
CROPS = {"chelsea": (20, 100, 0.25), "coffee": (50, 170, 0.25), "astronaut": (30, 100, 1), "rocket": (60, 190, 1)}
CASES = [
    ("chelsea", "rgb", 5, 1105, [5.08191, 5.03258, 4.94242, 4.41677, 5.41323, 5.27633, 5.23812, 5.13098, 5.1397]),
    ("chelsea", "grey", 15, 1015, [14.8485, 14.7552, 15.0404, 11.9328, 15.1975, 15.1746, 15.1708, 15.059, 14.9618]),
    ("chelsea", "clipped", 35, 1035, [26.7297, 27.5584, 28.0827, 21.9125, 27.6162, 28.1311, 27.9375, 28.0585, 27.4989]),
    ("coffee", "rgb", 15, 2115, [14.6217, 14.6431, 14.6205, 14.1084, 15.1098, 15.0084, 14.9945, 15.0107, 14.8733]),
    ("coffee", "grey", 25, 2025, [24.0572, 24.4721, 25.1732, 24.7105, 25.1849, 25.0387, 25.0043, 25.2154, 25.4335]),
    ("coffee", "clipped", 5, 2005, [4.99454, 4.61895, 4.95846, 3.21931, 5.07896, 4.88181, 4.8276, 4.79795, 4.70097]),
    ("astronaut", "rgb", 25, 5125, [24.6658, 24.7036, 24.9201, 23.2856, 26.8975, 25.998, 25.7722, 25.4183, 25.4322]),
    ("astronaut", "grey", 5, 5005, [5.19513, 5.06227, 7.72777, 4.50107, 9.21093, 7.62571, 7.16264, 6.46753, 6.10722]),
    (
        "astronaut",
        "clipped",
        15,
        5015,
        [14.5556, 14.1623, 15.3951, 11.8765, 16.8494, 15.8179, 15.5149, 15.0989, 14.5954],
    ),
    ("rocket", "rgb", 35, 8135, [33.94, 34.4475, 34.5888, 32.3818, 35.2938, 35.2345, 35.223, 35.1696, 35.2768]),
    ("rocket", "grey", 15, 8015, [14.7149, 14.7577, 15.4334, 13.8348, 15.3755, 15.3042, 15.2522, 15.2686, 15.2437]),
    ("rocket", "clipped", 25, 8025, [24.3136, 24.2447, 24.8244, 23.7532, 25.0233, 24.9954, 24.9471, 24.9418, 25.0733]),
]


@pytest.mark.parametrize(("photo", "kind", "sigma", "seed", "expected"), CASES)
def test_crops(photo, kind, sigma, seed, expected):
    top, left, brightness = CROPS[photo]
    clean = np.floor(getattr(skimage.data, photo)()[top : top + 256, left : left + 256] * brightness + 0.5)
    clean = clean if kind == "rgb" else clean[..., 1]
    noisy = clean + np.random.default_rng(seed).normal(0, sigma, clean.shape)
    image, scale = (np.rint(noisy).clip(0, 255).astype(np.uint8), 1) if kind == "clipped" else (noisy / 255, 255)
    assert [scale * estimate_noise(image, method) for method in METHODS] == pytest.approx(expected, rel=1e-4)


def test_a_whole_photo_in_single_precision():
    noisy = (skimage.data.coffee() + np.random.default_rng(0).normal(0, 15, (400, 600, 3))) / 255
    levels = [255 * estimate_noise(noisy.astype(np.float32), method) for method in METHODS]
    assert levels == pytest.approx([15.273, 15.132, 15.141, 14.848, 17.939, 17.130, 16.834, 16.590, 16.248], rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_grid_moments_equal_those_of_the_patches_themselves(seed):
    random = np.random.default_rng(seed)
    side, channels, height, width = random.integers([2, 1, 9, 9], [9, 4, 300, 700]).tolist()
    image = random.random((channels, height, width))
    tops, lefts = (np.unique(random.integers(0, length - side + 1, 60)) for length in (height, width))
    rows = np.array([image[:, y : y + side, x : x + side].swapaxes(0, 1).ravel() for y in tops for x in lefts])
    first, second = grid_moments(torch.tensor(image), side, torch.tensor(tops), torch.tensor(lefts))
    np.testing.assert_allclose(first.numpy(), rows.sum(0))
    np.testing.assert_allclose(second.numpy(), rows.T @ rows)


@pytest.mark.parametrize("rows_at_once", [3, 4, 50])
def test_chosen_moments_equal_those_of_the_patches_themselves_in_any_bands(rows_at_once, monkeypatch):
    monkeypatch.setattr(patches, "chunk_length", lambda *_: rows_at_once)
    plane = np.random.default_rng(0).random((14, 9))
    corners = patch_map(torch.tensor(plane), 3, lambda band: band[:-2, :-2])
    bounds = (0, 0.3), (0.3, 1), (1, 2)
    found = chosen_moments(
        torch.tensor(plane), 3, [((a <= corners) & (corners < b)).nonzero()[:, 0] for a, b in bounds]
    )
    every = np.lib.stride_tricks.sliding_window_view(plane, (3, 3)).swapaxes(2, 3).reshape(-1, 9)
    for (low, high), first, second in zip(bounds, *found, strict=True):
        rows = every[(low <= every[:, 0]) & (every[:, 0] < high)]
        np.testing.assert_allclose(first.numpy(), rows.sum(0))
        np.testing.assert_allclose(second.numpy(), rows.T @ rows)


def test_pyatykh_refuses_an_image_that_is_saturated_everywhere():
    with pytest.raises(UserError, match="pure black and white"):
        estimate_noise(np.random.default_rng(0).integers(0, 2, (64, 64)).astype(float), "pyatykh")


def test_ivhc_refuses_an_image_with_nothing_like_noise():
    with pytest.raises(UserError, match="no area"):
        estimate_noise(np.random.default_rng(0).normal(2, 0.2, (128, 128)), "ivhc")
