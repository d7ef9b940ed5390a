"""Noise that has been through a camera's noise reduction and JPEG.

Both keep the coefficients that are large and zero the others. So the fine bands are empty, flat areas are smoother
than the rest, and wherever there is detail the noise survives with it, at the level that it has in the coarse bands.
That level is read from the blocks that were not wiped flat, and each coefficient counts as noise up to a multiple of it.
"""

import torch

from ...baselines.noise.planes import sort
from .spectra import TINY, Spectra, per_sample, ramp, whole

WIPED = 4  # a block whose coarse bands are within this factor of rounding error has been wiped flat
QUANTILE = 0.35  # of the second band's energy, over the other blocks
# The most that is noise in luma and chroma, in units of that quantile. It is fitted, to Canon cameras: the quantile is
# half of the mean, the coarser bands hold twice as much, and quantisation adds its own error.
CEILINGS = (6.5, 1.6)


def processed_variance(spectra: Spectra) -> tuple[torch.Tensor, torch.Tensor]:
    """N variances, and from 0 to 1 how sure it is that each image has been processed like this."""
    luma = spectra.energy[:, 0]
    coarse, second, finest = luma[:, 1], luma[:, 2], luma[:, -1]
    rounding = _quantile(finest, finest > 2 * TINY, 0.5)
    kept = coarse + 2 * second > 3 * WIPED * rounding[:, None]
    level = _quantile(second, kept, QUANTILE)
    ceilings = level[:, None] * level.new_tensor(CEILINGS[: spectra.energy.shape[1]])
    variance = per_sample(whole(spectra.energy.minimum(ceilings[..., None, None]).mean(-1)))

    residue = finest.sqrt().mean(1).square()
    grey_level = spectra.means.shape[1] / (255 * spectra.span).square()  # its square, in luma
    emptied = ramp(level / residue, 6, 16) * ramp(residue / grey_level, 1.2, 0.6)
    # A soft picture has empty fine bands too, but its spectrum does not level off.
    steep = _quantile(coarse, kept, QUANTILE) / level
    levels_off = ramp(steep, 12, 6)
    return variance, emptied * levels_off * (kept.sum(1) > kept.shape[1] / 10)


def _quantile(values: torch.Tensor, chosen: torch.Tensor, share: float) -> torch.Tensor:
    """Of each row's chosen values, or 1 if there are none."""
    place = (chosen.sum(1, keepdim=True) * share).long()
    return sort(values.where(chosen, torch.inf)).gather(1, place)[:, 0].nan_to_num(posinf=1)
