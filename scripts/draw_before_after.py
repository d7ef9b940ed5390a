"""Draw docs/images/before-after.jpg: the sample set's dark photos, above `dawn`'s results."""

from pathlib import Path

import cv2
import numpy as np

import lowlight
from lowlight.datasets import load_dataset

HEIGHT = 200


def reduced(image):
    return cv2.resize(image, (image.shape[1] * HEIGHT // image.shape[0], HEIGHT), interpolation=cv2.INTER_AREA)


darks = [item.read()[0] for item in load_dataset("sample").items]
sheet = np.hstack([np.vstack([reduced(dark), reduced(lowlight.enhance(dark))]) for dark in darks])
lowlight.write_image(Path(__file__).parents[1] / "docs/images/before-after.jpg", sheet)
