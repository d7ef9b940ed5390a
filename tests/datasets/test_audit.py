from dataclasses import replace

import cv2
import numpy as np

from lowlight import read_image, write_image
from lowlight.data.catalogue import sample_photos
from lowlight.datasets import load_dataset
from lowlight.datasets.audit import audit


def test_it_names_the_planted_faults_and_no_others(toolkit):
    random = np.random.default_rng(0)
    a, b, c, d, e = (read_image(path)[:300, :400] for path in sample_photos())
    planted = {
        "train/fine": (a, a), "train/leaky": (b, b), "train/swapped": (c, d), "train/black": (0 * a, 0 * a),
        "test/mirrored": (b[::2, ::-2],) * 2, "test/good": (e, e),
    }  # fmt: skip
    for name, (scene, reference) in planted.items():
        dark = (scene / 255) ** 1.5 * 0.08 + random.normal(0, 0.01, scene.shape) * scene.any()
        write_image(f"set/{name.replace('/', '/low/')}.png", dark)
        write_image(f"set/{name.replace('/', '/high/')}.png", reference.copy())
    found = audit(load_dataset("set", "all"))
    assert [item.name for item in found.mismatched] == ["train/swapped"]
    assert [(seen.name, test.name) for seen, test, _ in found.leaks] == [("train/leaky", "test/mirrored")]
    outcome = toolkit("data", "audit", "set")
    assert outcome.status == 1 and len(outcome.out.splitlines()) == 2


def test_a_noisy_photo_of_a_plain_wall_is_no_mismatch():
    for side, sigma, seed in ("noisy", 0.1, 0), ("gt", 0.005, 1):
        write_image(f"set/{side}/wall.png", np.random.default_rng(seed).normal(0.4, sigma, (256, 256, 3)))
    assert not audit(load_dataset("set", "all")).lines()


def test_a_scene_is_found_from_a_moved_camera():
    scenes = [read_image(path) for path in sample_photos()]
    turn = np.array([[1.15, 0.12, -130], [-0.1, 1.2, -40], [1e-4, 2e-4, 1]])
    for index, scene in enumerate(scenes[:4]):
        write_image(f"set/train/{index}.png", scene)
    write_image("set/test/moved.png", cv2.warpPerspective(scenes[3], turn, (450, 380)) // 3)
    write_image("set/test/other.png", scenes[4])
    write_image("set/test/blank.png", np.zeros((1, 1, 3), np.uint8))
    leaks = audit(load_dataset("set", "all")).leaks
    assert [(seen.name, test.name) for seen, test, _ in leaks] == [("train/3", "test/moved")]


def test_lols_leaks_are_found_and_kept_out_of_training(data_home):
    data_home("lol")
    whole = load_dataset("lol", "all")
    names = ("train/21", "train/56", "train/495", "train/745", "test/")
    found = audit(replace(whole, items=[item for item in whole.items if item.name.startswith(names)]))
    leaks = [(seen.low.stem, test.low.stem) for seen, test, _ in found.leaks]
    assert leaks == [("21", "22"), ("21", "23"), ("495", "493"), ("56", "55")] and not found.mismatched
    used = {item.name for item in load_dataset("lol", "development").items}
    assert "745" in used and not used & {"21", "56", "495"}
