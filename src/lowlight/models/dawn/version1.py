"""The network that the `dawn` weights of release 0.1 fill: a larger U-Net, and one gated curve for the whole photo.

It is here so that what users have trained gives the pictures that it always gave. Nothing trains it.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from ...baselines.noise.planes import sort
from ...ops.tiles import tiled
from ...support.tensors import resident
from ..curves import MAX_GAIN, MID_GREY, lift, odds, viewing_gain
from .denoiser import TILE, Denoiser
from .tone import bend

THUMBNAIL = 96
WELL_EXPOSED = 0.41  # a photo with this mean is left alone, however flat it is
QUANTILES = (0.002, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99, 0.998)
BANDS = (0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1)  # of brightness rank, for the colour of each
DEGREE = 6
FEATURES = 1 + 3 * len(QUANTILES) + 5 * (len(BANDS) - 1)
# The settings: black levels, log gains, log saturation, how far colours keep their ratios, and the curve's log steps.
SIZES = (3, 3, 1, 1, DEGREE)
BLACKS, GAINS, SATURATION = slice(0, 3), slice(3, 6), 6


class Dawn1(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.denoiser, self.tone = Denoiser(widths), ToneHead()

    def forward(self, x: torch.Tensor, strength: float = 1.0) -> torch.Tensor:
        gain = viewing_gain(x)

        def denoise(piece: torch.Tensor) -> torch.Tensor:
            slope = gain / (piece * (gain - 1) + 1).square()
            return piece.lerp(lift(self.denoiser.infer(piece, gain), 1 / gain), slope.clamp(max=1))

        clean = tiled(denoise, x, tile=TILE, margin=self.denoiser.receptive_radius)
        settings, lamps = keep_grey(self.tone.choose(clean, strength), x), large_lamps(x)
        return tiled(lambda piece: apply(piece, settings, lamps), clean, tile=TILE, margin=0)


def meter(pixels: torch.Tensor) -> torch.Tensor:
    """N×1×1×1: the gain after which the mean is mid grey. Unlike the mean before it, a few lamps hardly move that."""
    some, gain = pixels.flatten(2)[..., ::3, None], viewing_gain(pixels)
    for _ in range(4):
        mean = lift(some, gain).mean((1, 2, 3), keepdim=True).clamp(1e-4, 0.99)
        gain = (gain * odds(MID_GREY) / odds(mean)).clamp(1, MAX_GAIN)
    return gain


def describe(pixels: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    """N×3×H×W -> N×FEATURES. Only the distribution of colours is kept: 200 photos are too few to learn content from."""
    z = lift(pixels, gain).flatten(2)
    count = z.shape[2]
    ranks = resident(tuple(round(share * (count - 1)) for share in QUANTILES), z.device)
    grey, order = z.mean(1).sort()
    highest, lowest = z.amax(1), z.amin(1)
    tones = [grey[:, ranks], sort(highest)[:, ranks], sort(lowest)[:, ranks]]
    red, green, blue = z.unbind(1)
    colour = torch.stack([red - green, blue - green, (red - green).abs(), (blue - green).abs(), highest - lowest], 1)
    colour = colour.gather(2, order[:, None].expand_as(colour))
    bands = [colour[..., int(a * count) : math.ceil(b * count)].mean(2) for a, b in pairwise(BANDS)]
    return torch.cat([gain.log().flatten(1) - 1.5, 4 * torch.cat(tones, 1) - 2, 6 * torch.cat(bands, 1)], 1)


def apply(x: torch.Tensor, settings: torch.Tensor, lamps: torch.Tensor) -> torch.Tensor:
    """Black level, gain, a Bernstein curve and saturation. All-zero settings change nothing.

    `lamps`, from 0 to 1, is how far what is already bright keeps its colour.
    """
    black, log_gain, log_saturation, keep, log_steps = settings[..., None, None].split(SIZES, 1)
    x = ((x - black) / (1 - black)).clamp(0, 1)
    y = bend(lift(x, log_gain.exp()), log_steps)
    # A curve for each channel would turn an orange lamp yellow, so what is already bright keeps its colour's ratios.
    highest = _highest(x)
    y = torch.lerp(y, x * (_highest(y) / highest.clamp_min(1e-4)), keep + (1 - keep) * lamps * highest**3)
    grey = (y[:, :1] + y[:, 1:2] + y[:, 2:]) / 3
    return torch.lerp(grey, y, log_saturation.exp())


def _highest(x: torch.Tensor) -> torch.Tensor:
    return x[:, :1].maximum(x[:, 1:2]).maximum(x[:, 2:])


def large_lamps(image: torch.Tensor) -> torch.Tensor:
    """N×1×1×1, which reaches 1 where lamps fill a fiftieth of the frame.

    Smaller ones go toward white, as in a longer exposure: in their own colour they would be darker than their glow.
    """
    share = (_highest(image[..., ::4, ::4]) > 0.7).float().mean((1, 2, 3), keepdim=True)
    return (100 * share - 1).clamp(0, 1)


def keep_grey(settings: torch.Tensor, image: torch.Tensor) -> torch.Tensor:
    """The settings, with no saturation at all for a black-and-white photo, which would otherwise gain a faint tint."""
    colourless = image[..., ::3, ::3].diff(dim=1).abs().amax((1, 2, 3)) == 0
    settings[:, SATURATION] = settings[:, SATURATION].masked_fill(colourless, -math.inf)
    return settings


class ToneHead(nn.Module):
    """Pixels -> the settings that would brighten them, and the logit that they need it at all."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(FEATURES, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
            nn.Linear(width, width),
            nn.SiLU(),
        )
        self.last = nn.Linear(width, sum(SIZES) + 2)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        gain = meter(pixels)
        answers, gain = self.last(self.body(describe(pixels, gain))), gain.flatten(1)
        black, cast, saturation, keep, steps, exposure, needed = answers.split((*SIZES, 1, 1), 1)
        # Colour differences start small, and black is in units of the lifted image.
        log_gain = (gain.log() + exposure).clamp_max(math.log(MAX_GAIN)) + 0.2 * (cast - cast.mean(1, keepdim=True))
        black = torch.lerp(black.mean(1, keepdim=True), black, 0.3).tanh()
        black = black * torch.where(black > 0, 0.4 / gain, 0.15 / log_gain.exp().clamp_min(1))  # black never turns grey
        return torch.cat([black, log_gain, 0.3 * saturation, (2 * keep - 2).sigmoid(), steps], 1), 4 * needed.flatten()

    def choose(self, image: torch.Tensor, strength: float) -> torch.Tensor:
        """The settings for whole images: none for one that is well exposed, and one stop more at strength 2."""
        thumbnail = functional.interpolate(
            image, THUMBNAIL, mode="nearest-exact"
        )  # averaging would change the histogram
        settings, needed = self(thumbnail)
        # A level below zero lifts black. Lifting the channels unequally would tint the shadows of a grey scene.
        settings[:, BLACKS] = settings[:, BLACKS].clamp(min=0) + settings[:, BLACKS].clamp(max=0).mean(1, keepdim=True)
        share = ((needed - 0.5) / 2).clamp(0, 1)[:, None]  # spoiling a good photo is the worse mistake
        share = share * ((WELL_EXPOSED - thumbnail.mean((1, 2, 3))) / 0.07).clamp(0, 1)[:, None]
        settings = settings * share * min(strength, 1)
        settings[:, GAINS] += max(strength - 1, 0) * math.log(2)
        return settings
