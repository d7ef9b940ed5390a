"""How much of the noise's variance clipping leaves, judged from a block's mean.

Take a signal t deviations above a clipping level, under Gaussian noise. What is seen has the mean r = tΦ(t) + φ(t) and
the variance f = (t² + 1)Φ(t) + tφ(t) − r², in units of σ and σ². So a block's mean gives r, and r gives f.

Every image is taken to be clipped at its own lowest and highest value. If it was not, those lie over three deviations
from any block's mean, f is 1, and nothing changes.
"""

import functools

import numpy as np
import torch

from .spectra import SIDE

MOST_ROOM, STEPS = 5, 2048  # the table covers r from 0 to MOST_ROOM
LEAST_SHARE = 0.2  # a signal at the clipping level leaves 0.34; far less is specks on black, and not noise
MEANS_STRIDE = 4  # every so many of the blocks' means are enough for a rough share
NEWTON_STEPS, LEAST_ELASTICITY = 2, -0.6  # the bound keeps a step's exponent under 2.5
LEAST_ANALOGUE, LEAST_SURVIVING = 0.05, 1e-3  # floors of two divisors: the share that is not rounding, and f


def surviving_share(
    means: torch.Tensor, variance: torch.Tensor, rounding: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """The mean f over N × strata × size block means on 0..1, and its derivative by ln σ², each N × strata.

    `variance` is N × strata, or N × 1. It includes `rounding` (N × 1), which comes after the clipping and survives it.
    """
    analogue = (1 - rounding / variance).clamp_(min=LEAST_ANALOGUE)
    top = (STEPS / MOST_ROOM * (analogue * variance).rsqrt())[..., None]
    above = means * top
    rooms = torch.cat([above, top - above], -1).clamp_(max=STEPS).int()  # to black, and to white
    both = _table(means.device).index_select(0, rooms.flatten()).view_as(rooms).sum(-1) / means.shape[-1]
    return (analogue * (both.real - 2) + 1).clamp_(min=LEAST_SURVIVING), both.imag


def newton_step(variance: torch.Tensor, wanted: torch.Tensor, elasticity: torch.Tensor) -> torch.Tensor:
    """Move `variance` to where it meets `wanted`, which itself grows as variance to the power of −`elasticity`."""
    return variance * (wanted / variance) ** (1 / (1 + elasticity.clamp(min=LEAST_ELASTICITY)))


def unclip(seen: torch.Tensor, means: torch.Tensor, rounding: torch.Tensor) -> torch.Tensor:
    """The N × strata variances before clipping, from those seen in blocks with these means."""
    variance = seen
    for _ in range(NEWTON_STEPS):
        share, slope = surviving_share(means, variance, rounding)
        variance = newton_step(variance, seen / share, slope / share).minimum(seen / LEAST_SHARE)
    return variance


@functools.cache
def _table(device: torch.device) -> torch.Tensor:
    """f, with its derivative as the imaginary part so that one look-up fetches both."""
    signal = np.linspace(-4, 6, 2001)
    passed, density = (
        torch.special.ndtr(torch.from_numpy(signal)).numpy(),
        np.exp(-(signal**2) / 2) / np.sqrt(2 * np.pi),
    )
    mean = signal * passed + density
    share = (signal**2 + 1) * passed + signal * density - mean**2
    slope = np.gradient(share, mean)
    # A block's mean is itself noisy, with variance f / 64, and f is concave: undo the bias that this gives.
    share -= share * np.gradient(slope, mean) / (2 * SIDE**2)
    rooms = (np.arange(STEPS + 1) + 0.5) * MOST_ROOM / STEPS
    return torch.tensor(np.interp(rooms, mean, share - 0.5j * mean * slope), dtype=torch.complex64, device=device)
