"""Pyatykh, Hesser and Zheng 2013, as the first author's program behaves.

The smallest eigenvalues of the patch covariance all equal σ². Patches of high variance are left out until the bottom
of the spectrum is as flat as sampling error allows.
"""

import math

import torch
from torch.nn import functional

from ...support.errors import UserError
from .patches import box_sum, chosen_moments, covariance, patch_table
from .planes import argsort, mean_over_channels, require_side

SIDE = 5
SATURATED_ALLOWED = 2
CEILING_QUANTILE, CEILING_FACTOR = 0.0005, 3.1
AGREEING, FLATNESS = 7, 49
KEPT_SHARES = [1 - 0.05 * level for level in range(19)]
ROUNDS, TOLERANCE = 10, 1e-6


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W on 0..1 -> N noise levels, each the mean over its channels."""
    require_side(batch, SIDE + 1, "pyatykh")
    return mean_over_channels(batch, _level)


def _level(plane: torch.Tensor) -> float:
    if plane.max() == plane.min():
        return 0.0
    variances = _patch_variances(plane)
    order = argsort(variances)[: int(variances.isfinite().count_nonzero())]
    counts = [_rank(share, len(order)) for share in KEPT_SHARES]
    if counts[-1] <= SIDE**2:
        raise UserError("pyatykh finds too few patches free of pure black and white: use a larger image, or adaptive")
    ceiling = CEILING_FACTOR * variances[order[_rank(CEILING_QUANTILE, len(order))]].item()
    spectra = _nested_spectra(patch_table(plane, SIDE), order, counts)

    variance = ceiling
    for _ in range(ROUNDS if ceiling >= TOLERANCE else 0):
        for count, spectrum in zip(counts, spectra, strict=True):
            lowest, spread = spectrum[0], spectrum[AGREEING - 1] - spectrum[0]
            if lowest < TOLERANCE or (spread < FLATNESS * variance / math.sqrt(count) and lowest < ceiling):
                break
        previous, variance = variance, min(lowest, ceiling)
        if abs(variance - previous) < TOLERANCE:
            break
    return math.sqrt(max(variance, 0))


def _rank(share: float, count: int) -> int:
    return math.floor(share * (count - 1) + 0.5)


def _patch_variances(plane: torch.Tensor) -> torch.Tensor:
    """The variance of each row of the patch table, or infinity if the patch is saturated or out of bounds."""
    used = plane[:-1, :-1]  # the program never reads the last row and column
    variances = box_sum(used.square(), SIDE, SIDE).sub_(box_sum(used, SIDE, SIDE).square_(), alpha=1 / SIDE**2)
    saturated = box_sum(((used == 0) | (used == 255)).byte(), SIDE, SIDE) > SATURATED_ALLOWED
    return functional.pad(
        variances.div_(SIDE**2).masked_fill_(saturated, math.inf), (0, SIDE), value=math.inf
    ).flatten()


def _nested_spectra(table: torch.Tensor, ranked: torch.Tensor, counts: list[int]) -> list[list[float]]:
    """The eigenvalues of the covariance of the first `count` ranked patches, for each of the descending counts."""
    first, second = chosen_moments(table, ranked[:0])
    matrices, done = [], 0
    for count in reversed(counts):
        more_first, more_second = chosen_moments(table, ranked[done:count])
        first, second, done = first + more_first, second + more_second, count
        matrices.append(covariance(first, second, count))
    return torch.linalg.eigvalsh(torch.stack(matrices[::-1])).tolist()
