"""Each channel's noise level against its brightness.

One channel alone cannot tell coarse noise from scene as well as the three together. So each channel gives only the
course of its curve, from its finest bands, and the whole image gives the curves' common scale.
"""

import torch

from ...baselines.noise.planes import require_side
from . import analyse
from .shaped import find_flats
from .spectra import SIDE, Spectra, deviation, measure, take, whole

POINTS = 12
TOLERANCE = 1.2  # wide, as a channel's noise also varies with the others' brightness and all of it should count
LEAST_LEVEL, MOST_LEVEL = 0.5, 1.5  # of the typical variance, after processing


@torch.inference_mode()
def noise_curve(image: torch.Tensor) -> torch.Tensor:
    """C×H×W on 0..1 -> C × points × (brightness, noise level as it is seen, after any clipping)."""
    require_side(image[None], 2 * SIDE, "the noise curve")
    together, planes = measure(image[None]), measure(image[:, None])
    analysis = analyse(together)
    strata = planes.strata(planes.means[:, 0], POINTS)
    flats = find_flats(planes, strata, TOLERANCE)

    # Demosaicing leaves red and blue with coarser noise than green. In the same blocks, the scene adds alike to all.
    chosen = take(planes.energy.transpose(0, 1), analysis.flats.strata) * analysis.flats.weights
    spectrum = chosen.sum(-1)
    coarseness = analysis.flats.typical(whole(spectrum) / spectrum[:, :, -2:].mean(2)).T ** analysis.tilt.amax()
    plain = flats.spectrum[:, 0, -2:].mean(1) * coarseness

    span = planes.span[:, None]
    course = _relative(plain, span).lerp(_relative(_after_processing(planes, strata), span), analysis.processed)
    level = course.sqrt() * deviation(analysis.variance / analysis.clipping, together.span)
    brightness = (flats.means * flats.weights).sum(-1) * span + image.amin((1, 2))[:, None]
    return torch.stack([brightness, level], -1)


def _relative(variance: torch.Tensor, span: torch.Tensor) -> torch.Tensor:
    """Each channel's variances on one scale, with a mean of 1."""
    variance = deviation(variance, span).square()
    return variance / variance.mean().clamp(min=1e-30)


def _after_processing(planes: Spectra, strata: torch.Tensor) -> torch.Tensor:
    """Processing empties the fine bands, so the course is that of the second one."""
    levels = take(planes.energy[:, 0, 2], strata).median(-1).values
    # Unbounded, a brightness at which everything is textured would read as far noisier than the rest.
    typical = levels.median(1, keepdim=True).values
    return levels.clamp(LEAST_LEVEL * typical, MOST_LEVEL * typical)
