import numpy as np
import pandas as pd
import pytest

from lowlight.bench.experiments.comparison import Scores, verdict


def scores():
    """`net` gains 1 dB with seed 0 and 3 dB with seed 1; `plain` is not trained."""
    runs = [("net", 0, 1), ("net", 1, 3), ("plain", 0, 0)]
    rows = [
        {"method": method, "seed": seed, "image": str(image), "psnr": 20.0 + image + gain, "ssim": 0.5}
        for method, seed, gain in runs
        for image in range(9)
    ]
    rows.append({"method": "net", "seed": 0, "image": "0", "roughness": 0.1})
    return Scores(pd.DataFrame(rows).assign(dataset="set"), ["psnr", "ssim"], {"net": {"psnr": 30.0}})


def test_the_spread_is_over_seeds_and_published_figures_stand_apart():
    summary = scores().summary().set_index("method")
    assert summary.loc["net", ["n", "seeds", "psnr", "published_psnr"]].tolist() == [9, 2, 26, 30]
    assert summary.loc["net", "psnr_std"] == pytest.approx(2**0.5)
    assert summary.loc["plain", ["psnr_std", "published_psnr"]].isna().all()
    assert scores().cell("net", "psnr", 2).text == "26.00 ± 1.41"


def test_an_untrained_method_is_compared_with_every_seed():
    ahead, behind = scores().differences([("net", "plain"), ("plain", "net")])[0].frame.to_dict("records")
    assert (ahead["Δpsnr"].text, ahead["psnr is"], ahead["ssim is"]) == ("+2.00", "better", "undecided")
    assert (behind["Δpsnr"].text, behind["psnr is"]) == ("-2.00", "worse")


@pytest.mark.parametrize(
    "gaps",
    [
        np.tile([3.0, -0.1], (20, 1)),  # one seed disagrees
        np.array([[5.0], [-4], [3], [-2], [1], [-1], [2], [-3]]),  # the images disagree
        np.ones((3, 2)),  # too few images
    ],
)
def test_a_lead_that_may_be_chance_is_undecided(gaps):
    assert verdict(pd.DataFrame(gaps)) == "undecided"
