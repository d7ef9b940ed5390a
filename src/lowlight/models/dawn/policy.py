"""Choosing a photo's tone: first the mean that it should have, then its look, and last the gain that gives that mean.

The mean is chosen from features that a change of exposure leaves alone. So as a scene brightens, the result holds
steady, until the photo is bright enough by itself.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import nn
from torch.nn import functional

from ..curves import MID_GREY, lift, odds
from . import features
from .base_layer import build_grid, centres, slice_grid
from .metering import MOST_GAIN, Scene, ramp
from .tone import Tone, apply

DEGREE = 7
OUTPUTS = (3, 3, DEGREE, 1, 1)  # black levels, colour cast, curve, saturation, keep
NEEDY = (0.1, 0.45)  # the log gains from a photo's mean to its aim over which the look fades in
TOLERANCE = 0.03  # a photo whose mean is this near its aim is left alone. It is also how far the result can fall.
BACKLIT = (4.0, 5.7)  # the brightest quarter over the darkest 30 %, over which the shadows come to be opened
DAYLIGHT = (0.29, 0.36)  # with an aim under this it is night, and the shadows stay shut
# How far past white an aim may take the highlights, were there no shoulder: as a rule, and to reach a low-key mean.
OVERSHOOT, LOW_KEY_OVERSHOOT = 1.4, 3.0
# Lamps that are many times the mean show a lit subject on black. The aim is at most (this / that ratio) ** 1.5.
LAMP_RATIO = 8.5
LOW_KEY = 0.28  # the least aim, unless those forbid it. Under it the look fades, as it was learnt on brighter results.
FINISHED = (0.65, 0.95)  # highlights this bright show that the photo has a look of its own, so ours fades out
VEIL = 0.5  # the share of the darkest cells' level that is taken for glare
OPENING = 1.7  # the log gain in the deepest shadows of a backlit photo
FURTHER_OPENING = 0.45  # the share of that which any photo gains as `shadows` goes from 1 to 2
# The level of a lamp, and the share of the frame from which lamps keep their colour. Smaller ones go toward white,
# as in a longer exposure: in their own colour they would be darker than their glow.
LAMP, LARGE_LAMPS = (0.6, 0.8), (0.01, 0.02)
SECANT_STEPS, SLOPES = 2, (0.3, 1.5)
MOST_BLACK, CAST, SATURATION = 0.3, 0.2, 0.3  # the scales of the look. Black is in units of the metered photo.


class Choice(NamedTuple):
    tone: Tone
    metered: torch.Tensor  # the gain after which brightness is looked up in the grid
    grid: torch.Tensor

    def render(self, x: torch.Tensor, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
        """Tone an N×3×H×W window of the photos, whose rows and columns are among their `centres`."""
        return apply(x, self.tone, self.base(x, rows, columns))

    def base(self, x: torch.Tensor, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
        return slice_grid(self.grid, lift(x.mean(1, keepdim=True), self.metered), rows, columns)


class Policy(nn.Module):
    """Two small perceptrons: one for the mean, and one for black levels, colour and contrast."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()
        self.aim = _perceptron([features.STEADY, width, 1])
        self.look = _perceptron([features.COUNT, width, width, sum(OUTPUTS)])

    def forward(
        self, scene: Scene, strength: float = 1.0, shadows: float = 1.0, blur: torch.Tensor | float = 0.0
    ) -> Choice:
        """`blur` is added to the features in training, so that no photo can be learnt by heart."""
        metered = scene.meter()
        found = features.describe(scene, metered)
        seen = found.features + blur
        aim = (self.aim(seen[:, : features.STEADY]) / 2 + math.log(odds(MID_GREY))).sigmoid()[..., None, None]
        backlit = ramp(found.contrast.log(), *map(math.log, BACKLIT)) * ramp(aim.detach(), *DAYLIGHT)
        opening = OPENING * (backlit * min(shadows, 1) + max(shadows - 1, 0) * FURTHER_OPENING)
        mean = scene.mean(scene.colours)
        highlights, lamps = (level.clamp(min=1e-6) / mean.clamp(min=1e-6) for level in (found.highlights, found.lamps))
        most = (LOW_KEY_OVERSHOOT / highlights).minimum((LAMP_RATIO / lamps) ** 1.5)
        aim = aim.minimum(OVERSHOOT / found.peak.clamp(min=1)).clamp(min=LOW_KEY).minimum(most)
        need = ramp(_log_gain(mean, aim), *NEEDY)

        black, cast, steps, saturation, keep = self.look(seen)[..., None, None].split(OUTPUTS, 1)
        black = functional.softplus(torch.lerp(black.mean(1, keepdim=True), black, CAST).tanh(), beta=20)
        finished = ramp(found.highlights, *FINISHED)
        look = need * (1 - finished) * ramp(aim.detach(), LOW_KEY / 2, LOW_KEY)
        # A gain that the look does not answer for would turn a veil in the blacks into fog.
        veil = VEIL * found.floor * (need - look).maximum(1 - (-opening).exp())
        tone = Tone(
            black=veil.maximum(look * MOST_BLACK * black / metered),
            gain=look * CAST * (cast - cast.mean(1, keepdim=True)),
            shadows=opening,
            spare=backlit * finished * min(shadows, 1),
            steps=(look * steps.softmax(1) + (1 - look) / DEGREE + 1e-6).log(),
            saturation=look * SATURATION * saturation,
            colour=scene.colours.diff(dim=1).abs().amax((1, 2, 3), keepdim=True).sign(),
            keep=1 - look * keep.sigmoid(),
            lamps=ramp(ramp(scene.colours.amax(1, keepdim=True), *LAMP).mean((2, 3), keepdim=True), *LARGE_LAMPS),
        )
        choice = Choice(tone, metered, build_grid(scene, lift(scene.colours.mean(1, keepdim=True), metered)))
        gain = tone.gain + _expose(scene.sparse(), choice, aim - TOLERANCE * (1 - need), need)
        tone = tone._replace(gain=gain).scaled(min(strength, 1))
        return choice._replace(tone=tone._replace(gain=tone.gain + max(strength - 1, 0) * math.log(2)))


def _expose(scene: Scene, choice: Choice, aim: torch.Tensor, need: torch.Tensor) -> torch.Tensor:
    """The log gain with which the chosen tone gives this mean, or the mean that opening the shadows alone gives."""
    base = choice.base(scene.colours, *(centres(side, aim.device) for side in scene.colours.shape[2:]))
    opened = choice.tone.scaled(0)._replace(shadows=choice.tone.shadows, keep=torch.ones_like(aim))
    aim = aim.maximum(scene.mean(apply(scene.colours, opened, base).detach()).clamp(max=0.99))
    most = torch.full_like(aim, math.log(MOST_GAIN))
    limits = -most * need.detach(), most  # below 0 it only takes back what the look adds

    def shortfall(gain: torch.Tensor) -> torch.Tensor:
        toned = apply(scene.colours, choice.tone._replace(gain=choice.tone.gain + gain), base)
        return _log_gain(scene.mean(toned), aim)

    # The secant method. Only the last step is differentiated: at the solution, it has the solution's gradient.
    with torch.no_grad():
        gain, slope = choice.metered.log(), torch.ones_like(aim)
        short = shortfall(gain)
        for _ in range(SECANT_STEPS):
            step = (gain + short / slope).clamp(*limits) - gain
            gain, before, short = gain + step, short, shortfall(gain + step)
            slope = (((before - short) * step + 1e-6) / (step.square() + 1e-6)).clamp(*SLOPES)
    short = shortfall(gain) if torch.is_grad_enabled() else short
    return (gain + short / slope).clamp(*limits)


def _log_gain(level: torch.Tensor, aim: torch.Tensor) -> torch.Tensor:
    return aim.logit() - level.logit(1e-4)


def _perceptron(widths: Sequence[int]) -> nn.Sequential:
    """It starts at 0."""
    *hidden, last = (nn.Linear(*pair) for pair in pairwise(widths))
    for parameter in last.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(*(part for layer in hidden for part in (layer, nn.SiLU())), last)
