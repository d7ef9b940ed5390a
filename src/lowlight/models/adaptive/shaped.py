"""Noise that is correlated between neighbours, or varies with brightness: its spectrum at each brightness.

The spectrum is read in the flattest blocks of each brightness. Its fine bands are nearly all noise, but the coarse ones
hold scene as well, so they are limited by what noise can do: white noise passed through a short kernel has a spectrum
that levels off towards frequency zero, like a Gaussian, whereas a scene's keeps rising.
"""

from dataclasses import dataclass

import torch

from ...baselines.noise.planes import sort
from .spectra import FREQUENCIES, SIZES, Spectra, take, whole

STRATA = 8
NEIGHBOURS = 0.4  # their share in a block's texture
TOLERANCE = 0.25  # a block's weight falls by e for each such part of the flattest blocks' energy that it has more
LEAST_GROWTH = (1.0, 4.0)  # from a band to the next coarser. Demosaicing leaves chroma with a step in mid-spectrum.
CHROMA_WEIGHT = 10.0  # scenes hold that much less chroma than luma
PURE_SPREAD = 0.37  # the deviation of ln χ² with 15 degrees of freedom, the largest band's
FLATTEST = 20  # the flattest blocks' texture is that of the one in so many with the least
MOST_TEXTURE, LEAST_LOG_WEIGHT = 3, -25  # past these a block counts for nothing, and its weight would be denormal
MEAN_SLACK, MEAN_GROWTH = (
    1.2,
    0.3,
)  # the blocks' means may pass the coarsest band by this, times this power of its growth
FINE_EMPHASIS = 1.5  # the power of u² + v² that weights a stratum's bands, where scenes have least
SHAPE_SLACK = 1.1  # how far a stratum may pass what the common shape gives it


@dataclass(frozen=True)
class Flats:
    """What the flattest blocks of each stratum of brightness hold."""

    strata: torch.Tensor  # N × stratum × size: the blocks' indices
    spectrum: torch.Tensor  # N × (luma, chroma) × band × stratum
    support: torch.Tensor  # N × stratum, summing to 1: more where many blocks are equally flat
    weights: torch.Tensor  # N × stratum × size, summing to 1 in each stratum: how much each block counted
    means: torch.Tensor  # N × stratum × (C · size), of all the blocks
    unevenness: torch.Tensor  # N: 0 if some band's energy varies between blocks only as noise does; a scene gives 1

    def typical(self, values: torch.Tensor) -> torch.Tensor:
        """The geometric mean of N × group × stratum values, by support."""
        return (values.log() * self.support[:, None]).sum(-1).exp()


def find_flats(spectra: Spectra, strata: torch.Tensor, tolerance: float = TOLERANCE) -> Flats:
    """Measure each stratum's flat blocks. The odd bands choose them for the even ones and the reverse, without bias."""
    energy = take(spectra.energy, strata)
    halves = spectra.energy.new_tensor(
        [[size * (band % 2 == odd and band > 0) for band, size in enumerate(SIZES)] for odd in (1, 0)]
    )
    own = halves @ spectra.energy[:, 0]
    texture = take(own.log().lerp(spectra.around(own.sum(1).log())[:, None], NEIGHBOURS), strata)
    floor = sort(texture)[..., strata.shape[2] // FLATTEST, None]
    weight = ((1 - (texture - floor).clamp(0, MOST_TEXTURE).exp()) / tolerance).clamp(min=LEAST_LOG_WEIGHT).exp()
    total = weight.sum(-1, keepdim=True)
    weight = weight / total
    by_band = weight.repeat(1, 4, 1, 1)[:, None, : len(SIZES)]
    support = total[..., 0].mean(1).square()
    logs = energy[:, 0, 2:].log()
    spread = (logs - logs.mean(-1, keepdim=True)).square_().mean(-1).sqrt().mean(2).amin(1)
    return Flats(
        strata=strata,
        spectrum=(energy * by_band).sum(-1),
        support=support / support.sum(1, keepdim=True),
        weights=weight[:, 0],
        means=spectra.means_of(strata),
        unevenness=(spread - PURE_SPREAD).clamp(min=0),
    )


def correlated_variance(flats: Flats) -> torch.Tensor:
    """N × (luma, chroma) × stratum variances: the sum of each spectrum, less the scene."""
    bands = list(flats.spectrum.unbind(2))
    least = bands[0].new_tensor(LEAST_GROWTH[: bands[0].shape[1]])[:, None]
    for band in (3, 2, 1):
        here, finer, finest = FREQUENCIES[band : band + 3]
        growth = (bands[band + 1] / bands[band + 2]) ** ((finer - here) / (finest - finer))
        bands[band] = bands[band].minimum(bands[band + 1] * growth.maximum(least))
    bands[0] = bands[0].minimum(MEAN_SLACK * bands[1] * (bands[1] / bands[2]).clamp(min=1) ** MEAN_GROWTH)
    spectrum = torch.stack(bands, 2)
    variance = whole(spectrum)

    # The spectrum's shape is the same at every brightness. A stratum without flat blocks borrows it from the others,
    # and is scaled by its energy where scenes have least: at high frequencies and in chroma.
    fine = whole(spectrum * spectrum.new_tensor(FREQUENCIES)[:, None] ** FINE_EMPHASIS)
    fine = fine[:, :1] + CHROMA_WEIGHT * fine[:, 1:].sum(1, keepdim=True)
    return variance.minimum(SHAPE_SLACK * flats.typical(variance / fine)[..., None] * fine)
