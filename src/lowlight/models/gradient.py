"""NAI2's noise estimator (its Eq. 3): σ = √(π / (2·C(2n, n))) · mean |Δⁿx|, with vertical differences of order n."""

import math
from functools import partial

import torch

from ..baselines.noise.planes import mean_absolute
from ..support.errors import UserError


def estimate(batch: torch.Tensor, *, order: int) -> torch.Tensor:
    """N×C×H×W -> N noise levels, with the channels pooled. Texture counts as noise, less so at higher orders."""
    if batch.shape[2] <= order:
        raise UserError(f"gradient{order} needs at least {order + 1} rows, and the image has {batch.shape[2]}")
    scale = math.sqrt(math.pi / (2 * math.comb(2 * order, order)))
    return scale * mean_absolute(batch, partial(torch.diff, n=order, dim=2), overlap=order)


first_order = partial(estimate, order=1)
second_order = partial(estimate, order=2)
third_order = partial(estimate, order=3)
