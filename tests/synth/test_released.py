"""Release 0.1.0 wrote the files in released/. Each profile's notes hold the noise that it had there."""

import json
from pathlib import Path

import numpy as np
import pytest

from lowlight.synth import PatchSampler, PatchSet, darken, load_camera

RELEASED = Path(__file__).with_name("released")


def test_eq8_gives_the_same_arrays():
    image, stored = (
        np.random.default_rng(0).integers(256, size=(40, 50, 3), dtype=np.uint8),
        np.load(RELEASED / "eq8.npz"),
    )
    batch = PatchSampler([image], "eq8", patch=12, seed=5).batch(2, 6)
    with stored:
        np.testing.assert_equal(
            {"whole": darken(image, "eq8", seed=3), "patches": batch["low"], "t": batch["t"], "sigma": batch["sigma"]},
            dict(stored),
        )


@pytest.mark.parametrize("name", ["calibrated", "generic", "banded"])
def test_a_profile_keeps_its_noise(name):
    path, flat = RELEASED / f"{name}.json", np.full((64, 64, 3), (150, 120, 90), np.uint8)
    levels, biases, correlations = np.reshape(json.loads(path.read_text())["notes"]["noise"], (3, 3))
    batch = PatchSampler([flat], load_camera(path), patch=32).batch(0, 6000)
    error = batch["low"] - 255 * batch["dark"]
    z = error - error.mean((1, 2), keepdims=True)
    z /= np.sqrt(np.square(z).mean((1, 2, 3), keepdims=True)) + 1e-6
    found = [(z[:, 1:] * z[:, :-1]).mean(), (z[:, :, 1:] * z[:, :, :-1]).mean(), (z[..., 0] * z[..., 2]).mean()]
    np.testing.assert_allclose(np.sqrt(np.square(error).mean((1, 2))).mean(0), levels, rtol=0.06)
    np.testing.assert_allclose(error.mean((0, 1, 2)), biases, atol=0.15)
    np.testing.assert_allclose(found, correlations, atol=0.03)


def test_a_patch_set_opens_whole(toolkit, arrays):
    path = RELEASED / "patches.h5"
    stored = {name.removeprefix("train/"): values for name, values in arrays(path).items() if name.startswith("train/")}
    rows = PatchSet(path)[:]
    assert {"low", "dark", "mosaic", "black_red", "jpeg_quality"} <= rows.keys()
    np.testing.assert_equal(rows, {name: stored[name] for name in rows})
    assert "Every row matches" in toolkit("inspect", path).out
