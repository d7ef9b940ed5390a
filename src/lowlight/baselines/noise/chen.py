"""Chen, Zhu and Heng 2015, as the first author's program behaves.

The noise-only eigenvalues of the patch covariance scatter evenly about σ², so the largest ones are removed until the
mean of the rest is also their median.
"""

import torch

from ...support.errors import UserError
from .patches import covariance, grid_moments
from .planes import require_side

SIDE, STRIDE = 8, 3


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W on 0..1 -> N noise levels. A patch holds all channels, so colour is treated jointly."""
    require_side(batch, SIDE, "chen")
    tops, lefts = (_corners(length, batch.device) for length in batch.shape[2:])
    count, size = len(tops) * len(lefts), batch.shape[1] * SIDE**2
    if count <= size:
        raise UserError(f"chen needs over {size} patches, and the image has {count}: use one of at least 45×45 pixels")
    # About its median, an image's rounding errors stay far below the gaps between eigenvalues, in single precision too.
    centred = batch - batch[:, :, ::SIDE, ::SIDE].flatten(2).median(2).values[..., None, None]
    matrices = [covariance(*grid_moments(image, SIDE, tops, lefts), count) for image in centred]
    spectra = torch.linalg.eigvalsh(torch.stack(matrices))

    lengths = torch.arange(1, size + 1, device=batch.device)
    means = spectra.cumsum(1) / lengths
    balanced = (spectra[:, None] - means[..., None]).sign().tril().sum(2) == 0
    longest = (balanced * lengths).argmax(1, keepdim=True)
    return means.gather(1, longest)[:, 0].clamp(min=0).sqrt().to(batch.dtype)


def _corners(length: int, device: torch.device) -> torch.Tensor:
    """Every third position, and the last one."""
    return torch.arange(0, length - SIDE + STRIDE, STRIDE, device=device).clamp(max=length - SIDE)
