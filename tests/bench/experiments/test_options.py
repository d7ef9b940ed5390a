"""The options that all experiments share."""

import numpy as np
import pytest

from lowlight import UserError, write_image
from lowlight.bench.experiments import transfer


@pytest.mark.parametrize(
    ("option", "value", "word"),
    [
        ("--seeds", 0, "--seeds"),
        ("--device", "gpu", "gpu"),
        ("--metrics", "pnsr", "pnsr"),
        ("--out", __file__, "is a file"),
        ("--out", f"{__file__}/results", "is a file"),
    ],
)
def test_a_bad_option_is_refused_before_the_experiment_is_planned(toolkit, monkeypatch, option, value, word):
    monkeypatch.setattr(transfer, "plan", lambda *_, **__: pytest.fail("it read the data first"))
    assert toolkit("bench", "transfer", option, value).refused(word)


@pytest.mark.parametrize("command", ["denoise", "ablation nai2", "ablation progretinex", "transfer --sources real"])
def test_the_depth_that_a_refusal_asks_for_can_be_given(toolkit, monkeypatch, views, command):
    for number, view in enumerate(views):
        twelve = np.rint(np.tile(view, (2, 2, 1)) * (4095 / 255)).astype(np.uint16)
        write_image(f"twelve/high/{number}.png", twelve)
        write_image(f"twelve/low/{number}.png", twelve // 5)
    monkeypatch.setattr("lowlight.bench.experiments.noise_match.PATCHES", 16)
    planned = []

    def stop(benchmark, *_, **__):
        planned.extend(dataset for dataset in benchmark.datasets if dataset.name == "twelve")
        raise UserError("planned")

    monkeypatch.setattr("lowlight.bench.runner.run", stop)
    line = "bench", *command.split(), "--dataset", "twelve", "--preset", "quick"
    assert toolkit(*line).refused("--bits 12")
    assert toolkit(*line, "--bits", 12).refused("planned")
    assert planned
    for dataset in planned:
        expected = np.tile(views[int(dataset[0]["name"])], (2, 2, 1))
        np.testing.assert_array_equal(np.rint(dataset[0]["clean"] / 257), expected)
