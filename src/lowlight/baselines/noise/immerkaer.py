"""Immerkær 1996: σ = √(π/2) / 6 · mean |x ∗ ([1, −2, 1] ⊗ [1, −2, 1])|."""

import math

import torch

from .planes import mean_absolute, require_side


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W -> N noise levels, with the channels pooled."""
    require_side(batch, 3, "immerkaer")
    return math.sqrt(math.pi / 2) / 6 * mean_absolute(batch, _response, overlap=2)


def _response(band: torch.Tensor) -> torch.Tensor:
    down = (band[:, :, 2:] + band[:, :, :-2]).sub_(band[:, :, 1:-1], alpha=2)
    return (down[..., 2:] + down[..., :-2]).sub_(down[..., 1:-1], alpha=2)
