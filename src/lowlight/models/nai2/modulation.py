"""Conditional feature modulation, and the small spectrally normalised stack built from it."""

import torch
from torch import nn
from torch.nn.utils.parametrizations import spectral_norm

START_DEVIATION, SLOPE = 0.02, 0.1


def _conv(inputs: int, outputs: int, size: int) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2)
    nn.init.normal_(layer.weight, std=START_DEVIATION)
    nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return spectral_norm(layer)


class Modulation(nn.Module):
    """[a, c] -> [a·(1 + P(c)) + Q(c), c]: the second half of the channels conditions the first."""

    def __init__(self, half: int) -> None:
        super().__init__()
        self.scale, self.shift = (
            nn.Sequential(_conv(half, half, 1), nn.LeakyReLU(SLOPE), _conv(half, half, 1)) for _ in range(2)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        features, condition = x.chunk(2, dim=1)
        condition = condition.contiguous(memory_format=torch.channels_last)
        return torch.cat(
            [torch.addcmul(features + self.shift(condition), features, self.scale(condition)), condition], 1
        )


def modulated_stack(half: int, blocks: int) -> nn.Sequential:
    """Three channels to three, through `blocks` modulations of 2·`half` channels, with a ReLU after every step."""
    steps = [_conv(3, 2 * half, 3), *(Modulation(half) for _ in range(blocks)), _conv(2 * half, 3, 3)]
    return nn.Sequential(*(layer for step in steps for layer in (step, nn.ReLU(inplace=True))))
