"""Finding pairs that show two different scenes, and test scenes that also occur in training."""

from dataclasses import dataclass

import numpy as np

from ..data.folders import for_each
from .dataset import Dataset, Item
from .scenes import differ, signature

SAME_VIEW = 0.7


@dataclass
class Audit:
    mismatched: list[Item]
    leaks: list[tuple[Item, Item]]  # a training or validation item, and a test one
    faults: list[str]  # unreadable files, and pairs of two sizes

    def lines(self) -> list[str]:
        return [
            *(f"different scenes: {item.low} and {item.high}" for item in self.mismatched),
            *(f"leak: {seen.low} shows the test scene {test.low}" for seen, test in self.leaks),
            *self.faults,
        ]


def audit(dataset: Dataset) -> Audit:
    """Check the "all" split of a dataset, whose items' names start with their own split.

    A scene is known again at another exposure, noise or size, and mirrored.
    """

    def look(item: Item) -> tuple[Item, list[np.ndarray]]:
        return item, [signature(image) for image in item.read() if image is not None]

    views, faults = for_each(look, dataset.items, "Auditing")
    found = Audit([item for item, sides in views if differ(sides[0], sides[-1])], [], faults)
    tests = [(item, sides[-1][0]) for item, sides in views if item.name.startswith("test/")]
    seen = [(item, sides[-1][0]) for item, sides in views if item.name.startswith(("train/", "validation/"))]
    if tests and seen:
        known, asked = (np.stack([view for _, view in group]) for group in (seen, tests))
        alike = np.maximum(*(np.tensordot(known, view, ((1, 2), (1, 2))) for view in (asked, asked[..., ::-1])))
        found.leaks = [(seen[row][0], tests[column][0]) for row, column in np.argwhere(alike > SAME_VIEW)]
    return found
