"""BM3D on a whole image: its two stages, cut into tiles for threads."""

import functools
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import cv2
import numpy as np
import pywt
from numpy.typing import DTypeLike

from ....support.arrays import check_image, from_float, to_float, white_level
from ....support.errors import UserError
from ....support.executors import open_executor, ordered_map
from .blocks import SIDE
from .filtering import filter_tile
from .matching import SEARCH_RADIUS, STEP

if TYPE_CHECKING:
    import torch

Image = TypeVar("Image", np.ndarray, "torch.Tensor")

TILE = 128  # pixels of reference blocks' corners along a tile's side
FRAME = TILE + 2 * SEARCH_RADIUS + SIDE  # with all that those blocks can reach
MIN_LEVEL, MAX_VALUE = 1e-7, 1e6  # on 0..1: what float32 can square, invert and sum
WINDOW = np.kaiser(SIDE, 2).astype(np.float32)
# Orthonormal, so that white noise keeps its level. The first row is the luminance.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


@dataclass(frozen=True)
class Stage:
    """The rows of `basis` transform a block's side. The hard threshold, or the Wiener noise level, is `strength`·σ."""

    basis: np.ndarray
    group_size: int
    strength: float

    @functools.cached_property
    def bases(self) -> np.ndarray:
        forward = self.basis / np.linalg.norm(self.basis, axis=1, keepdims=True)
        backward = WINDOW[:, None] * np.linalg.inv(forward)
        return np.array([forward, forward.T, backward, backward.T], np.float32)


def _wavelet_basis() -> np.ndarray:
    coarse, details = np.eye(SIDE), []
    while len(coarse) > 1:
        coarse, detail = pywt.dwt(coarse, "bior1.5", "periodization", axis=0)
        details.append(detail)
    return np.vstack([coarse, *details])


HARD = Stage(_wavelet_basis(), 16, 2.7)
WIENER = Stage(np.cos(np.pi / SIDE * np.outer(np.arange(SIDE), np.arange(SIDE) + 0.5)), 32, 1.0)


def bm3d(image: Image, sigma: Any, *, workers: int | None = None) -> Image:
    """Remove white Gaussian noise by block matching and 3-D filtering.

    The method is that of Dabov, Foi, Katkovnik and Egiazarian, "Image denoising by sparse 3-D transform-domain
    collaborative filtering", IEEE Transactions on Image Processing, 2007. Colour is filtered in an opponent basis.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1, or an N×C×H×W float tensor on 0..1 with
            one or three channels. A tensor is denoised on the CPU and returned to its device.
        sigma: The noise's standard deviation in the image's own units, so that 25 for uint8 is 25/255 for floats. It
            is a number from 0 up, or an H×W map. For a tensor it may also be N×1×H×W.
        workers: The number of threads, by default one for each core. The result does not depend on it.

    Returns:
        The denoised image, with the input's shape, type and kind.

    Raises:
        UserError: If the image has another layout or holds NaN, or `sigma` is negative or has another shape.

    Examples:
        >>> import numpy as np
        >>> from lowlight.baselines.denoise import bm3d
        >>> noisy = np.random.default_rng(0).normal(0.5, 0.1, (64, 64))
        >>> bool(bm3d(noisy, 0.1).std() < 0.01)
        True
    """
    if not isinstance(image, np.ndarray) and hasattr(image, "detach"):
        return _denoise_batch(image, sigma, workers)
    check_image(image)  # type: ignore[arg-type]
    return denoise(image, sigma, workers)


def _denoise_batch(batch: Any, sigma: Any, workers: int | None) -> Any:
    import torch

    from ....support.tensors import check_batch, to_array, to_tensor

    check_batch(batch)
    level = torch.as_tensor(sigma).detach().float().cpu().numpy()
    levels = level[:, 0] if level.shape == (len(batch), 1, *batch.shape[2:]) else [level] * len(batch)
    images = (to_array(one[None].float()) for one in batch)
    clean = (denoise(x if x.shape[2] == 3 else x[..., 0], s, workers) for x, s in zip(images, levels, strict=True))
    return torch.cat([to_tensor(image) for image in clean]).to(batch)


def denoise(image: Any, sigma: Any, workers: int | None = None) -> Any:
    """`bm3d` for an array that needs no checks. Its floats may pass white, up to MAX_VALUE."""
    height, width = image.shape[:2]
    padding = [(0, max(SIDE - side, -side % STEP)) for side in (height, width)]
    levels = _block_levels(sigma, image, padding)
    noisy = np.pad(np.atleast_3d(image), [*padding, (0, 0)], "symmetric")
    with open_executor(workers) as (executor, count):
        pilot = _run_stage(HARD, noisy, None, levels, np.float32, executor, count)
        clean = _run_stage(WIENER, noisy, pilot, levels, image.dtype, executor, count)
    return np.ascontiguousarray(clean[:height, :width]).reshape(image.shape)


def _block_levels(sigma: Any, image: np.ndarray, padding: list[tuple[int, int]]) -> np.ndarray:
    """The root mean square of sigma over each reference block, on 0..1."""
    level = np.asarray(sigma, np.float32) / np.float32(white_level(image.dtype))
    if level.shape not in ((), image.shape[:2]):
        raise UserError(f"sigma must be a number or a map of shape {image.shape[:2]}, not {level.shape}")
    if not (level.min() >= 0 and level.max() <= MAX_VALUE):
        raise UserError("sigma must be finite and not negative")
    rows, columns = ((side + extra) // STEP for side, (_, extra) in zip(image.shape, padding, strict=False))
    if level.ndim:
        cells = cv2.resize(np.pad(level**2, padding, "symmetric"), (columns, rows), interpolation=cv2.INTER_AREA)
        level = np.sqrt((cells[:-1, :-1] + cells[:-1, 1:] + cells[1:, :-1] + cells[1:, 1:]) / 4)
    return np.broadcast_to(np.maximum(level, MIN_LEVEL), (rows - 1, columns - 1))


def _run_stage(
    stage: Stage,
    noisy: np.ndarray,
    pilot: np.ndarray | None,
    levels: np.ndarray,
    dtype: DTypeLike,
    executor: Executor,
    count: int,
) -> np.ndarray:
    """Add up the tiles in a fixed order, holding the sums of only one row of tiles at a time."""
    height, width, channels = noisy.shape
    tops, lefts = (range(0, blocks * STEP, TILE) for blocks in levels.shape)
    work = functools.partial(_filter, stage, noisy, pilot, levels)
    tiles = ordered_map(executor, work, ((top, left) for top in tops for left in lefts), ahead=4 * count)
    result = np.empty(noisy.shape, dtype)
    band = np.zeros((2, channels, FRAME, lefts[-1] + FRAME), np.float32)
    for top in tops:
        for left in lefts:
            band[..., left : left + FRAME] += next(tiles)
        start, stop = max(top - SEARCH_RADIUS, 0), height if top == tops[-1] else top - SEARCH_RADIUS + TILE
        sums, weights = band[
            ..., start - top + SEARCH_RADIUS : stop - top + SEARCH_RADIUS, SEARCH_RADIUS : SEARCH_RADIUS + width
        ]
        pixels = cv2.transform(cv2.merge(list(sums / weights)), OPPONENT.T) if channels == 3 else (sums / weights)[0]
        result[start:stop] = from_float(np.atleast_3d(pixels), dtype)
        band[:, :, :-TILE] = band[:, :, TILE:]
        band[:, :, -TILE:] = 0
    return result


def _filter(
    stage: Stage, noisy: np.ndarray, pilot: np.ndarray | None, levels: np.ndarray, corner: tuple[int, int]
) -> np.ndarray:
    """One tile's weighted sums and weights: 2×C×FRAME×FRAME."""
    top, left = corner
    level = stage.strength * levels[top // STEP : (top + TILE) // STEP, left // STEP : (left + TILE) // STEP]
    frame = _cut_frame(noisy, top, left)
    guide = frame if pilot is None else _cut_frame(pilot, top, left)
    totals = np.zeros((2, *frame.shape), np.float32)
    filter_tile(frame, guide, pilot is not None, level, stage.group_size, stage.bases, *totals)
    for corners in totals[1]:  # spread each block's weight from its corner over its window
        corners[:] = cv2.sepFilter2D(
            corners, -1, WINDOW, WINDOW, anchor=(SIDE - 1,) * 2, borderType=cv2.BORDER_CONSTANT
        )
    return totals


def _cut_frame(image: np.ndarray, top: int, left: int) -> np.ndarray:
    """A tile and its surroundings as opponent planes, infinite outside the image so that nothing matches there."""
    y, x = max(SEARCH_RADIUS - top, 0), max(SEARCH_RADIUS - left, 0)
    pixels = to_float(
        image[
            top - SEARCH_RADIUS + y : top - SEARCH_RADIUS + FRAME,
            left - SEARCH_RADIUS + x : left - SEARCH_RADIUS + FRAME,
        ]
    )
    height, width, channels = pixels.shape
    frame = np.full((channels, FRAME, FRAME), np.inf, np.float32)
    planes = cv2.transform(pixels, OPPONENT) if channels == 3 else pixels
    frame[:, y : y + height, x : x + width] = planes.transpose(2, 0, 1)
    return frame
