"""What in a file is not the camera's picture: borders, captions and transparent areas. Lamps go with them."""

import cv2
import numpy as np

from ...data.transparency import solid
from .measuring import UNIT

BURNT = 250  # grey levels
DARK = 64  # the median of a dark photo is below this
STRAY_PIXELS = 2  # a unit may have so many white ones


def usable_units(photo: np.ndarray, alpha: np.ndarray | None = None) -> np.ndarray:
    """Whether each unit of an H×W×3 uint8 photo, and all beside it, came from the sensor."""
    rows, columns = photo.shape[0] // UNIT, photo.shape[1] // UNIT

    def shares(marked: np.ndarray) -> np.ndarray:
        whole = marked[: rows * UNIT, : columns * UNIT].astype(np.float32)
        return cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA)

    def extremes(combine: np.ufunc) -> np.ndarray:
        down = combine.reduce(photo[: rows * UNIT, : columns * UNIT].reshape(rows, UNIT, columns, UNIT, 3), 1)
        return combine.reduce(down, 2)

    darkest, brightest = extremes(np.minimum), extremes(np.maximum)
    constant = (darkest == brightest).all(2)
    white = shares(cv2.inRange(photo, np.full(3, BURNT), np.full(3, 255)) > 0) > STRAY_PIXELS / UNIT**2
    # In a bright photo, noise alone may reach white in one channel.
    coloured = (brightest.max(2) >= BURNT) & (np.median(photo[::8, ::8]) < DARK)
    foreign = constant | white | coloured
    # A bar ends somewhere within the next line of units.
    foreign[_with_neighbours(constant.all(1))] = True
    foreign[:, _with_neighbours(constant.all(0))] = True
    # A border may be thinner than a unit.
    foreign[_blank_lines(photo, rows)] = True
    foreign[:, _blank_lines(photo.swapaxes(0, 1), columns)] = True
    if alpha is not None:
        foreign |= shares(~solid(alpha)) > 0
    return cv2.dilate(foreign.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0


def _with_neighbours(marked: np.ndarray) -> np.ndarray:
    return np.convolve(marked, np.ones(3))[1:-1] > 0


def _blank_lines(photo: np.ndarray, count: int) -> list[int]:
    """The first and the last row of units, if the photo's edge there is of one colour."""
    return [unit for line, unit in ((0, 0), (-1, count - 1)) if not np.ptp(photo[line], axis=0).any()]
