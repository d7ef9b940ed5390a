from itertools import product

import numpy as np
import pytest
import torch
from scipy.ndimage import correlate
from skimage.measure import block_reduce

from lowlight.baselines.enhance.losses import sci_loss, zerodce_loss

DARK, BRIGHT, MAPS = np.random.default_rng(0).random((3, 3, 16, 32)) * np.array([0.2, 0.9, 0.1])[:, None, None, None]
BRIGHT[0] *= 0.3


def batch(image):
    return torch.from_numpy(image)[None]


def test_zerodce_loss_equals_its_definition():
    small = [block_reduce(image.mean(0), 4, np.mean) for image in (DARK, BRIGHT)]
    spatial = 0
    for place in (0, 1), (2, 1), (1, 0), (1, 2):
        kernel = np.zeros((3, 3))
        kernel[1, 1], kernel[place] = 1, -1
        before, after = (correlate(image, kernel, mode="constant") for image in small)
        spatial += np.mean((before - after) ** 2)
    exposure = np.mean((block_reduce(BRIGHT.mean(0), 16, np.mean) - 0.6) ** 2)
    r, g, b = BRIGHT.mean((1, 2))
    colour = np.sqrt((r - g) ** 4 + (r - b) ** 4 + (g - b) ** 4)
    roughness = 2 * sum(np.mean(np.diff(plane, axis=axis) ** 2) for plane in MAPS for axis in (0, 1))
    expected = spatial + 10 * exposure + 5 * colour + 200 * roughness
    assert zerodce_loss(batch(DARK), batch(BRIGHT), batch(MAPS)).item() == pytest.approx(expected)


def test_sci_loss_equals_its_definition():
    expected = 1.5 * np.mean((BRIGHT - DARK) ** 2)
    for down, across in product(range(-2, 3), repeat=2):
        inside = [(y, x) for y, x in product(range(16), range(32)) if 0 <= y + down < 16 and 0 <= x + across < 32]
        expected += np.mean([abs(BRIGHT[:, y, x] - BRIGHT[:, y + down, x + across]).sum() for y, x in inside])
    assert sci_loss(batch(DARK), batch(BRIGHT)).item() == pytest.approx(expected)
