"""Pyatykh, Hesser and Zheng 2013, as the first author's program behaves.

The smallest eigenvalues of the patch covariance all equal σ². Patches of high variance are left out until the bottom
of the spectrum is as flat as sampling error allows.
"""

import math
from itertools import pairwise

import torch

from ...support.errors import UserError
from .patches import box_sum, chosen_moments, covariance, patch_map
from .planes import mean_over_channels, require_side, sort

SIDE = 5
SATURATED_ALLOWED = 2  # pure black or white pixels in a patch
CEILING_QUANTILE, CEILING_FACTOR = 0.0005, 3.1  # σ² is at most this multiple of that quantile of the patches' variances
AGREEING, FLATNESS = 7, 49  # the m smallest eigenvalues must lie within T·σ²/√N
KEPT_SHARES = [1 - 0.05 * level for level in range(19)]
ROUNDS, TOLERANCE = 10, 1e-6


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W on 0..1 -> N noise levels, each the mean over its channels."""
    require_side(batch, SIDE + 1, "pyatykh")
    return mean_over_channels(batch, _level)


def _level(plane: torch.Tensor) -> float:
    if plane.max() == plane.min():
        return 0.0
    # The program never reads the last row and column.
    variances = patch_map(plane[:-1], SIDE, lambda band: _patch_variances(band[:, :-1]))
    order = _rising_order(variances)[: int((variances < math.inf).count_nonzero())]
    counts = [_rank(share, len(order)) for share in KEPT_SHARES]
    if counts[-1] <= SIDE**2:
        raise UserError("pyatykh finds too few patches free of pure black and white: use a larger image, or adaptive")
    ceiling = CEILING_FACTOR * variances[order[_rank(CEILING_QUANTILE, len(order))]].item()
    spectra = _nested_spectra(plane, order, counts)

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


def _rising_order(values: torch.Tensor) -> torch.Tensor:
    """An argsort, with ties in raster order. It takes a fraction of the time, as it never looks a value up.

    Doubles that are not negative keep their order when read as integers. Each one's place replaces its lowest bits.
    """
    mask = (1 << len(values).bit_length()) - 1
    keys = (values.view(torch.int64) & ~mask).add_(torch.arange(len(values), device=values.device))
    return sort(keys).bitwise_and_(mask)


def _patch_variances(band: torch.Tensor) -> torch.Tensor:
    """Each patch's variance, or infinity if it is saturated."""
    variances = box_sum(band.square(), SIDE, SIDE).sub_(box_sum(band, SIDE, SIDE).square_(), alpha=1 / SIDE**2)
    saturated = box_sum(((band == 0) | (band == 255)).byte(), SIDE, SIDE) > SATURATED_ALLOWED
    return variances.div_(SIDE**2).masked_fill_(saturated, math.inf)


def _nested_spectra(plane: torch.Tensor, ranked: torch.Tensor, counts: list[int]) -> list[list[float]]:
    """The eigenvalues of the covariance of the first `count` ranked patches, for each of the descending counts."""
    rising = counts[::-1]
    shells = [sort(ranked[start:stop]) for start, stop in pairwise([0, *rising])]
    firsts, seconds = (sums.cumsum(0) for sums in chosen_moments(plane, SIDE, shells))
    return torch.linalg.eigvalsh(torch.stack(list(map(covariance, firsts, seconds, rising)))).tolist()[::-1]
