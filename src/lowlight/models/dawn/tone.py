"""`dawn`'s tone: what its settings do to a pixel."""

from math import comb
from typing import NamedTuple

import torch

from ...support.tensors import resident
from ..curves import lift

# With this, and `shadows` up to 2.5, a brighter base layer still comes out brighter.
MOST_WITHHELD = 0.8


class Tone(NamedTuple):
    """Each is N×C×1×1. Gains are natural logarithms."""

    black: torch.Tensor  # each channel's black level
    gain: torch.Tensor  # each channel's, in `lift`
    shadows: torch.Tensor  # further gain where the base layer is black
    spare: torch.Tensor  # the share of the gain that is withheld where the base layer is white
    steps: torch.Tensor  # the logarithms of the steps between a Bernstein curve's control points
    saturation: torch.Tensor  # added to 1
    colour: torch.Tensor  # 0 for a black-and-white photo, which would otherwise gain a faint tint, or else 1
    keep: torch.Tensor  # from 0, a curve for each channel, to 1, where colours keep their ratios
    lamps: torch.Tensor  # from 0 to 1: how far what is already bright keeps them anyway

    def scaled(self, share: float) -> "Tone":
        """This much of the change: none at 0."""
        changes = ("black", "gain", "shadows", "steps", "saturation")
        return self._replace(**{name: share * getattr(self, name) for name in changes})


def apply(x: torch.Tensor, tone: Tone, base: torch.Tensor) -> torch.Tensor:
    """N×3×H×W on 0..1, and its N×1×H×W base layer -> the same, toned. Black stays black, and white stays white."""
    x = torch.lerp(-tone.black / (1 - tone.black), x.new_ones(()), x).clamp(min=0)
    withheld = (tone.spare * tone.gain.mean(1, keepdim=True)).clamp(0, MOST_WITHHELD)
    local = torch.addcmul(tone.shadows * (1 - base) ** 3, -withheld, base).exp()
    y = bend(lift(x, tone.gain.exp() * local), tone.steps)
    # A curve for each channel would turn an orange lamp yellow, so what is already bright keeps its colour.
    highest = x.amax(1, keepdim=True)
    dim = 1 - tone.lamps * highest**3
    y = torch.lerp(x * (y.amax(1, keepdim=True) / highest.clamp(min=1e-4)), y, (1 - tone.keep) * dim)
    saturation = torch.addcmul(tone.colour, tone.colour * tone.saturation, dim)
    return torch.lerp(y.mean(1, keepdim=True), y, saturation).clamp_(0, 1)


def bend(x: torch.Tensor, steps: torch.Tensor) -> torch.Tensor:
    """A Bernstein polynomial from 0 to 1. Its control points rise, so it does too."""
    points, orders = steps.flatten(1).softmax(1).cumsum(1), range(1, (degree := steps.shape[1]) + 1)
    to_powers = tuple(tuple((-1.0) ** (k - i) * comb(degree, k) * comb(k, i) for k in orders) for i in orders)
    *lower, y = (points @ resident(to_powers, x.device))[..., None, None, None].unbind(1)
    for coefficient in reversed(lower):
        y = torch.addcmul(coefficient, y, x)
    return y * x
