from importlib.util import find_spec

import numpy as np
import pytest
from skimage import data

from lowlight import UserError
from lowlight.metrics import get_metric, iqa, ssim

needs_pyiqa = pytest.mark.skipif(find_spec("pyiqa") is None, reason="needs the iqa extra")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")  # from pyiqa's imports

CLEAN = data.astronaut()[:300, :300]
NOISY = np.random.default_rng(0).normal(CLEAN, 25).clip(0, 255).astype(np.uint8)


@pytest.fixture(autouse=True)
def nothing_loaded():
    iqa.load.cache_clear()


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(iqa, "find_spec", lambda name: None)
    with pytest.raises(UserError, match=r"'niqe' is not built in \(psnr, .*\[iqa\]"):
        get_metric("niqe")


@needs_pyiqa
def test_fsim_needs_the_reference_and_rises_with_quality():
    fsim = get_metric("fsim")
    assert (fsim.needs, fsim.higher_is_better) == ("reference", True)
    assert fsim.score(CLEAN, dark=NOISY, reference=CLEAN) == pytest.approx(1)
    assert 0.5 < fsim.score(NOISY, dark=NOISY, reference=CLEAN) < 0.9


@needs_pyiqa
def test_images_reach_pyiqa_unchanged():
    """Its `ssimc` is the same definition as our `ssim`."""
    assert get_metric("ssimc").function(NOISY, CLEAN) == pytest.approx(ssim(NOISY, CLEAN), abs=1e-4)


@needs_pyiqa
def test_niqe_takes_its_model_from_the_data_home(data_home, capsys):
    with pytest.raises(UserError, match="toolkit data fetch niqe"):
        get_metric("niqe")
    data_home("niqe")
    niqe = get_metric("niqe")
    assert (niqe.needs, niqe.higher_is_better) == (None, False)
    assert niqe.score(CLEAN, dark=CLEAN) < 8 < niqe.score(NOISY, dark=CLEAN)
    assert capsys.readouterr().out == ""


@needs_pyiqa
@pytest.mark.parametrize("name", ["niqe", "fsim"])
@pytest.mark.parametrize("shape", [(1, 1, 3), (50, 50), (200, 200, 3)])
def test_a_black_or_tiny_frame_is_a_number_or_a_message(name, shape, data_home):
    data_home("niqe")
    black = np.zeros(shape, np.uint8)
    try:
        assert np.isfinite(get_metric(name).score(black, dark=black, reference=black))
    except UserError as error:
        assert f"{name} is undefined for this" in str(error)


@needs_pyiqa
def test_an_unknown_name_gets_a_hint():
    with pytest.raises(UserError, match="did you mean niqe"):
        get_metric("NIQE")
