"""Finding pairs that show two different scenes, and test scenes that also occur in training."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy.stats import rankdata

from ..support.errors import UserError
from ..support.progress import progress
from .layouts import Item

SIDE = 64
# Correlations of fine and coarse structure. Unrelated photos stay below about 0.4 and 0.5, true pairs above them.
RELATED = (0.4, 0.5)
SAME_VIEW = 0.7


@dataclass
class Audit:
    mismatched: list[Item] = field(default_factory=list)
    leaks: list[tuple[Item, Item]] = field(default_factory=list)  # a training or validation item, and a test one
    faults: list[str] = field(default_factory=list)  # unreadable files, and pairs of two sizes

    def lines(self) -> list[str]:
        return [
            *(f"different scenes: {item.low} and {item.high}" for item in self.mismatched),
            *(f"leak: {seen.low} shows the test scene {test.low}" for seen, test in self.leaks),
            *self.faults,
        ]


def audit(items: Sequence[Item]) -> Audit:
    """Check the items of `find_items(folder, "all")`, whose names start with their split.

    A scene is known again at another exposure, noise or size, and mirrored, but not from another viewpoint.
    """
    found = Audit()
    views: dict[Item, np.ndarray] = {}
    with progress("Auditing", len(items)) as advance:
        for item in items:
            try:
                signatures = [_signature(image) for image in item.read() if image is not None]
            except UserError as fault:
                found.faults.append(str(fault))
            else:
                views[item] = signatures[-1][0]
                agreement = (signatures[0] * signatures[-1]).sum(axis=(1, 2))
                # A blank frame has no structure, and so says nothing about its scene.
                if all(signature.any() for signature in signatures) and (agreement < RELATED).all():
                    found.mismatched.append(item)
            advance(1)
    tests = [item for item in views if item.name.startswith("test/")]
    seen = [item for item in views if item.name.startswith(("train/", "validation/"))]
    if tests and seen:
        known, asked = (np.stack([views[item] for item in group]) for group in (seen, tests))
        alike = np.maximum(*(np.tensordot(known, view, ((1, 2), (1, 2))) for view in (asked, asked[..., ::-1])))
        found.leaks = [(seen[row], tests[column]) for row, column in np.argwhere(alike > SAME_VIEW)]
    return found


def _signature(image: np.ndarray) -> np.ndarray:
    """2×SIDE×SIDE: the fine and the coarse structure, each of unit length.

    Ranks undo any tone curve. The band-pass drops the layout that unrelated photos share, such as sky over ground.
    """
    grey = cv2.resize(image.sum(axis=2, dtype=np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    if np.ptp(grey) <= 1e-4 * grey.max():
        return np.zeros((2, SIDE, SIDE), np.float32)
    ranks = rankdata(grey).reshape(SIDE, SIDE).astype(np.float32)
    bands = []
    for inner, outer in ((1.0, 3.0), (1.5, 4.0)):
        band = cv2.GaussianBlur(ranks, (0, 0), inner) - cv2.GaussianBlur(ranks, (0, 0), outer)
        power = band * band
        band /= np.sqrt(cv2.GaussianBlur(power, (0, 0), 1.5 * outer) + 0.1 * power.mean())  # no one edge decides
        band -= band.mean()
        bands.append(band / np.linalg.norm(band))
    return np.stack(bands)
