import numpy as np
import pytest
import torch
from scipy import fft
from skimage import data

from lowlight import UserError
from lowlight.baselines.denoise import bm3d
from lowlight.baselines.denoise.block_matching import tiles
from lowlight.metrics import psnr


def add_noise(clean, sigma):
    return clean + np.random.default_rng(0).normal(size=clean.shape) * sigma


@pytest.fixture(scope="module")
def clean():
    return data.astronaut()[40:190, 150:311] / 255


def haar(size):
    if size == 1:
        return np.ones((1, 1))
    return np.vstack([np.kron(haar(size // 2), [1, 1]), np.kron(np.eye(size // 2), [1, -1])]) / np.sqrt(2)


def plain_stage(noisy, pilot, sigma, basis, size, wiener):
    """One stage on a grey image, a group at a time, straight from the definition."""
    blocks, guides = (np.lib.stride_tricks.sliding_window_view(x, (8, 8)) for x in (noisy, pilot))
    window, inverse, across = np.outer(np.kaiser(8, 2), np.kaiser(8, 2)), np.linalg.inv(basis), haar(size)
    sums, weights = np.zeros((2, *noisy.shape))
    for y in range(0, blocks.shape[0], 4):
        for x in range(0, blocks.shape[1], 4):
            near = [(v, u) for v, u in np.ndindex(blocks.shape[:2]) if -16 <= v - y < 16 and -16 <= u - x < 16]
            near = sorted(near, key=lambda at: ((guides[at] - guides[y, x]) ** 2).sum())[:size]
            group, model = (np.tensordot(across, [basis @ b[at] @ basis.T for at in near], 1) for b in (blocks, guides))
            gain = model**2 / (model**2 + sigma**2) if wiener else 1.0 * (abs(model) >= 2.7 * sigma)
            gain[0, 0, 0] = 1
            for (v, u), block in zip(near, np.tensordot(across.T, group * gain, 1), strict=True):
                sums[v : v + 8, u : u + 8] += window * (inverse @ block @ inverse.T) / (gain**2).sum()
                weights[v : v + 8, u : u + 8] += window / (gain**2).sum()
    return sums / weights


def test_matches_the_plain_algorithm(clean):
    noisy = add_noise(clean[50:74, 40:76, 1], 0.1)
    pilot = plain_stage(noisy, noisy, 0.1, tiles.HARD.bases[0], 16, False)
    expected = plain_stage(noisy, pilot, 0.1, fft.dct(np.eye(8), axis=0, norm="ortho"), 32, True)
    assert psnr(bm3d(noisy, 0.1), expected) > 60  # near ties may be ordered differently


@pytest.mark.parametrize(("channels", "published"), [(slice(None), 31.05), (1, 29.29)], ids=["colour", "grey"])
def test_is_as_good_as_its_authors_program(clean, channels, published):
    """The figures are those of bm3d 4.0.3 from PyPI, on the same noisy image. 0.3 dB is 7 % more squared error,
    which is allowed for our sparser reference blocks; `test_matches_the_plain_algorithm` is the exact check.
    """
    image = clean[..., channels]
    assert psnr(bm3d(add_noise(image, 25 / 255), 25 / 255), image) > published - 0.3


def test_threads_do_not_change_a_bit_and_tiles_leave_no_seam(clean, monkeypatch):
    noisy = add_noise(clean, 0.1)
    result = bm3d(noisy, 0.1, workers=1)
    np.testing.assert_array_equal(bm3d(noisy, 0.1, workers=3), result)
    monkeypatch.setattr(tiles, "FRAME", tiles.FRAME - tiles.TILE + 36)
    monkeypatch.setattr(tiles, "TILE", 36)
    assert psnr(bm3d(noisy, 0.1), result) > 70


def test_a_map_beats_any_one_level(clean):
    level = np.linspace(0, 0.2, clean.shape[1]) * np.ones((len(clean), 1))
    noisy = add_noise(clean, level[..., None])
    best = max(psnr(bm3d(noisy, one), clean) for one in (0.1, 0.14, 0.18))
    assert psnr(bm3d(noisy, level), clean) > best + 0.5  # room for a better level between those
    assert psnr(bm3d(noisy, np.full(level.shape, 0.125)), bm3d(noisy, 0.125)) > 80


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 255), (np.uint16, 65535), (np.float16, 1), (np.float32, 1)])
def test_sigma_is_in_the_images_units(clean, dtype, white):
    noisy = (add_noise(clean[:48, :48], 0.1).clip(0, 1) * white).astype(dtype)
    result = bm3d(noisy, 0.1 * white)
    assert result.dtype == dtype
    assert psnr(result, bm3d(noisy.astype(float) / white, 0.1)) > 50


@pytest.mark.parametrize("shape", [(1, 1), (1, 1, 3), (1, 300), (7, 9, 3), (8, 8), (133, 5, 3), (137, 132)])
def test_any_size_keeps_a_clean_or_flat_image(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for zero in (0, np.zeros(shape[:2])):
        np.testing.assert_array_equal(bm3d(image, zero), image)
    for level in (0, 1, 255):
        flat = np.full(shape, level, np.uint8)
        np.testing.assert_array_equal(bm3d(flat, 25), flat)


def test_tensors_give_what_arrays_give(clean):
    noisy = add_noise(clean[:24, :32], 0.1).astype(np.float32)
    batch = torch.from_numpy(noisy).permute(2, 0, 1).expand(2, -1, -1, -1)
    result = bm3d(batch, torch.tensor([0.0, 0.125]).view(2, 1, 1, 1).expand(2, 1, 24, 32))
    torch.testing.assert_close(result[0], batch[0])
    assert psnr(result[1].permute(1, 2, 0).numpy(), bm3d(noisy, 0.125)) > 80
    np.testing.assert_array_equal(bm3d(batch[:, :1], 0.1)[1, 0], bm3d(noisy[..., 0], 0.1))


@pytest.mark.parametrize(
    ("value", "sigma", "cause"),
    [(np.nan, 1, "NaN"), (np.inf, 1, "infinity"), (0, -1, "negative"), (0, np.nan, "finite"), (0, np.ones(3), "map")],
)
def test_refuses_bad_input(value, sigma, cause):
    with pytest.raises(UserError, match=cause):
        bm3d(np.full((8, 8, 3), value, float), sigma)
