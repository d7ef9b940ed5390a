"""Working on a picture with transparent parts, so that only what can be seen counts."""

import math

import cv2
import numpy as np

from ..support.errors import UserError

MIRRORED = 8  # pixels beyond the outline that continue the picture
TILES = (128, 64, 32, 16)  # all on JPEG's grid
LEAST_COVER = 0.7  # of the visible area: the largest tiles that cover this much are taken


def solid(alpha: np.ndarray) -> np.ndarray:
    """Where the picture is at least half as opaque as it gets. In a fainter fringe, colours mean little."""
    return alpha > alpha.max() // 2


def fill_hidden(image: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    """The image with its transparent pixels made up from the others, so that a method meets no false edge or tone.

    They mirror the picture near its outline, and further out repeat its pixels, which keeps its histogram.
    """
    if alpha is None or alpha.all() or not alpha.any():
        return image
    seen, hidden = solid(alpha), alpha == 0
    distance, labels = cv2.distanceTransformWithLabels(
        (~seen).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    filled, sources = image.copy(), np.flatnonzero(seen)
    filled[hidden] = image.reshape(-1, 3)[sources[np.linspace(0, len(sources) - 1, hidden.sum()).astype(np.intp)]]
    near = np.nonzero(hidden & (distance <= MIRRORED))
    edge = np.unravel_index(sources[labels[near].astype(np.intp) - 1], seen.shape)
    rows, columns = ((2 * on - off).clip(0, size - 1) for on, off, size in zip(edge, near, seen.shape, strict=True))
    filled[near] = np.where(seen[rows, columns, None], image[rows, columns], image[edge])
    return filled


def visible_part(image: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    """The visible squares of the image, set side by side, for measuring."""
    if alpha is None or (seen := solid(alpha)).all():
        return image
    for side in TILES:
        rows, columns = len(image) // side, image.shape[1] // side
        whole = seen[: rows * side, : columns * side].reshape(rows, side, columns, side).all((1, 3))
        if whole.sum() * side**2 > LEAST_COVER * seen.sum():
            break
    if not whole.any():
        raise UserError(f"it has no {side}×{side} square that is not transparent, which is too little to measure")
    tiles = image[: rows * side, : columns * side].reshape(rows, side, columns, side, 3).swapaxes(1, 2)[whole]
    down = math.isqrt(len(tiles))
    across = len(tiles) // down
    return tiles[: down * across].reshape(down, across, side, side, 3).swapaxes(1, 2).reshape(down * side, -1, 3)


def visible_corners(alpha: np.ndarray, side: int) -> np.ndarray:
    """For each top left corner that a square of this side can have, whether all of the square is visible."""
    shrunk = cv2.erode(solid(alpha).view(np.uint8), np.ones((side, side), np.uint8), anchor=(0, 0))
    return shrunk[: len(alpha) - side + 1, : alpha.shape[1] - side + 1].astype(bool)
