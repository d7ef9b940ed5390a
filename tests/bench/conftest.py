import numpy as np
import pytest

import lowlight

AWKWARD = "it's <b>$x_1$, 50% & #2"


def picky(image):
    if image.shape[0] == 81:
        raise ValueError("not this one")
    return image * 2


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A run's folder. Its images are white noise, so that any smoothing, shift or mix-up shows."""
    root, random = tmp_path_factory.mktemp("finished"), np.random.default_rng(0)
    for name, height, level in ("a", 80, 256), ("b", 81, 64), ("c #%20'é", 80, 128):
        high = random.integers(level, size=(height, 120, 3), dtype=np.uint8)
        lowlight.write_image(root / f"pairs/high/{name}.tif", high)
        lowlight.write_image(root / f"pairs/low/{name}.tif", high // 4)
    lowlight.write_image(root / "large/a.png", random.integers(64, size=(1200, 1800, 3), dtype=np.uint8))
    methods = {"gamma": "gamma", "picky": picky, AWKWARD: lambda image: image * 3}
    lowlight.benchmark([root / "pairs", root / "large"], methods, ["psnr", "de"], root / "first place")
    return (root / "first place").rename(root / "moved #1")
