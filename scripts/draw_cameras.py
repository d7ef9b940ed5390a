"""Draw docs/images/cameras.jpg: one photo under several draws of `generic`, each above a brightened detail."""

from pathlib import Path

import cv2
import numpy as np
from skimage import data

import lowlight
from lowlight.synth import darken

EXPOSURES = (0.5, 0.2, 0.05, 0.015)
DETAIL = np.s_[90:140, 135:210]
SIZE = (225, 150)

photo = data.chelsea()
columns = []
for shot in photo, *(darken(photo, "generic", exposure=value, seed=seed) for seed, value in enumerate(EXPOSURES)):
    detail = (shot[DETAIL] * (photo.mean() / shot.mean())).clip(0, 255).astype(np.uint8)
    whole = cv2.resize(shot, SIZE, interpolation=cv2.INTER_AREA)
    columns.append(np.vstack([whole, cv2.resize(detail, SIZE, interpolation=cv2.INTER_NEAREST)]))
lowlight.write_image(Path(__file__).parents[1] / "docs/images/cameras.jpg", np.hstack(columns))
