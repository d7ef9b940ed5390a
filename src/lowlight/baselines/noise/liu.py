"""Liu, Tanaka and Okutomi 2013, as Tanaka's program (version 20150203) behaves.

σ² is the smallest eigenvalue of the moment matrix of the patches whose gradient energy could be noise alone.
"""

import math

import torch

from .patches import box_sum, chosen_moments, grid_moments, patch_map
from .planes import mean_over_channels, require_side

SIDE = 7
SELECTIONS = 2
# The 1 − 10⁻⁶ quantile of a patch's texture strength under unit noise: a gamma variable of shape 45/2 and scale 14/9.
THRESHOLD = 81.8207674367


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W on 0..1 -> N noise levels, each the mean over its channels."""
    require_side(batch, 2 * SIDE - 1, "liu")  # as many patches as dimensions
    return mean_over_channels(batch, _level)


def _level(plane: torch.Tensor) -> float:
    strength = patch_map(plane, SIDE, _texture_strength)
    tops, lefts = (torch.arange(length - SIDE + 1, device=plane.device) for length in plane.shape)
    _, moments = grid_moments(plane[None], SIDE, tops, lefts)
    moments = moments.view((SIDE,) * 4).permute(1, 0, 3, 2).reshape(SIDE**2, -1)  # as `chosen_moments` orders them

    def moments_of(mask: torch.Tensor) -> torch.Tensor:
        return chosen_moments(plane, SIDE, mask.nonzero(as_tuple=True))[1][0]

    kept, count = strength < math.inf, len(tops) * len(lefts)
    variance = _smallest_eigenvalue(moments, count)
    for _ in range(SELECTIONS):
        weak = kept & (strength < THRESHOLD * variance)
        remaining = int(weak.count_nonzero())
        if remaining < SIDE**2:
            break
        # Sum whichever is fewer, the patches that leave or those that stay.
        moments = moments - moments_of(kept & ~weak) if 2 * remaining > count else moments_of(weak)
        kept, count = weak, remaining
        variance = _smallest_eigenvalue(moments, count)
    return math.sqrt(variance)


def _texture_strength(band: torch.Tensor) -> torch.Tensor:
    """Each patch's sum of squared central differences."""
    across, down = (band[:, 2:] - band[:, :-2]).square_(), (band[2:] - band[:-2]).square_()
    return (box_sum(across, SIDE, SIDE - 2) + box_sum(down, SIDE - 2, SIDE)) / 4


def _smallest_eigenvalue(moments: torch.Tensor, count: int) -> float:
    return max(torch.linalg.eigvalsh(moments)[0].item(), 0) / (count - 1)
