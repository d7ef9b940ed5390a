import json
from pathlib import Path

import cv2
import numpy as np

from lowlight import read_image, write_image
from lowlight.datasets import load_dataset

QUIET = ("--t", 0.5, "--sigma-s", 0, "--sigma-c", 0)


def test_pairs_load_as_a_dataset_and_record_their_settings(toolkit, photos):
    assert toolkit("darken", photos, "--out", "pairs", "--crf", 60, "--t", "0.2,0.4", "--sigma-c", 0).status == 0
    items = load_dataset(Path("pairs")).items
    assert len(items) == 5
    for item in items:
        low, high = item.read()
        np.testing.assert_array_equal(high, read_image(photos / f"{item.name}.png"))
        drawn = json.loads(Path(f"pairs/settings/{item.name}.json").read_text())
        assert abs(np.sqrt(np.square(low - drawn["t"] * high).mean()) / 255 / drawn["sigma"] - 1) < 0.05


def test_odd_files(toolkit):
    write_image("in/深 [1]/deep.TIF", np.full((5, 3, 3), 30002, np.uint16))
    write_image("in/a.png", np.full((1, 1), 200, np.uint8))
    write_image("in/a.bmp", np.zeros((7, 9, 3), np.uint8))
    cv2.imwrite("in/alpha.png", np.full((4, 4, 4), 100, np.uint8))
    Path("in/bad.jpg").write_text("not a photo")
    assert toolkit("darken", "in", "--out", "out", *QUIET).refused("bad.jpg")
    expected = {
        "深 [1]/deep.png": (5, 3, 15001),
        "a.png.png": (1, 1, 100),
        "a.bmp.png": (7, 9, 0),
        "alpha.png": (4, 4, 50),
    }
    for name, (height, width, value) in expected.items():
        np.testing.assert_allclose(read_image(f"out/low/{name}"), np.full((height, width, 3), value), rtol=1e-4)


def test_a_rerun_resumes_and_other_work_is_kept(toolkit, photos):
    toolkit("darken", photos, "--out", "pairs")
    lost, kept = Path("pairs/low/1.png"), Path("pairs/low/2.png")
    content, written = lost.read_bytes(), kept.stat().st_mtime_ns
    lost.unlink()
    assert toolkit("darken", photos / "1.png", photos / "2.png", "--out", "pairs").status == 0
    assert toolkit("darken", photos, "--out", "pairs", "--seed", 1).refused("--force")
    assert (lost.read_bytes(), kept.stat().st_mtime_ns) == (content, written)
    assert toolkit("darken", "pairs/high", "--out", "pairs", "--force").refused("input")
    assert toolkit("darken", photos, "--out", "pairs", "--seed", 1, "--force").status == 0
    assert lost.read_bytes() != content
