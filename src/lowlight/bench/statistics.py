"""How far a mean can be trusted, and whether one method really beats the others."""

from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from .tables import Cell

RESAMPLES = 8192
CHUNKS = 16  # in which they are drawn, to bound the memory
SIGNIFICANCE = 0.05
MANY = 1000  # past this many values, resampling only finds the normal law, slowly
LEGEND = (
    "Brackets: bootstrap 95 % interval of the mean. * marks a clear winner: it beats every other method in a paired "
    "test at 5 %. A best mean without * may be chance."
)


def interval(values: ArrayLike) -> tuple[float, float]:
    """The percentile bootstrap's 95 % interval of the mean, the same on every call. One value has none: NaN."""
    values = np.asarray(values, float)
    if values.size < 2:
        return np.nan, np.nan
    if values.size > MANY:
        half_width = NormalDist().inv_cdf(0.975) * values.std() / np.sqrt(values.size)
        return float(values.mean() - half_width), float(values.mean() + half_width)
    random = np.random.default_rng(0)
    means = [random.choice(values, (RESAMPLES // CHUNKS, values.size)).mean(1) for _ in range(CHUNKS)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def paired_p_value(first: ArrayLike, second: ArrayLike) -> float:
    """The two-sided p-value of the mean difference, by flipping the signs of the pairs' differences.

    It assumes no distribution. It is exact up to 13 pairs, and five pairs or fewer can never reach 5 %.
    """
    differences = np.subtract(first, second, dtype=float)
    count = differences.size
    if count > MANY:
        return 2 * NormalDist().cdf(-abs(differences.sum()) / (np.linalg.norm(differences) or 1))
    if 2**count <= RESAMPLES:
        flips = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
    else:
        flips = np.random.default_rng(0).integers(2, size=(RESAMPLES, count), dtype=np.int8)
        flips[0] = 0  # the observed signs count as one draw
    totals = np.einsum("ij,j->i", 1 - 2 * flips, differences)
    return float(np.mean(np.abs(totals) >= abs(totals[0]) * (1 - 1e-9)))


def clear_winner(scores: pd.DataFrame, *, higher_is_better: bool = True) -> str | None:
    """The column with the best mean, if it beats each other one over the rows (images or seeds) that they share."""
    scores = scores.dropna()
    if scores.empty or scores.shape[1] < 2:
        return None
    best = scores.mean().idxmax() if higher_is_better else scores.mean().idxmin()
    rivals = scores.columns.drop(best)
    return best if all(paired_p_value(scores[best], scores[rival]) < SIGNIFICANCE for rival in rivals) else None


def mean_cell(mean: float, low: float, high: float, digits: int, *, clear: bool = False) -> Cell:
    """A mean above its interval, starred if it is a clear winner. `LEGEND` explains it."""
    detail = "" if np.isnan(low) else f"[{low:.{digits}f}, {high:.{digits}f}]"
    return Cell(f"{mean:.{digits}f}" + ("*" if clear else ""), mean, detail)
