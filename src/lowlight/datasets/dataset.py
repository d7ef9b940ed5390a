"""The one Dataset."""

import functools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..data.catalogue import SAMPLE, Entry
from ..data.folders import for_each
from ..data.images import Photo, check_bits, check_peak, open_photo
from ..support.errors import UserError
from ..support.fingerprints import file_digest, pixel_digest
from ..support.outputs import read_stamp
from ..support.wording import size_of

PIXEL_BUDGET = 200_000_000  # of dark photos in memory, and as many of references; past it, each gives a window
SMALLEST_WINDOW = 160
DIGEST_LENGTH = 24


class SizeMismatch(UserError):
    """The two images of a pair differ in size."""


@dataclass(frozen=True)
class Item:
    """The files of one dark photo and, in a paired set, of its reference.

    Attributes:
        name: Unique in its split. It may hold slashes.
        low: The dark photo's file.
        high: The reference's file, or None in an unpaired set.
    """

    name: str
    low: Path
    high: Path | None = None
    size: tuple[int, ...] = ()  # height and width. `examine` finds it,
    digests: tuple[str, ...] = ()  # and these, by which its images are known again
    bits: int | None = None  # see `read_image`
    peak: int | None = None  # `examine` finds it too: see `Photo`

    def __str__(self) -> str:
        return str(self.low)

    @property
    def files(self) -> list[Path]:
        return [self.low, self.high] if self.high else [self.low]

    @property
    def scene(self) -> Path:
        """What the dark frames of one scene share: their reference, or if there is none the photo itself."""
        return self.high or self.low

    def read(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Decode both files, as `read_image` does.

        Returns:
            The dark photo and its reference, which is None in an unpaired set. Both are H×W×3 RGB, uint8 or uint16.

        Raises:
            UserError: A file cannot be read, or the two differ in size.
        """
        low, *high = (photo.pixels for photo in self._open())
        return low, high[0] if high else None

    def _open(self) -> list[Photo]:
        photos = [open_photo(path, bits=self.bits) for path in self.files]
        if (low := photos[0].pixels).shape != (high := photos[-1].pixels).shape:
            raise SizeMismatch(
                f"{self.low} is {size_of(low.shape)} but its reference {self.high} is {size_of(high.shape)}: "
                "a pair must be of one size"
            )
        return photos

    def examine(self) -> tuple["Item", list[np.ndarray]]:
        """The item with its size, its digests and paths that hold on a cluster's workers; and its images."""
        photos = self._open()
        images = [photo.pixels for photo in photos]
        digests = [*map(file_digest, self.files), *map(pixel_digest, images)]
        digests += [stamp.source for stamp in map(read_stamp, self.files) if stamp and stamp.source]
        low, high = self.low.absolute(), self.high and self.high.absolute()
        short = tuple(digest[:DIGEST_LENGTH] for digest in digests)
        return Item(self.name, low, high, images[0].shape[:2], short, self.bits, photos[-1].peak), images

    def identity(self) -> Any:
        return [self.name, self.high is None, self.digests or self.files, self.bits]


@dataclass(frozen=True)
class Case:
    """An item in memory: a method's input, and what its output is compared with."""

    name: str
    low: np.ndarray
    reference: np.ndarray
    dataset: str = ""


@dataclass(frozen=True)
class Dataset:
    """One split of a set of photos, as `load_dataset` returns it.

    `dataset[i]` is a dict of `name`, `low` and, in a paired set, `clean`: H×W×3 RGB arrays of uint8 or uint16, under
    the keys of a patch set. A torch `DataLoader` batches them if they are of one size. In a set of clean photos, such
    as `cbsd68`, `low` is the clean photo.

    Attributes:
        name: Its name in the catalogue, or its folder's.
        items: The files of each photo or pair.
        split: The split that it holds.

    Examples:
        >>> import lowlight
        >>> dataset = lowlight.load_dataset("sample")
        >>> dataset.describe(), sorted(dataset[0])
        ('sample: 5 synthetic pairs', ['clean', 'low', 'name'])
    """

    name: str
    items: Sequence[Item]
    split: str = "test"
    entry: Entry | None = None  # None for a user's folder
    whole: int = 0  # how many items the published set has, if fewer are here
    side: int | None = None  # `load` keeps at most the middle side × side of each
    unreadable: Sequence[str] = ()  # a line for each item that `checked` left out

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> dict[str, Any]:
        low, clean = self.items[index].read()
        return {"name": self.items[index].name, "low": low} | ({} if clean is None else {"clean": clean})

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return map(self.__getitem__, range(len(self)))

    @property
    def paired(self) -> bool:
        """Whether its photos have references."""
        return self.items[0].high is not None

    @property
    def synthetic(self) -> bool:
        return self.entry is not None and self.entry.name == SAMPLE

    @property
    def files(self) -> list[Path]:
        """Each dark photo's path, followed by that of its reference if it has one."""
        return [path for item in self.items for path in item.files]

    def identity(self) -> Any:
        return [self.name, self.items, self.side]

    def describe(self) -> str:
        """A title for its table, which says if it is synthetic, only partly here, or cut to fit in memory."""
        words = [f"{self.name}: {len(self)}"]
        if self.synthetic:
            words.append("synthetic")
        if self.split != "test":
            words.append(self.split)
        noun = "pair" if self.paired else "image"
        text = " ".join([*words, noun if len(self) == 1 else f"{noun}s"])
        if self.whole:
            text += f", only part of the set's {self.whole}"
        if self.side and any(max(item.size) > self.side for item in self.items if item.size):
            text += f", the middle {self.side}×{self.side} of each"
        return text

    def first(self, count: int | None) -> "Dataset":
        return replace(self, items=self.items[:count])

    def only(self, side: str) -> "Dataset":
        """An unpaired set of the "dark" photos, or of the "clean" ones: each reference once, if there are any."""
        if side == "dark" or not self.paired:
            return replace(self, items=[Item(item.name, item.low, bits=item.bits) for item in self.items])
        references: dict[Path, Item] = {}
        for item in self.items:
            references.setdefault(item.scene, Item(item.name, item.scene, bits=item.bits))
        return replace(self, items=list(references.values()))

    def with_bits(self, bits: int | None) -> "Dataset":
        """The same set, with the depth of its 16-bit files stated: see `read_image`."""
        check_bits(bits)
        return replace(self, items=[replace(item, bits=bits) for item in self.items]) if bits else self

    def checked(self) -> "Dataset":
        """Read every image once. An unreadable one is left out and named; a pair of two sizes is an error."""

        def examine(item: Item) -> Item | str:
            try:
                return item.examine()[0]
            except SizeMismatch as error:
                return str(error)

        found, unreadable = for_each(examine, self.items, f"Checking {self.name}")
        items = [item for item in found if isinstance(item, Item)]
        if len(items) < len(found):
            raise SizeMismatch(next(line for line in found if isinstance(line, str)))
        if not items:
            raise UserError(f"no image of {self.name} could be read: {unreadable[0]}")
        return replace(self, items=items, unreadable=[*self.unreadable, *unreadable]).require_range()

    def require_range(self, *, clean: bool = False) -> "Dataset":
        """Refuse a checked set whose references, or its photos if they are `clean`, use a part of their 16 bits."""
        peaks = [item.peak for item in self.items if item.peak is not None]
        if (clean or self.paired) and len(peaks) == len(self):
            check_peak(f"the {'references' if self.paired else 'photos'} of {self.name} are", max(peaks))
        return self

    def unseen(self, digests: Collection[str]) -> list[Item]:
        """The items of a checked set that share no image with what these digests came from, nor its reference."""
        seen = {item.scene for item in self.items if any(one in digests for one in item.digests)}
        return [item for item in self.items if item.scene not in seen]

    def in_memory(self, side: int | None = None) -> "Dataset":
        """The same set, cut to `side` or else to each photo's share of memory."""
        return replace(self, side=side or max(math.isqrt(PIXEL_BUDGET // len(self)), SMALLEST_WINDOW))

    def load(self) -> Sequence[Case]:
        """All the items of a checked set, cut to its `side`. In a set without references, a photo is its own."""
        return _load(self.name, tuple(self.items), self.side)

    def require(self, *, side: int = 0, pairs: bool = False) -> "Dataset":
        """Refuse a checked set that lacks references, or has a photo under `side` × `side`."""
        if pairs and not self.paired:
            raise UserError(f"this needs references, and {self.name} has none: give a paired dataset")
        for item in self.items:
            if side and min(item.size) < side:
                raise UserError(f"{item.low} is smaller than the {side}×{side} crops that are cut from it: remove it")
        return self


def middle(image: np.ndarray, side: int | None) -> np.ndarray:
    """The middle `side`×`side` of an image, or as much of that as there is."""
    if side is None:
        return image
    top, left = (max(length - side, 0) // 2 for length in image.shape[:2])
    return image[top : top + side, left : left + side].copy()


@functools.lru_cache(maxsize=6)
def _load(name: str, items: Sequence[Item], side: int | None) -> list[Case]:
    images = ([middle(image, side) for image in item.read() if image is not None] for item in items)
    return [Case(item.name, pair[0], pair[-1], name) for item, pair in zip(items, images, strict=True)]
