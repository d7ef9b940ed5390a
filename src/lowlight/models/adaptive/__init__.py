"""`adaptive`: the deviation of an image's noise before clipping, whatever kind of noise it is.

One pass reduces the image to the spectra of its 8×8 blocks. Three estimates are made from them, for white noise (the
most exact), for correlated or brightness-dependent noise, and for noise after in-camera processing. The spectra also
say which applies. They are blended rather than switched, so a batch stays on its device throughout.
"""

from dataclasses import dataclass

import torch

from ...baselines.noise.planes import require_side
from .clipping import MEANS_STRIDE, unclip
from .processed import processed_variance
from .shaped import STRATA, Flats, correlated_variance, find_flats
from .spectra import COARSEST, FINEST, MIDDLE, SIDE, Spectra, deviation, measure, per_sample, ramp
from .white import white_variance

# Each pair is a ramp: the evidence at which a decision starts, and that at which it is certain. A rise or a gain is the
# logarithm of a ratio of energies.
CHROMA_HAS_NOISE = 0.05, 0.15  # chroma's variance over luma's
FINE_CHROMA_HAS_NOISE = 0.2, 0.4  # the same, in the finest band
LUMA_CORRELATED, CHROMA_CORRELATED = (0.0, 0.25), (0.1, 0.25)  # the rise to the middle band, past texture's
LUMA_VARYING, CHROMA_VARYING = (0.03, 0.13), (0.03, 0.1)  # the gain over the quietest blocks, past texture's
NOT_A_SCENE, SURELY_NOT_A_SCENE = (1.1, 0.6), (0.5, 0.35)  # the unevenness of the blocks' energies
NOT_PRINT = 0.5**2, 0.35**2  # the variance, where the image's values span 1
PROCESSED = 0.5, 1.0  # luma's rise to the middle band

STANDARD_ERRORS = 2  # by which sampling alone seldom raises a log ratio
# How much of a rise texture may explain: for each unit of unevenness, at most, and for each of the coarse bands' rise.
RISE_PER_UNEVENNESS, MOST_UNEVEN_RISE, RISE_PER_COARSE_RISE = 2, 1, 0.75
GAIN_PER_TEXTURE = 1.5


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
    witness = ramp(flats.typical(correlated / correlated[:, :1])[:, -1], *CHROMA_HAS_NOISE) * (white.shape[1] - 1)
    chance = STANDARD_ERRORS * spectra.live.sum(1, keepdim=True).rsqrt()
    logs = (flats.spectrum.log() * flats.support[:, None, None]).sum(-1)
    rise = logs[..., MIDDLE] - logs[..., FINEST] - chance
    tilt = _correlation(flats, witness, rise, coarse_rise=logs[:, 0, COARSEST] - logs[:, 0, MIDDLE])

    seen = flats.spectrum[:, :, FINEST].lerp(correlated, tilt[..., None])
    level = per_sample(seen)
    unclipped = unclip(level, flats.means[..., ::MEANS_STRIDE], spectra.rounding)
    local = (seen * (unclipped / level)[:, None]).mean(-1)
    varying = _dependence(flats, witness, (local / white).log() - chance)
    # Noise is everywhere alike. Luma energy that comes and goes in every band is a scene, however it is correlated.
    belief = tilt.maximum(varying[:, None]) * ramp(flats.unevenness, *NOT_A_SCENE).maximum(witness)[:, None]
    # And what swings from black to white is print.
    belief = belief * ramp(unclipped.mean(1, keepdim=True), *NOT_PRINT)
    variance = per_sample(white.lerp(local, belief.square()))

    # Processing leaves no flat area white. That tells it from a dark, quiet picture, whose fine bands are as empty.
    fine_chroma = witness * ramp((logs[:, -1, FINEST] - logs[:, 0, FINEST]).exp(), *FINE_CHROMA_HAS_NOISE)
    processed = ramp(rise[:, 0], *PROCESSED).lerp(tilt[:, -1], fine_chroma)
    if not processed.is_cpu or processed.any():  # on a GPU, asking would take longer than the work
        learned, sureness = processed_variance(spectra)
        processed = processed * sureness
        variance = variance.lerp(learned.maximum(variance), processed)
    return Analysis(variance, unclipped.sum(1) / level.sum(1), tilt, processed, flats)


def _correlation(flats: Flats, witness: torch.Tensor, rise: torch.Tensor, coarse_rise: torch.Tensor) -> torch.Tensor:
    """N × group, from 0 to 1: whether neighbours' noise is correlated, which lifts the middle band over the finest."""
    # So does texture, in luma. But it is uneven, and goes on rising to the coarsest band, where noise levels off.
    texture = (RISE_PER_UNEVENNESS * flats.unevenness).clamp(max=MOST_UNEVEN_RISE)
    texture = texture.maximum(RISE_PER_COARSE_RISE * coarse_rise)
    luma, chroma = ramp(rise[:, 0] - texture, *LUMA_CORRELATED), ramp(rise[:, -1], *CHROMA_CORRELATED)
    return torch.stack([luma.lerp(chroma, witness), chroma], 1)[:, : rise.shape[1]]


def _dependence(flats: Flats, witness: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    """N, from 0 to 1: whether noise depends on brightness, which lifts its mean over that of the quietest blocks."""
    # So does a brightness at which everything is textured, but that lifts the middle band further still.
    spectrum = flats.spectrum[:, 0].sum(-1)
    texture = (spectrum[:, MIDDLE] / spectrum[:, FINEST]).log().maximum(flats.unevenness)
    luma = ramp(gain[:, 0] - GAIN_PER_TEXTURE * texture, *LUMA_VARYING) * ramp(flats.unevenness, *SURELY_NOT_A_SCENE)
    return luma.lerp(ramp(gain[:, -1], *CHROMA_VARYING), witness)
