"""IVHC's clusters: neighbouring blocks of one class that are alike in variance, spectrum and intensity."""

from typing import Any, TypeAlias

import numpy as np
from scipy import ndimage

from ....support.errors import UserError
from .blocks import CELLS, Blocks
from .classes import CLASSES, NOTHING_FOUND, Classes

KEPT_PER_CLASS = 10
MARKED, ALIKE = 1.7, 1.4  # the most variance of a block, over its class's level and over its cluster's seed's
FIELDS = "group,blocks,intensity,variance,low,high,intensity_spread,variance_spread,low_ratio,high_ratio"
Clusters: TypeAlias = Any  # a record array with FIELDS; NumPy's annotations lose them on indexing


def find_clusters(blocks: Blocks, classes: Classes) -> Clusters:
    """The largest clusters of every class, darkest class first. `group` is the class."""
    marked = classes.band & (blocks.variance < MARKED * classes.level[:, None])
    within_class = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))
    labels = ndimage.label(marked.reshape(CLASSES, *blocks.grid), within_class)[0].reshape(CLASSES, -1)
    has_core = np.isin(labels, labels[classes.core & marked])
    group, block = np.nonzero(has_core)
    if not len(block):
        raise UserError(NOTHING_FOUND)
    component = np.unique(labels[has_core], return_inverse=True)[1]
    seed = _seeds(blocks, block, component, classes.core[has_core])[component]

    typical = classes.typical_ratio
    variance = blocks.variance.clip(0)  # single precision leaves some flat blocks just below zero
    high_ratio = (0.5 + variance) / (0.5 + blocks.high)
    low_ratio = (0.1 + blocks.low) / (0.1 + blocks.low_share * variance)
    margin = 1.1 * typical / high_ratio[seed]
    slack = np.where(margin >= 1, 1.1, 1.01 + 0.1 * margin)
    alike = (
        (variance[block] <= ALIKE * variance[seed])
        & (high_ratio[block] < slack * np.maximum(typical, high_ratio[seed]) + 0.15)
        & (low_ratio[block] < 1.05 * slack * low_ratio[seed] + 0.2)
    )
    width = np.maximum(4, typical / 2 + 4 * np.sqrt(ALIKE * typical * variance[seed]) / (CELLS * blocks.scale))
    offset = blocks.mean[block] - blocks.mean[seed]
    distance = (np.abs(offset) // width).astype(int)
    shade = 2 * distance - ((offset < 0) & (distance > 0))
    cluster = np.unique((component * (shade.max() + 1) + shade)[alike], return_inverse=True)[1]

    clusters = _describe(blocks, block[alike], group[alike], cluster)
    by_class = (np.flatnonzero(clusters.group == index) for index in range(CLASSES))
    return clusters[np.concatenate([_largest(members, clusters.blocks) for members in by_class])]


def _seeds(blocks: Blocks, block: np.ndarray, component: np.ndarray, core: np.ndarray) -> np.ndarray:
    """Each component's whitest block, among the quieter half of its core blocks."""
    block, component = block[core], component[core]
    variance, low, high = blocks.variance[block].clip(0), blocks.low[block].clip(0), blocks.high[block]
    counts = np.bincount(component)
    starts = counts.cumsum() - counts
    median = variance[np.lexsort((variance, component))][starts + (counts - 1) // 2]
    colour = np.abs(np.log((0.1 + variance) / (0.1 + high)))
    colour += np.abs(np.log((0.1 + low) / (0.1 + blocks.low_share * variance)))
    return block[np.lexsort((colour, variance > median[component], component))[starts]]


def _describe(blocks: Blocks, block: np.ndarray, group: np.ndarray, cluster: np.ndarray) -> Clusters:
    count = np.bincount(cluster)

    def average(values: np.ndarray) -> np.ndarray:
        return np.bincount(cluster, values) / count

    means, variances = blocks.mean[block], blocks.variance[block]
    intensity, variance, low, high = map(average, (means, variances, blocks.low[block], blocks.high[block]))
    spreads = average((means - intensity[cluster]) ** 2), average((variances - variance[cluster]) ** 2)
    variance = variance.clip(1e-12)  # it is a divisor
    ratios = (0.1 + low) / (0.01 + blocks.low_share * variance), (1 + variance) / (0.2 + high)
    columns = [average(group), count, intensity, variance, low, high, *spreads, *ratios]
    return np.rec.fromarrays(columns, dtype=[(name, float) for name in FIELDS.split(",")])


def _largest(members: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The library's partial selection sort, which breaks ties differently from a stable sort."""
    for place in range(min(KEPT_PER_CLASS, len(members))):
        other = place + counts[members[place:]].argmax()
        members[place], members[other] = members[other], members[place]
    return members[:KEPT_PER_CLASS]
