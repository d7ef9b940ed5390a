"""The numbers from which `dawn` chooses a tone. They say little of content: a few hundred photos cannot teach that.

Each is shifted and scaled to lie near 0, within about 1.
"""

from typing import NamedTuple

import torch
from torch.nn import functional

from ..curves import lift
from .metering import Scene

# Quantiles of brightness, between which means are taken.
TONES = (0.0, 0.02, 0.1, 0.3, 0.5, 0.75, 0.9, 0.97, 0.995, 1.0)
THIRDS = (0.0, 0.3, 0.75, 1.0)
DARKEST, BRIGHTEST = (0.0, 0.005, 0.03, 0.15), (0.85, 0.97, 0.995, 1.0)
STEADY, COUNT = 23, 45  # the first of the features do not change with the exposure
STANDARD_MEAN = 0.25  # the exposure at which those are taken
FLOOR = 0.03  # added before a logarithm or a division, since the darkest values are mostly noise
SKY = 0.25  # the top of the frame


class Description(NamedTuple):
    """The features are N×COUNT, and the rest N×1×1×1."""

    features: torch.Tensor
    contrast: torch.Tensor  # the brightest quarter over the darkest 30 %
    peak: torch.Tensor  # the highlights, without the brightest lamps, over the mean
    highlights: torch.Tensor  # their own level
    lamps: torch.Tensor  # the level of the brightest cells
    floor: torch.Tensor  # the level of the darkest cells


def describe(scene: Scene, metered: torch.Tensor) -> Description:
    standard = _at_standard_exposure(scene)
    grey, (red, green, blue) = standard.mean(1, keepdim=True), standard.split(1, 1)
    highest, lowest = standard.amax(1, keepdim=True), standard.amin(1, keepdim=True)
    colour = torch.cat([highest - lowest, red - blue, 2 * green - red - blue], 1) / (highest + FLOOR)
    level = ((grey + FLOOR) / STANDARD_MEAN).log()
    texture = functional.pad(level.diff(dim=3).abs(), (0, 1)) + functional.pad(level.diff(dim=2).abs(), (0, 0, 0, 1))
    thirds = scene.bands(torch.cat([grey, colour, texture], 1), THIRDS)
    sky = scene.top(SKY)
    steady = [scene.bands(level, TONES), 3 * thirds[:, 1:], sky.mean(level), 5 * sky.mean(texture) - 1]

    lifted = lift(scene.colours, metered)
    grey, cast = lifted.mean(1, keepdim=True), lifted[:, ::2] - lifted[:, 1:2]
    darkest = scene.bands(lifted.amin(1, keepdim=True), DARKEST)
    brightest = scene.bands(lifted.amax(1, keepdim=True), BRIGHTEST)
    others = [
        4 * scene.bands(grey, TONES) - 2,
        6 * darkest - 1,
        6 * brightest - 4.5,
        6 * scene.bands(torch.cat([grey, cast], 1), THIRDS)[:, 1:],
        1.5 * metered.log() - 2,
    ]
    dark, _, bright = (thirds[:, :1, :, None] + FLOOR / 3).split(1, 2)
    highlights, lamps = scene.bands(scene.colours.amax(1, keepdim=True), BRIGHTEST)[..., 1:, None].split(1, 2)
    if scene.lines is not None:
        lamps = lamps.maximum(scene.bands(scene.lines, BRIGHTEST[-2:])[..., None])
    floor = lift(darkest[..., :1, None], 1 / metered)
    peak = scene.bands(highest, BRIGHTEST)[..., 1:2, None] / scene.mean(standard).clamp(min=1e-4)
    features = torch.cat([part.flatten(1) for part in steady + others], 1)
    return Description(features, bright / dark, peak, highlights, lamps, floor)


def _at_standard_exposure(scene: Scene) -> torch.Tensor:
    """The colours as sRGB would show them with that much light, and with nothing clipped."""
    shown, light = scene.colours, _to_light(scene.colours)
    wanted = _to_light(torch.full_like(shown[:1, :1, :1, :1], STANDARD_MEAN))
    for _ in range(3):
        light = light * (wanted / _to_light(scene.mean(shown)).clamp(min=1e-5))
        shown = torch.where(light <= 0.0031308, 12.92 * light, 1.055 * (light.log() / 2.4).exp() - 0.055)
    return shown


def _to_light(shown: torch.Tensor) -> torch.Tensor:
    return torch.where(shown <= 0.04045, shown / 12.92, (2.4 * ((shown + 0.055) / 1.055).log()).exp())
