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
    assert [(seen.name, test.name) for seen, test in found.leaks] == [("train/leaky", "test/mirrored")]
    outcome = toolkit("data", "audit", "set")
    assert outcome.status == 1 and len(outcome.out.splitlines()) == 2


def test_lol_leaks(data_home):
    data_home("lol")
    found = audit(load_dataset("lol", "all"))
    assert {("train/21", "test/22"), ("train/56", "test/55")} <= {(a.name, b.name) for a, b in found.leaks}
    assert not found.mismatched
