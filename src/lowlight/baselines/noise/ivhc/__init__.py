"""IVHC (Rakhshanfar and Amer 2016), as its authors' library behaves: the level σ_p of its best cluster.

Blocks are sorted into intensity classes, neighbouring blocks that look like pure noise are joined into clusters, and
the most noise-like cluster sets the level. The constants are the library's, on the 0–255 scale: its thresholds
have names, and the coefficients of its scores stand in their formulas. Block statistics are computed on the image's
device and the rest on the host.
"""

import torch

from ..planes import mean_over_channels, require_side
from .blocks import measure_blocks
from .classes import survey_classes
from .clusters import find_clusters
from .level import noise_level

MIN_SIDE = 128


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W on 0..1 -> N noise levels, each the mean over its channels."""
    require_side(batch, MIN_SIDE, "ivhc")
    return mean_over_channels(batch, _level)


def _level(plane: torch.Tensor) -> float:
    if plane.max() == plane.min():
        return 0.0
    blocks = measure_blocks(plane.float())
    classes = survey_classes(blocks)
    return noise_level(find_clusters(blocks, classes), blocks, classes)
