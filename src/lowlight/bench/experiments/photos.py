"""The photos that an experiment trains on, and the held-out ones that it is scored on."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...data.layouts import SizeMismatch
from ...datasets import Dataset, Item, load_dataset
from ...models.sources import PIXEL_BUDGET, SMALLEST_WINDOW
from ...support.errors import UserError
from ...support.files import sha256
from ..cache import digest


@dataclass(frozen=True)
class Case:
    """A network's input, and what its output is compared with."""

    name: str
    low: np.ndarray
    reference: np.ndarray


@dataclass(frozen=True)
class Photos:
    """Readable photos, each cut to at most its middle `side`×`side`. Only their paths travel to a cluster's workers."""

    title: str = field(repr=False)
    digest: str  # of their names and contents
    side: int
    items: Sequence[Item] = field(repr=False)
    folders: Sequence[Path] = field(repr=False)
    unreadable: Sequence[str] = field(repr=False)
    synthetic: bool = field(repr=False)

    def read(self) -> Sequence[Case]:
        """In a set without references, a photo is its own."""
        return _read_all(self.digest, tuple(self.items), self.side)

    def require_pairs(self) -> None:
        if self.items[0].high is None:
            raise UserError(f"this experiment needs references, and {self.title} has none: give a paired --dataset")

    def require_side(self, side: int) -> None:
        for item, case in zip(self.items, self.read(), strict=True):
            if min(case.low.shape[:2]) < side:
                raise UserError(f"{item.low} is smaller than the {side}×{side} that this experiment needs: remove it")


def training_photos(name: str) -> Photos:
    """A set's training split, in bounded memory."""
    return _gather(load_dataset(name, "train"), None, None)


def held_out_photos(
    name: str, split: str, *trained_on: Photos, count: int | None = None, side: int | None = None
) -> Photos:
    """The first `count` photos of a split. A set with no test split of its own is scored on its validation split."""
    dataset = load_dataset(name, split)
    seen = {item.low for photos in trained_on for item in photos.items}
    if any(item.low.absolute() in seen for item in dataset.items):
        dataset = load_dataset(name, "validation")
    return _gather(dataset, count, side)


def middle(image: np.ndarray, side: int) -> np.ndarray:
    """The middle `side`×`side` of an image, or as much of that as there is."""
    top, left = (max(length - side, 0) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side].copy()


def _gather(dataset: Dataset, count: int | None, side: int | None) -> Photos:
    items, hashes, unreadable, longest = [], [], [], 0
    for item in dataset.items[:count]:
        try:
            longest = max(longest, *item.read()[0].shape[:2])
        except SizeMismatch:
            raise
        except (UserError, OSError) as fault:
            unreadable.append(str(fault))
        else:
            items.append(replace(item, low=item.low.absolute(), high=item.high and item.high.absolute()))
            hashes.append((item.name, sha256(item.low), item.high and sha256(item.high)))
    if not items:
        raise UserError(f"no image of {dataset.name} could be read: {unreadable[0]}")
    title = dataset.describe()
    title += f" ({len(items)} of them)" * (len(items) < len(dataset.items))
    side = side or max(math.isqrt(PIXEL_BUDGET // len(items)), SMALLEST_WINDOW)
    title += f", the middle {side}×{side} of each" * (longest > side)
    return Photos(title, digest(hashes), side, items, dataset.folders, unreadable, dataset.synthetic)


@functools.lru_cache(maxsize=4)
def _read_all(_digest: str, items: Sequence[Item], side: int) -> list[Case]:
    cases = []
    for item in items:
        low, high = item.read()
        low = middle(low, side)
        cases.append(Case(item.name, low, low if high is None else middle(high, side)))
    return cases
