"""The segmentation example, at a small size: with no download, and no data home."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lowlight.support.tensors import seeded

SCRIPT = str(Path(__file__).parents[1] / "examples" / "segment_at_night.py")


@pytest.fixture
def tutorial(monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    with seeded(0):
        yield runpy.run_path(SCRIPT)


def test_every_augmentation_is_trained_and_scored(tutorial, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [SCRIPT, "--quick", "--steps", "4", "--seeds", "2"])
    tutorial["main"]()
    runs = pd.read_csv("results/segment_at_night.csv").groupby(["augmentation", "seed"])["accuracy"]
    assert runs.size().tolist() == [10] * 6 and runs.mean().between(1, 99).all() and runs.mean().nunique() > 2
    assert capsys.readouterr().out.count("±") == 12


def test_no_dataset_gives_both_training_and_dark_photos(tutorial):
    assert not tutorial["TRAINING"].keys() & {name for names in tutorial["DARK"].values() for name in names}


def test_the_interval_is_students_where_only_the_scenes_or_the_seeds_differ(tutorial):
    values = np.random.default_rng(0).normal(50, 10, 6)
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    table = pd.DataFrame([values] * 3)
    assert (
        tutorial["interval"](table) == tutorial["interval"](table.T) == f"{values.mean():.1f} ± {(high - low) / 2:.1f}"
    )
