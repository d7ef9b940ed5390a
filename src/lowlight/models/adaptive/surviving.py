"""The noise that survives in the detail of a strongly compressed photo.

Noise reduction and JPEG keep the coefficients that are large and zero the others. So the fine bands are empty, and
wherever there is detail the noise survives with it, at the level that it has in the coarse bands. That level is read
from the blocks that were not wiped flat, and a coefficient counts as noise up to a multiple of it.
"""

import torch

from ...baselines.noise.planes import sort
from .spectra import GREY_LEVELS, TINY, Spectra, per_sample, ramp, whole

WIPED = 4  # a block whose coarse bands are within this factor of rounding error has been wiped flat
QUANTILE = 0.35  # of the second band's energy, over the other blocks
FEW_KEPT = 10  # with under one block in so many kept, nothing is concluded
# Ramps, from where a decision starts to where it is certain:
FAR_ABOVE_FINEST = 10, 25  # the second band's level over the finest band's
FINEST_IS_EMPTY = 1.2, 0.6  # the finest band's energy over that of one grey level
LEVELS_OFF = 12, 6  # the coarsest band's level over the second's


def find_plateau(spectra: Spectra) -> tuple[torch.Tensor, torch.Tensor]:
    """For each image, the noise's level in the second band, and from 0 to 1 whether its fine bands were emptied."""
    _, coarse, second, *_, finest = spectra.energy[:, 0].unbind(1)
    rounding = _quantile(finest, finest > 2 * TINY, 0.5)
    kept = coarse.lerp(second, 2 / 3) > WIPED * rounding[:, None]
    level, coarse_level = _quantile(torch.stack([second, coarse]), kept, QUANTILE)

    residue = finest.sqrt().mean(1).square()
    grey_level = (
        spectra.means.shape[1] / (GREY_LEVELS * spectra.span).square()
    )  # one step of 8 bits, as an energy in luma
    emptied = ramp(level / residue, *FAR_ABOVE_FINEST) * ramp(residue / grey_level, *FINEST_IS_EMPTY)
    # A soft picture has empty fine bands too, but its spectrum does not level off.
    sureness = emptied * ramp(coarse_level / level, *LEVELS_OFF) * (kept.sum(1) > kept.shape[1] / FEW_KEPT)
    return level, sureness.square()


def surviving_variance(energy: torch.Tensor, ceiling: torch.Tensor) -> torch.Tensor:
    """Of N × group × band × blocks energies, where each image's are noise up to its ceiling."""
    return per_sample(whole(energy.minimum(ceiling[:, None, None, None]).mean(-1)))


def _quantile(values: torch.Tensor, chosen: torch.Tensor, share: float) -> torch.Tensor:
    """Of each row's chosen values, or 1 if there are none."""
    place = (chosen.sum(1, keepdim=True) * share).long().expand(*values.shape[:-1], 1)
    return sort(values.where(chosen, torch.inf)).gather(-1, place)[..., 0].nan_to_num(posinf=1)
