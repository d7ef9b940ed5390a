"""Finding pairs that show two different scenes, and test scenes that also occur in training."""

from dataclasses import dataclass

import numpy as np

from ..data.folders import for_each
from .dataset import Dataset, Item
from .scenes import Keypoints, agree, differ, find_keypoints, moved_views, signature

SAME_VIEW = 0.7  # the correlation of two photos' fine structure: see `scenes.RELATED`
SIDES = (("train/", "validation/"), ("test/",))


@dataclass(frozen=True)
class _View:
    item: Item
    mismatched: bool
    structure: np.ndarray
    keypoints: Keypoints | None


@dataclass
class Audit:
    mismatched: list[Item]
    leaks: list[tuple[Item, Item, str]]  # a training or validation item, a test one, and the evidence
    faults: list[str]  # unreadable files, and pairs of two sizes

    def lines(self) -> list[str]:
        return [
            *(f"different scenes: {item.low} and {item.high}" for item in self.mismatched),
            *(f"leak: {seen.low} shows the test scene {test.low} ({why})" for seen, test, why in self.leaks),
            *self.faults,
        ]


def audit(dataset: Dataset) -> Audit:
    """Check the "all" split of a dataset, whose items' names start with their own split.

    A scene is known again at another exposure, noise or size, mirrored, cropped, or from a camera that has moved.
    """
    split = all(any(item.name.startswith(parts) for item in dataset.items) for parts in SIDES)

    def look(item: Item) -> _View:
        images = [image for image in item.read() if image is not None]
        signatures = [signature(image) for image in images]
        keypoints = find_keypoints(images[-1]) if split else None
        mismatched = differ(signatures[0], signatures[-1]) and not agree(images[0], images[-1])
        return _View(item, mismatched, signatures[-1][0], keypoints)

    views, faults = for_each(look, dataset.items, "Auditing")
    seen, tests = ([view for view in views if view.item.name.startswith(parts)] for parts in SIDES)
    leaks = _find_leaks(seen, tests) if tests and seen else []
    return Audit([view.item for view in views if view.mismatched], leaks, faults)


def _find_leaks(seen: list[_View], tests: list[_View]) -> list[tuple[Item, Item, str]]:
    moved = moved_views(*([view.keypoints for view in group if view.keypoints] for group in (seen, tests)))
    found = {(row, column): f"{inliers} points match" for row, column, inliers in moved}
    known, asked = (np.stack([view.structure for view in group]) for group in (seen, tests))
    alike = np.maximum(*(np.tensordot(known, view, ((1, 2), (1, 2))) for view in (asked, asked[..., ::-1])))
    found |= dict.fromkeys(map(tuple, np.argwhere(alike > SAME_VIEW)), "the same view")
    return [(seen[row].item, tests[column].item, why) for (row, column), why in sorted(found.items())]
