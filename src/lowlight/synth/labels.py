"""Telling a labelled dataset's photos from its masks and annotations."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from itertools import accumulate
from pathlib import Path

import numpy as np

from ..data.formats import IMAGE_SUFFIXES
from ..data.images import read_image
from ..datasets.words import DARK, role, words
from ..support.errors import UserError

MAP_WORDS = frozenset({
    "ann", "anno", "annot", "annotation", "annotations", "depth", "disp", "disparity", "flow", "ids", "instance",
    "instances", "labels", "mask", "masks", "matte", "mattes", "panoptic", "pixelmaps", "seg", "segm",
    "segmentation", "segmentations", "semantic", "stuffthingmaps", "trimap", "trimaps",
})  # fmt: skip
REFERENCE_WORDS = frozenset({"gt", "groundtruth", "label", "truth"})  # of masks, and of a pair's bright side too
PHOTO_WORDS = frozenset({"image", "images", "img", "imgs", "photos", "rgb", "frames"})
ANNOTATION_SUFFIXES = frozenset({".csv", ".json", ".txt", ".xml"})
LOSSLESS_SUFFIXES = frozenset({".bmp", ".gif", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff"})
SAMPLED = 5  # of the images of one kind, which all get the verdict of most of these
FLAT_SHARE = 0.85  # of a mask's pixels equal their neighbour,
FEW_COLOURS = 64  # or else it has at most this many colours
PALETTE = 256  # the most colours in a mask that is not named as one
COUNTED_SIDE = 256  # colours are counted on a grid of about this side
SEARCHED_BYTES = 2**16  # of a JSON file, for COCO's keys


def find_masks(root: Path, images: Collection[Path]) -> list[Path]:
    """The images below `root` that are labels: masks, and maps of depth or flow.

    A name alone does not decide, as `with_mask` may be a class of photos. Nor does flatness, which a drawing has too.
    """
    kinds: dict[tuple, list[Path]] = defaultdict(list)
    for path in images:
        ending = words(path.stem)[-1:] if not path.stem[-1].isdigit() and any(map(str.isdigit, path.stem)) else ()
        kinds[path.parent, path.suffix.lower(), _label_word(path.relative_to(root)), ending].append(path)
    by_stem = defaultdict(list)
    for path in images:
        by_stem[path.stem].append(path)

    def is_mask(path: Path, word: str | None) -> bool:
        lossless = path.suffix.lower() in LOSSLESS_SUFFIXES
        if word:
            image = _read(path)
            return image is not None and (_is_flat(image) or (word in MAP_WORDS and lossless and _is_map(image)))
        # With no word for it, as in CamVid's 0001_L.png, it must be a few flat colours that cover another image.
        stems = accumulate(path.stem.split("_"), "{}_{}".format)
        others = [other for stem in stems for other in by_stem.get(stem, ()) if other != path][:SAMPLED]
        if not (others and lossless) or role(path.relative_to(root).as_posix()) == DARK:  # black is flat too
            return False
        if (image := _read(path)) is None or not _is_flat(image) or _colours(image) > PALETTE:
            return False
        return any(one is not None and one.shape == image.shape and not _is_flat(one) for one in map(_read, others))

    masks = []
    for (_, _, word, _), paths in kinds.items():
        some = paths[:: math.ceil(len(paths) / SAMPLED)]
        if sum(is_mask(path, word) for path in some) > len(some) / 2:
            masks += paths
    return masks


def find_labels(root: Path, files: Collection[Path]) -> list[Path]:
    """The text files below `root` that are named after an image or as labels, or if there are none, the masks."""
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    stems, named = {path.stem for path in images}, MAP_WORDS | {"label"}
    annotations = [
        path
        for path in files
        if path.suffix.lower() in ANNOTATION_SUFFIXES
        and "settings" not in path.relative_to(root).parts  # `toolkit darken` writes those
        and (path.stem in stems or named & {*words(path.relative_to(root).as_posix())} or _is_coco(path))
    ]
    return annotations or find_masks(root, images)


def _is_coco(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return False
    with path.open("rb") as file:
        return bool(re.search(rb'"(annotations|categories|file_name)"\s*:', file.read(SEARCHED_BYTES)))


def _label_word(relative: Path) -> str | None:
    """The nearest word in the path that speaks of labels, unless a folder of photos is nearer."""
    for depth, name in enumerate((relative.stem, *reversed(relative.parent.parts))):
        found = {*words(name)}
        if label := sorted(found & MAP_WORDS) or sorted(found & REFERENCE_WORDS):
            return label[0]
        if depth and found & PHOTO_WORDS:
            break
    return None


def _read(path: Path) -> np.ndarray | None:
    try:
        return read_image(path)
    except UserError:
        return None


def _colours(image: np.ndarray) -> int:
    step = max(1, max(image.shape) // COUNTED_SIDE)
    return len(np.unique(image[::step, ::step].astype(np.int64) @ (1, 2**16, 2**32)))


def _is_flat(image: np.ndarray) -> bool:
    return bool(_colours(image) <= FEW_COLOURS or (image[:, 1:] == image[:, :-1]).all(2).mean() > FLAT_SHARE)


def _is_map(image: np.ndarray) -> bool:
    """Measurements are stored as grey or in 16 bits."""
    return image.dtype == np.uint16 or not np.diff(image).any()
