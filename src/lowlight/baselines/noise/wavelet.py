"""Donoho and Johnstone 1994: the median absolute finest diagonal wavelet coefficient, by scikit-image, on the host."""

import numpy as np
import torch
from skimage.restoration import estimate_sigma

from .planes import require_side


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W -> N noise levels, each the mean over its channels."""
    require_side(batch, 5, "wavelet")  # scikit-image takes a narrower plane for a row of colours
    return batch.new_tensor([[_level(plane) for plane in image] for image in batch.cpu().numpy()]).mean(1)


def _level(plane: np.ndarray) -> float:
    # scikit-image leaves out zero coefficients, and a black plane has no others.
    return float(estimate_sigma(plane)) if plane.any() else 0.0
