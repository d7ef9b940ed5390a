"""`adaptive`: the deviation of an image's noise before clipping, whatever kind of noise it is.

One pass reduces the image to the spectra of its 8×8 blocks. Three estimates are made from them, for white noise (the
most exact), for correlated or brightness-dependent noise, and for noise after in-camera processing. The spectra also
say which applies. They are blended rather than switched, so a batch stays on its device throughout.
"""

from dataclasses import dataclass

import torch

from ...baselines.noise.planes import require_side
from .clipping import unclip
from .processed import processed_variance
from .shaped import STRATA, Flats, correlated_variance, find_flats
from .spectra import SIDE, Spectra, deviation, measure, per_sample, ramp
from .white import white_variance


@dataclass(frozen=True)
class Analysis:
    """What was found in N images, on their spectra's scale."""

    variance: torch.Tensor  # N, before clipping
    clipping: torch.Tensor  # N: about how many times the variance that is seen
    tilt: torch.Tensor  # N × (luma, chroma), from 0 to 1: whether neighbours' noise is correlated
    processed: torch.Tensor  # N, from 0 to 1: whether it has been through noise reduction or JPEG
    flats: Flats


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W on 0..1 -> N noise levels: the root mean square over the channels and the picture."""
    require_side(batch, 2 * SIDE, "adaptive")
    with torch.inference_mode():  # most of the time goes on small tensors, where this saves a fifth
        spectra = measure(batch)
        variance = analyse(spectra).variance
    return deviation(variance, spectra.span).to(batch.dtype)


def analyse(spectra: Spectra) -> Analysis:
    """Make the three estimates, and weigh them."""
    white = white_variance(spectra)
    flats = find_flats(spectra, spectra.strata(spectra.means.sum(1), STRATA))
    correlated = correlated_variance(flats)
    # Scenes hold little chroma, so chroma is the better witness for both groups, provided that it has noise.
    witness = ramp(flats.typical(correlated / correlated[:, :1])[:, -1], 0.05, 0.15) * (white.shape[1] - 1)
    chance = 2 * spectra.live.sum(1, keepdim=True).rsqrt()  # what sampling alone seldom adds to a log ratio
    logs = (flats.spectrum.log() * flats.support[:, None, None]).sum(-1)
    rise = logs[..., 3] - logs[..., -1] - chance
    tilt = _correlation(flats, witness, rise, coarse_rise=logs[:, 0, 1] - logs[:, 0, 3])

    seen = flats.spectrum[:, :, -1].lerp(correlated, tilt[..., None])
    level = per_sample(seen)
    unclipped = unclip(level, flats.means[..., ::4], spectra.rounding)
    local = (seen * (unclipped / level)[:, None]).mean(-1)
    varying = _dependence(flats, witness, (local / white).log() - chance)
    # Noise is everywhere alike. Luma energy that comes and goes in every band is a scene, however it is correlated.
    belief = tilt.maximum(varying[:, None]) * ramp(flats.unevenness, 1.1, 0.6).maximum(witness)[:, None]
    # And what swings from black to white is print.
    belief = belief * ramp(unclipped.mean(1, keepdim=True), 0.5**2, 0.35**2)
    variance = per_sample(white.lerp(local, belief.square()))

    # Processing leaves no flat area white. That tells it from a dark, quiet picture, whose fine bands are as empty.
    fine_chroma = witness * ramp((logs[:, -1, -1] - logs[:, 0, -1]).exp(), 0.2, 0.4)
    processed = ramp(rise[:, 0], 0.5, 1).lerp(tilt[:, -1], fine_chroma)
    if not processed.is_cpu or processed.any():  # on a GPU, asking would take longer than the work
        learned, sureness = processed_variance(spectra)
        processed = processed * sureness
        variance = variance.lerp(learned.maximum(variance), processed)
    return Analysis(variance, unclipped.sum(1) / level.sum(1), tilt, processed, flats)


def _correlation(flats: Flats, witness: torch.Tensor, rise: torch.Tensor, coarse_rise: torch.Tensor) -> torch.Tensor:
    """N × group, from 0 to 1: whether neighbours' noise is correlated, which lifts the middle band over the finest."""
    # So does texture, in luma. But it is uneven, and goes on rising to the coarsest band, where noise levels off.
    texture = (2 * flats.unevenness).clamp(max=1).maximum(0.75 * coarse_rise)
    luma, chroma = ramp(rise[:, 0] - texture, 0, 0.25), ramp(rise[:, -1], 0.1, 0.25)
    return torch.stack([luma.lerp(chroma, witness), chroma], 1)[:, : rise.shape[1]]


def _dependence(flats: Flats, witness: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    """N, from 0 to 1: whether noise depends on brightness, which lifts its mean over that of the quietest blocks."""
    # So does a brightness at which everything is textured, but that lifts the middle band further still.
    spectrum = flats.spectrum[:, 0].sum(-1)
    texture = (spectrum[:, 3] / spectrum[:, -1]).log().maximum(flats.unevenness)
    luma = ramp(gain[:, 0] - 1.5 * texture, 0.03, 0.13) * ramp(flats.unevenness, 0.5, 0.35)
    return luma.lerp(ramp(gain[:, -1], 0.03, 0.1), witness)
