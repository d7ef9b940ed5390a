"""IVHC's eight intensity classes, and the variance up to which a block of each may be noise."""

from dataclasses import dataclass

import numpy as np

from ....support.errors import UserError
from .blocks import Blocks

CLASSES, WIDTH, OVERLAP = 8, 32, 8
# A block's ratio is that of its variance to its high-frequency variance. White noise gives 1, and texture more.
PLAUSIBLE_RATIO, WHITE_RATIO = 0.95, 1.1
NEAR_BEST = 1.2  # a block supports its class up to this multiple of the class's best ratio
DARK, BRIGHT, PENALTY_WIDTH = 20, 235, 20  # beyond these means, clipping may have smoothed a block
TYPICAL_ONE_IN = 8  # the typical ratio is that of the block in so many with the least
ENOUGH_SUPPORT = 20  # blocks
MARGIN = 5  # added to every bound on a variance
NEARLY_FLAT, MOST_VARIANCE, MOST_LOW, FAR_WHITER = 10, 100, 25, 3  # when a noisier block may replace a flat one
NOTHING_FOUND = "ivhc finds no area that looks like noise in this image: use another method"


@dataclass(frozen=True)
class Classes:
    core: np.ndarray  # class × block: whether the block's mean is in the class,
    band: np.ndarray  # or within OVERLAP of it
    level: np.ndarray  # each class's likely noise variance
    typical_ratio: float  # of variance to high-frequency variance, in noise-like blocks
    white_count: int


def survey_classes(blocks: Blocks) -> Classes:
    """Find each class's most noise-like block, and let unreliable classes borrow from their neighbours."""
    mean, variance = blocks.mean, blocks.variance
    start = WIDTH * np.arange(CLASSES)[:, None]
    core = (start <= mean) & (mean < start + WIDTH)
    band = (start - OVERLAP < mean) & (mean < start + WIDTH + OVERLAP)
    ratio = (2 + variance) / (0.5 + blocks.high)
    plausible = (0.9 + variance) / (1 + blocks.high) > PLAUSIBLE_RATIO
    penalised = ratio * (1 + np.maximum(DARK - mean, mean - BRIGHT).clip(0) / PENALTY_WIDTH)
    table = np.stack([variance, blocks.low, ratio, penalised, plausible])
    best_ratio, bound = np.array([_most_noise_like(table[:, members]) for members in band]).T[..., None]
    own_level = (bound - MARGIN) / 2

    pooled = np.sort(ratio[np.nonzero(band & (variance < bound) & (ratio > PLAUSIBLE_RATIO))[1]])
    if not len(pooled):
        raise UserError(NOTHING_FOUND)
    typical = max(1.0, pooled[len(pooled) // TYPICAL_ONE_IN])

    limit = MARGIN + own_level * np.maximum(1.1, 1.75 / np.maximum(1, 0.7 * best_ratio / typical))
    support = band & (variance < limit) & (ratio < NEAR_BEST * best_ratio) & plausible
    likeness = np.minimum(1, (0.5 + typical) / (0.5 + best_ratio[:, 0])) - 1 / 3
    reliability = (1 - np.exp(-support.sum(1) / ENOUGH_SUPPORT)) * likeness.clip(0)
    if not reliability.any():
        raise UserError(NOTHING_FOUND)
    white_count = int((support & (ratio < WHITE_RATIO)).sum())
    return Classes(core, band, _borrow(own_level[:, 0], reliability), typical, white_count)


def _most_noise_like(table: np.ndarray) -> tuple[float, float]:
    """A class's best ratio and variance bound. The result depends on the blocks' order, so this is a plain loop."""
    best = bound = 2.0**18
    for variance, low, ratio, penalised, plausible in zip(*table.tolist(), strict=True):
        if penalised < best and variance < bound and plausible:
            best, bound = penalised, 1.4 * variance + MARGIN
        if bound < NEARLY_FLAT and variance < MOST_VARIANCE and low < MOST_LOW and FAR_WHITER * ratio < best:
            best, bound = ratio, 2 * variance + MARGIN
    return best, bound


def _borrow(own: np.ndarray, reliability: np.ndarray) -> np.ndarray:
    level = own.copy()
    for target in range(CLASSES):
        weights = np.zeros(CLASSES)
        weights[target] = 1.5 * reliability[target]
        for other in sorted(range(CLASSES), key=lambda j: (abs(j - target), -reliability[j], -j))[1:]:
            weights[other] = reliability[other] * (1 - weights.sum())
        level[target] = weights @ own / weights.sum()
        excess = np.divide(own, level, out=np.ones(CLASSES), where=level != 0) - 1
        weights *= np.exp(-excess.clip(0) / 4)
        level[target] = weights @ own / weights.sum()
    return level
