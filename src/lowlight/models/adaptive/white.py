"""The level of noise that is white and the same everywhere, to nearly the limit that sampling sets.

Blocks are ranked by the energy of their coarsest band and of their neighbours, which says how much texture they hold
and is independent of the noise in the bands that are measured. That gives a table of mean energies, band by stratum.
Each cell is the noise variance plus texture, and the texture is modelled as the stratum's excess in the second band
times a decay for each finer band. With that taken off, the cells are weighted by their inverse likely squared error.
"""

import torch

from .clipping import LEAST_SHARE, MEANS_STRIDE, newton_step, surviving_share, unclip
from .spectra import SIZES, Spectra, per_sample, ramp, take, whole

STRATA, ROUNDS = 10, 2
NEIGHBOURS = 0.75  # their share in a block's rank
DISTRUST = 32  # an error from texture is alike in every cell, so it counts for more than one from sampling
FLAT_DECAY = 1.3  # texture falls off more slowly in flat blocks than in the busy ones that its decay is fitted on
MOST_DECAY = (0.7, 0.5, 0.35, 0.25)  # an excess that does not fade towards the fine bands is noise, and not texture
LEAST_DECAY, DECAY_RIDGE = 0.003, 1e-3  # the ridge steadies the fit where there is hardly any texture
CHANCE = 3  # an amount of texture counts by half when its square is this many of its sampling variances
MOST_EXCESS, LEAST_RATIO = 1e6, 0.5  # bounds: its square must stay finite, and a round may at most halve the variance
AGREEING = 4  # luma counts by half when its gap from chroma, squared, is this many of its sampling variances
CHANNELS_CORRELATED = 0.1, 0.25  # the ramp of that gap, past what texture explains


def white_variance(spectra: Spectra) -> torch.Tensor:
    """N × (luma, chroma) variances before clipping."""
    luma = spectra.energy[:, 0, 1:5].log()
    strata = spectra.strata(luma[:, 0].lerp(spectra.around(luma.mean(1)), NEIGHBOURS), STRATA)
    seen, means = take(spectra.energy, strata).mean(-1), spectra.means_of(strata)
    groups = seen.shape[1]
    # The inverse of each cell's relative variance under noise alone. Chroma has two axes.
    precision = seen.new_tensor([SIZES, [2 * size for size in SIZES]][:groups])[..., None] * (strata.shape[2] / 2)
    spread = per_sample(whole(seen))[:, None, None]

    flatter = (strata.shape[1] + 1) // 2
    variance = seen[:, :, -1:, :flatter].mean(3, keepdim=True)
    rough = per_sample(variance)[:, 0]
    unclipped = unclip(rough, means[:, :flatter].flatten(1)[:, None, ::MEANS_STRIDE], spectra.rounding)
    variance = variance * (unclipped / rough)[:, None, None]
    ceiling = seen[:, :, -1:].mean(3, keepdim=True) / LEAST_SHARE
    for _ in range(ROUNDS):
        level = per_sample(variance)
        share, slope = (part[:, None, None] for part in surviving_share(means, level[:, 0], spectra.rounding))
        # Where the signal varies within a block, more is clipped than its mean suggests. The slope stands in for
        # half the curvature of the share, which it nearly equals wherever either matters.
        shortfall = slope / share * (spread / level[:, None] - share).clamp(0, 1)
        excess = (seen / (variance * share) - 1).clamp(max=MOST_EXCESS) - shortfall
        amount, excess = excess[:, :, 2:3].clamp(min=0), excess[:, :, 3:]
        texture = _texture(amount, excess, precision[:, 2:3])
        weight = share / (1 / precision[:, 3:] + DISTRUST * (texture - shortfall).square())
        total = weight.sum((2, 3), keepdim=True)
        ratio = 1 + (weight * (excess - FLAT_DECAY * texture)).sum((2, 3), keepdim=True) / total
        elasticity = (weight * slope / share).sum((2, 3), keepdim=True) / total
        variance = newton_step(variance, variance * ratio.clamp(min=LEAST_RATIO), elasticity).minimum(ceiling)
    if groups == 1:
        return variance.flatten(1)
    return _merge(variance.flatten(1), total.flatten(1), doubt=amount[:, 0, 0].amin(1).log1p())


def _texture(amount: torch.Tensor, excess: torch.Tensor, precision: torch.Tensor) -> torch.Tensor:
    """The part of each cell's relative excess that is put down to texture."""
    leverage = amount / (1 + amount).square()
    decay = (excess * leverage).sum(3, keepdim=True) / ((amount * leverage).sum(3, keepdim=True) + DECAY_RIDGE)
    decay = decay.clamp(min=LEAST_DECAY).minimum(decay.new_tensor(MOST_DECAY)[:, None])
    significance = amount.square() * precision
    return decay * amount * significance / (significance + CHANCE)


def _merge(variance: torch.Tensor, weight: torch.Tensor, doubt: torch.Tensor) -> torch.Tensor:
    """Independent channels give luma and chroma one variance, which is then measured best by both together."""
    luma, chroma = variance.unbind(1)
    gap = (luma / chroma).log()
    agreement = weight[:, 0] / (1 + (gap.square() * weight[:, 0] / AGREEING).square())
    joint = chroma.lerp(luma, agreement / (agreement + weight[:, 1]))
    # A gap that the texture left in the flattest blocks cannot explain means that the channels are correlated.
    return joint[:, None].lerp(variance, ramp(gap.abs() - doubt, *CHANNELS_CORRELATED)[:, None])
