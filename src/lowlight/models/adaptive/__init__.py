"""`adaptive`: the deviation of an image's noise before clipping, whatever kind of noise it is.

One pass reduces the image to the spectra of its 8×8 blocks. Three estimates are made from them, for white noise (the
most exact), for correlated or brightness-dependent noise, and for noise after in-camera processing. The spectra also
say which applies. Nothing branches on the data, so a batch stays on its device throughout.
"""

import torch

from ...baselines.noise.planes import require_side
from .clipping import unclip
from .processed import processed_variance
from .shaped import STRATA, Flats, correlated_variance, find_flats
from .spectra import SIDE, TINY, Spectra, measure, per_sample, ramp
from .white import white_variance


def estimate(batch: torch.Tensor) -> torch.Tensor:
    """N×C×H×W on 0..1 -> N noise levels: the root mean square over the channels and the picture."""
    require_side(batch, 2 * SIDE, "adaptive")
    with torch.inference_mode():  # most of the time goes on small tensors, where this saves a fifth
        spectra = measure(batch)
        variance = total_variance(spectra)
    return ((variance > 10 * TINY) * variance.sqrt() * spectra.span).to(batch.dtype)


def total_variance(spectra: Spectra) -> torch.Tensor:
    """N noise variances, on the spectra's scale."""
    white = white_variance(spectra)
    flats = find_flats(spectra, spectra.strata(spectra.means.sum(1), STRATA))
    correlated = correlated_variance(flats)
    # Scenes hold little chroma, so chroma is the better witness for both groups, provided that it has noise.
    witness = ramp(flats.typical(correlated / correlated[:, :1])[:, -1], 0.05, 0.15) * (white.shape[1] - 1)
    chance = 2 * spectra.live.sum(1, keepdim=True).rsqrt()  # what sampling alone seldom adds to a log ratio
    tilt = _correlation(flats, witness, chance)

    seen = flats.spectrum[:, :, -1].lerp(correlated, tilt[..., None])
    level = per_sample(seen)
    local = (seen * (unclip(level, flats.means[..., ::4]) / level)[:, None]).mean(-1)
    varying = _dependence(flats, witness, (local / white).log() - chance)
    # Noise is everywhere alike. Luma energy that comes and goes in every band is a scene, however it is correlated.
    belief = tilt.maximum(varying[:, None]) * ramp(flats.unevenness, 1.1, 0.6).maximum(witness)[:, None]
    variance = per_sample(white.lerp(local, belief.square()))

    processed, sureness = processed_variance(spectra)
    return variance.lerp(processed.maximum(variance), sureness.square())


def _correlation(flats: Flats, witness: torch.Tensor, chance: torch.Tensor) -> torch.Tensor:
    """N × group, from 0 to 1: whether neighbours' noise is correlated, which lifts the middle band over the finest."""
    logs = (flats.spectrum.log() * flats.support[:, None, None]).sum(-1)
    rise = logs[..., 3] - logs[..., -1] - chance
    # So does texture, in luma. But it is uneven, and goes on rising to the coarsest band, where noise levels off.
    texture = (2 * flats.unevenness).clamp(max=1).maximum(0.75 * (logs[:, 0, 1] - logs[:, 0, 3]))
    luma, chroma = ramp(rise[:, 0] - texture, 0, 0.25), ramp(rise[:, -1], 0.1, 0.25)
    return torch.stack([luma.lerp(chroma, witness), chroma], 1)[:, : rise.shape[1]]


def _dependence(flats: Flats, witness: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    """N, from 0 to 1: whether the noise depends on brightness, which lifts its mean over that of the quietest blocks."""
    # So does a brightness at which everything is textured, but that lifts the middle band further still.
    spectrum = flats.spectrum[:, 0].sum(-1)
    texture = (spectrum[:, 3] / spectrum[:, -1]).log().maximum(flats.unevenness)
    luma = ramp(gain[:, 0] - 1.5 * texture, 0.03, 0.13) * ramp(flats.unevenness, 0.5, 0.35)
    return luma.lerp(ramp(gain[:, -1], 0.03, 0.1), witness)
