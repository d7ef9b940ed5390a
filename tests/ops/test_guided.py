import numpy as np
from scipy import ndimage

from lowlight.ops.guided import guided_filter


def test_matches_a_ridge_fit_in_every_window():
    guide, source = np.random.default_rng(0).random((2, 9, 12))
    padded_guide, padded_source = (np.pad(plane, 2, "symmetric") for plane in (guide, source))
    slope, offset = np.empty((2, 9, 12))
    for y, x in np.ndindex(9, 12):
        g, s = (plane[y : y + 5, x : x + 5].ravel() for plane in (padded_guide, padded_source))
        design = np.vstack([np.c_[g, np.ones(25)], [np.sqrt(25 * 0.01), 0]])
        slope[y, x], offset[y, x] = np.linalg.lstsq(design, np.r_[s, 0])[0]
    expected = ndimage.uniform_filter(slope, 5) * guide + ndimage.uniform_filter(offset, 5)
    np.testing.assert_allclose(guided_filter(guide, source, radius=2, eps=0.01), expected, atol=1e-5)


def test_keeps_a_constant_whatever_the_size():
    for shape in ((1, 1), (3, 50)):
        guide = np.random.default_rng(0).random(shape)
        result = guided_filter(guide, np.full((*shape, 3), 0.25), radius=20, eps=1e-4)
        np.testing.assert_allclose(result, np.full((*shape, 3), 0.25), atol=1e-4)
