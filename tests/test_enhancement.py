import numpy as np
import pytest
import torch

from lowlight import UserError, enhance
from lowlight.methods import Method


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (np.zeros((8, 8, 4), np.uint8), "H×W×3"),
        (np.zeros((0, 8, 3), np.uint8), "H×W×3"),
        (np.zeros((8, 8), np.int64), "uint8"),
        (np.full((8, 8), np.nan), "NaN"),
        (np.linspace(-3, 40, 64).reshape(8, 8), "0..1"),
        (torch.zeros(3, 8, 8), "N×C×H×W"),
        ("photo.png", "read_image"),
    ],
)
def test_it_refuses_to_guess(image, words):
    with pytest.raises(UserError, match=words):
        enhance(image, "ii")


def test_a_users_result_on_the_wrong_scale_is_refused():
    on_255 = Method("mine", "numpy:full_like", "a test", options={"fill_value": 120.0})
    with pytest.raises(UserError, match="mean of 120"):
        enhance(np.zeros((8, 8, 3), np.uint8), on_255)


def test_views_and_read_only_arrays_give_the_same_result():
    image = np.random.default_rng(0).random((20, 30, 3), np.float32) / 5
    view = image[::-1, :, ::-1]
    view.flags.writeable = False
    np.testing.assert_array_equal(enhance(view, "ii"), enhance(view.copy(), "ii"))
