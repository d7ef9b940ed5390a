"""Donoho and Johnstone 1994: the median absolute finest diagonal wavelet coefficient, by scikit-image, on the host."""

import warnings

import torch
from skimage.restoration import estimate_sigma

from .planes import require_side


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W -> N noise levels, each the mean over its channels."""
    require_side(batch, 5, "wavelet")  # scikit-image takes a narrower plane for a row of colours
    # It leaves out zero coefficients, so a constant plane must have no others, and then gives a warning and NaN.
    planes = (batch - batch[:, :, :1, :1]).cpu().numpy()
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        levels = [[estimate_sigma(plane) for plane in image] for image in planes]
    return batch.new_tensor(levels).nan_to_num().mean(1)
