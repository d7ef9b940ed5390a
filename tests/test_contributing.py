"""Each recipe in CONTRIBUTING.md is one file and one line, and does what it says."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from skimage.metrics import peak_signal_noise_ratio

TEXT = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text("utf-8")
RECIPES = dict(re.findall(r"^### (.*?)\n(.*?)(?=^##)", TEXT, re.M | re.S))


@pytest.fixture
def follow(checkout, put_pairs):
    """Apply a recipe, run its commands, and return the summary that they wrote."""
    put_pairs("my/pairs/low/{}.png", "my/pairs/high/{}.png")

    def run(title):
        ((path, code),) = re.findall(r"^```py\n# (\S+)\n(.*?)^```", RECIPES[title], re.M | re.S)
        ((registry, home, line),) = re.findall(r"^In `(\w+)` in `(\S+)`:\n\n(    .*\n)", RECIPES[title], re.M)
        (checkout.root / path).write_text(code, "utf-8")
        source = (checkout.root / home).read_text("utf-8")
        source = re.sub(rf"^{registry} = .*\n", lambda start: start[0] + line, source, flags=re.M)
        (checkout.root / home).write_text(source, "utf-8")
        for command in re.findall(r"^toolkit (.*)", RECIPES[title], re.M):
            assert (done := checkout(command)).status == 0, done.out + done.err
        (summary,) = Path("results").glob("*/summary.csv")
        return pd.read_csv(summary, index_col="method")

    return run


def test_an_enhancer(follow, views):
    expected = [peak_signal_noise_ratio(x, np.rint(np.sqrt(x // 5 / 255) * 255).astype(np.uint8)) for x in views]
    assert follow("An enhancer")["psnr"]["root"] == pytest.approx(np.mean(expected), abs=0.01)


def test_a_trainable_network(follow):
    dark, trained = follow("A trainable network")["psnr"]
    assert trained > dark + 10


def test_a_noise_source(follow):
    summary = follow("A noise source")
    assert set(summary["noise"]) == {"laplace"} and summary["abe"]["floor"] < 0.2 and summary["abe"]["chen"] < 2


def test_a_dataset_layout(follow, put_pairs, views):
    put_pairs("my/flash/{}/ambient.png", "my/flash/{}/flash.png")
    expected = np.mean([peak_signal_noise_ratio(view, view // 5) for view in views])
    assert follow("A dataset layout")["psnr"]["input"] == pytest.approx(expected)


def test_a_benchmark(follow):
    summary = follow("A benchmark")
    assert summary["n"].tolist() == [10, 10] and summary["ssim"]["dawn-0"] > summary["ssim"]["dawn-4"]
    assert "halved 4 times" in Path("results/dimming/report.html").read_text("utf-8")
