"""IVHC's choice of the best cluster, and the noise level that follows from it."""

import math

import numpy as np

from .blocks import Blocks
from .classes import Classes
from .clusters import Clusters

FEWEST_BLOCKS = 7, 11  # the range of the size from which a cluster is a point of the noise's curve
SIMILAR = 1.1  # such a cluster's ratios are under this multiple of the best one's
UNIFORM = 0.195  # the most deviation of the points' variances, as a share of their mean
# Weak and strong noise look white up to these ratios to the high-frequency variance, given enough white blocks.
WEAK_RATIO, WEAK_BLOCKS_PER_SIZE, WEAK_LEVELS = 1.15, 5, (4, 6)
STRONG_RATIO, STRONG_BLOCKS = 1.05, 100
WEAK_CORRECTION, CORRECTION = 0.95, 0.985


def noise_level(clusters: Clusters, blocks: Blocks, classes: Classes) -> float:
    """σ_p: the best cluster's deviation, or a blend with the high-frequency variances if the noise looks white."""
    merit = _merit(clusters, blocks, classes.typical_ratio)
    winners = []
    for group in np.unique(clusters.group):
        members = np.flatnonzero(clusters.group == group)
        winners.append(members[(merit[members] + _score_in_class(clusters[members], blocks)).argmax()])
    best = clusters[winners[(merit[winners] + _score_in_image(clusters[winners], blocks)).argmax()]]

    least_size = min(max(math.floor(best.blocks / 1.5 + 0.5), FEWEST_BLOCKS[0]), FEWEST_BLOCKS[1])
    variance, high = _noise_points(clusters, best, least_size)
    processing = max(1, np.mean((variance + 0.01) / (high + 0.01)))
    uniform = blocks.scale < 3 and (len(variance) == 1 or variance.std(ddof=1) < UNIFORM * variance.mean())
    deviation = math.sqrt(best.variance)
    start, end = WEAK_LEVELS
    if (
        uniform
        and processing < WEAK_RATIO
        and classes.white_count > WEAK_BLOCKS_PER_SIZE * least_size
        and deviation < end
    ):
        share = max(deviation - start, 0) / (end - start)
        return WEAK_CORRECTION * math.sqrt(share * variance.min() + (1 - share) * high.min())
    if uniform and processing < STRONG_RATIO and classes.white_count > STRONG_BLOCKS:
        share = 20 * (processing - 1)
        robust = min(1, 0.97 + 0.0008 * deviation) * math.sqrt(np.sort(high)[len(high) // 4])
        return CORRECTION * share * deviation + (1 - share) * robust
    return CORRECTION * deviation


def _closeness(value: np.ndarray, wanted: np.ndarray, width: float) -> np.ndarray:
    return np.exp(-(((value - wanted) / (wanted + 1e-10)) ** 2) / width)


def _small_size_factor(clusters: Clusters) -> np.ndarray:
    return 1 + np.exp(-clusters.blocks / 5)


def _least(ratios: np.ndarray) -> float:
    return min(max(ratios.min(), 1), 1000)


def _merit(clusters: Clusters, blocks: Blocks, typical_ratio: float) -> np.ndarray:
    """The part of a cluster's score that does not depend on its rivals."""
    size, intensity, variance = clusters.blocks, clusters.intensity, clusters.variance
    expected = 2 * typical_ratio * variance + 1e-4
    evenness = np.exp(-clusters.variance_spread / expected) + np.exp(-(clusters.intensity_spread**2) / expected)
    merit = 1 - np.exp(-3 * size / blocks.reference_size) + (1 - np.exp((1 - size) / 15)) * evenness
    merit += np.exp(-(variance - 256).clip(0) / 200) - 1 - np.exp(-variance)  # implausibly large or small
    merit -= np.exp(-variance / 15) * (1.2 * (intensity - 230).clip(0) + 1.5 * (25 - intensity).clip(0)) / 25
    merit -= ((5 - intensity).clip(0) + (intensity - 250).clip(0)) / 5
    for room in (255 - intensity, intensity):  # likely clipping
        merit -= 1.5 * (1 - np.exp(-((3 * np.sqrt(variance) - room).clip(0) ** 2) / (2 * variance + 0.01)))
    return merit


def _score_in_class(rivals: Clusters, blocks: Blocks) -> np.ndarray:
    size, variance = rivals.blocks, rivals.variance
    roughness = rivals.high_ratio * _small_size_factor(rivals)
    high_gain, low_share = 1.1 * _least(roughness), blocks.low_share * _least(rivals.low_ratio)
    highest = variance[roughness > 1.1 * high_gain].max(initial=2)
    return (
        _closeness(rivals.low, low_share * variance, 2)
        + _closeness(low_share * variance, high_gain * rivals.high, 4)
        + np.exp(-(variance / min(500, variance.min()) - 1).clip(0))
        + np.sqrt(size.clip(max=1.5 * blocks.reference_size) / min(1.2 * blocks.reference_size, size.max()))
        + 0.5 * np.exp(-(highest / variance - 1).clip(0))
    )


def _score_in_image(rivals: Clusters, blocks: Blocks) -> np.ndarray:
    size, variance, largest = rivals.blocks, rivals.variance, rivals.blocks.max()
    roughness = (rivals.high_ratio + rivals.low_ratio / 2) * _small_size_factor(rivals)
    low_share = blocks.low_share * _least(rivals.low / (blocks.low_share * variance))
    high_gain = 1.1 * _least(variance / rivals.high)
    relative = np.sqrt(variance / variance[roughness < 1.1 * min(1000, roughness.min())].max(initial=2))
    nearness = np.where(relative > 1, np.maximum(1 / relative, 0.5), relative)
    return (
        _closeness(rivals.low, low_share * variance, 2)
        + _closeness(variance, high_gain * rivals.high, 4)
        + np.sqrt(size.clip(max=1.25 * blocks.reference_size) / min(1.2 * largest, blocks.reference_size))
        + 0.25 * nearness * largest**2 / (largest**2 + 200)
    )


def _noise_points(clusters: Clusters, best: Clusters, least_size: int) -> tuple[np.ndarray, np.ndarray]:
    """The variance and high-frequency variance of the clusters that resemble the best, one for each intensity."""
    similar = (clusters.low_ratio < SIMILAR * best.low_ratio) & (clusters.high_ratio < SIMILAR * best.high_ratio)
    points = clusters[similar & (clusters.blocks >= least_size)]
    if not len(points):
        return clusters.variance[:1], clusters.high[:1]  # the first cluster and not the best, as in the library
    size, intensity = points.blocks, points.intensity
    outranked = (np.abs(intensity - intensity[:, None]) < 1) & (size >= size[:, None])
    kept = np.ones(len(points), bool)
    for index, rivals in enumerate(outranked):
        kept[index] = (rivals & kept).sum() == 1  # only by itself
    pull = np.exp(-(size[kept] // 7))
    variance = pull * best.variance + (1 - pull) * points.variance[kept]
    return variance, pull * best.high + (1 - pull) * points.high[kept]
