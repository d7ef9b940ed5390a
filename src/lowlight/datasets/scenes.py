"""Whether two photos show one scene."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..support.arrays import to_float

SIDE = 64
# Correlations of fine and coarse structure. Unrelated photos stay below about 0.4 and 0.5, true pairs above them.
RELATED = (0.4, 0.5)
BANDS = ((1.0, 3.0), (1.5, 4.0))  # pixels: the fine and the coarse structure are differences of these Gaussians
CONTRAST_WINDOW, CONTRAST_FLOOR = 1.5, 0.1  # of a band's outer width, and of its mean power
BLANK = 1e-4  # of the brightest value: a frame whose values span less has no structure
THUMBNAIL, ONLY_NOISE = 8, 0.02  # two photos are equal if thumbnails of this side differ by less than this, on 0..1
KEYPOINT_SIDE = 512
KEYPOINTS = 500
RATIO = 0.8  # Lowe 2004, section 7.1
HOMOGRAPHY_POINTS, INLIER_PIXELS = 4, 4.0
FEWEST_INLIERS = 20  # chance gives about five
CANDIDATES = 5  # of the photos that share the most keypoints with one, so that the time is not quadratic


def differ(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two signatures are of different views. A blank frame has no structure, and so says nothing."""
    return bool(first.any() and second.any() and ((first * second).sum(axis=(1, 2)) < RELATED).all())


def agree(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two photos are equal but for noise, which in a plain view may be all the structure that there is."""
    coarse = [
        cv2.resize(to_float(image), (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA) for image in (first, second)
    ]
    return bool((coarse[0] - coarse[1]).std(axis=(0, 1)).mean() < ONLY_NOISE)


def signature(image: np.ndarray) -> np.ndarray:
    """2×SIDE×SIDE: the fine and the coarse structure, each of unit length.

    Ranks undo any tone curve. The band-pass drops the layout that unrelated photos share, such as sky over ground.
    """
    grey = cv2.resize(image.sum(axis=2, dtype=np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    if np.ptp(grey) <= BLANK * grey.max():
        return np.zeros((2, SIDE, SIDE), np.float32)
    _, places, counts = np.unique(grey, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places].reshape(SIDE, SIDE).astype(np.float32)
    bands = []
    for inner, outer in BANDS:
        band = cv2.GaussianBlur(ranks, (0, 0), inner) - cv2.GaussianBlur(ranks, (0, 0), outer)
        power = band * band
        local_power = cv2.GaussianBlur(power, (0, 0), CONTRAST_WINDOW * outer)
        band /= np.sqrt(local_power + CONTRAST_FLOOR * power.mean())  # so that no one edge decides
        band -= band.mean()
        bands.append(band / np.linalg.norm(band))
    return np.stack(bands)


class Keypoints(NamedTuple):
    places: np.ndarray  # N×2
    descriptors: np.ndarray  # N×128


def find_keypoints(image: np.ndarray) -> Keypoints:
    """SIFT (Lowe 2004) on a small copy, equalised so that exposure does not matter."""
    scale = min(1, KEYPOINT_SIDE / max(image.shape))
    size = [max(1, round(scale * side)) for side in image.shape[1::-1]]
    grey = cv2.resize(image.sum(axis=2, dtype=np.float32), size, interpolation=cv2.INTER_AREA)
    grey = cv2.equalizeHist((grey * (255 / max(grey.max(), 1))).astype(np.uint8))
    points, descriptors = cv2.SIFT.create(KEYPOINTS).detectAndCompute(grey, None)
    descriptors = np.asarray(descriptors if points else np.empty((0, 128)), np.uint8)
    return Keypoints(np.array([point.pt for point in points], np.float32), descriptors)


def moved_views(photos: Sequence[Keypoints], others: Sequence[Keypoints]) -> Iterator[tuple[int, int, int]]:
    """The places of a photo and of another that show one scene from two viewpoints, and how many keypoints say so."""
    usable = [place for place, other in enumerate(others) if len(other.places) >= FEWEST_INLIERS]
    index = cv2.FlannBasedMatcher()
    index.add([others[place].descriptors.astype(np.float32) for place in usable])
    for place, photo in enumerate(photos):
        if usable and len(photo.places) >= FEWEST_INLIERS:
            votes = Counter[int]()
            for nearest in index.knnMatch(photo.descriptors.astype(np.float32), CANDIDATES + 1):
                votes.update({usable[one.imgIdx] for one in nearest if one.distance < RATIO * nearest[-1].distance})
            for other, _ in votes.most_common(CANDIDATES):
                if (inliers := count_inliers(photo, others[other])) >= FEWEST_INLIERS:
                    yield place, other, inliers


def count_inliers(first: Keypoints, second: Keypoints) -> int:
    """How many distinct keypoints one homography carries onto their matches."""
    nearest = cv2.BFMatcher().knnMatch(first.descriptors.astype(np.float32), second.descriptors.astype(np.float32), 2)
    # One match for each place, as a homography that squeezes everything into a point would fit them all.
    matches = {
        tuple(second.places[best.trainIdx]): first.places[best.queryIdx]
        for best, next_best in nearest
        if best.distance < RATIO * next_best.distance
    }
    if len(matches) < HOMOGRAPHY_POINTS:
        return 0
    _, inliers = cv2.findHomography(
        np.array(list(matches.values())), np.array(list(matches)), cv2.RANSAC, INLIER_PIXELS
    )
    return int(inliers.sum())
