import runpy
from pathlib import Path

import cv2
import h5py
import numpy as np
import pytest

from lowlight import read_image, write_image
from lowlight.data.catalogue import sample_photos


@pytest.fixture(scope="session")
def plain_eq8():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "plain_synthesis.py"))["plain_eq8"]


@pytest.fixture(scope="session")
def scenes():
    return [read_image(path) for path in sample_photos()]


@pytest.fixture
def photos(scenes):
    """A folder of five small photos."""
    for number, scene in enumerate(scenes):
        write_image(f"photos/{number}.png", cv2.resize(scene, (70 + number, 51), interpolation=cv2.INTER_AREA))
    return Path("photos")


@pytest.fixture
def arrays():
    """Every column of a patch set, read by plain h5py."""

    def read(path):
        with h5py.File(path) as file:
            return {f"{split}/{name}": data[:] for split in ("train", "test") for name, data in file[split].items()}

    return read


@pytest.fixture
def assert_same_arrays(arrays):
    return lambda first, second: np.testing.assert_equal(arrays(first), arrays(second))
