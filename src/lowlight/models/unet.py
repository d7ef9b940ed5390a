"""The U-Nets behind NAI2's denoiser and ours."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from ..ops.tiles import pad_to_multiple

SLOPE = 0.2


def _layer(inputs: int, width: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, width, size, stride, (size - 1) // 2), nn.LeakyReLU(SLOPE, inplace=True))


def _block(inputs: int, width: int) -> nn.Sequential:
    return _layer(inputs, width) + _layer(width, width)


def _initialise(network: nn.Module, head: nn.Module) -> None:
    """With the default initialisation, a short run learns to copy its input and no more."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.orthogonal_(layer.weight, gain=0 if layer is head else 1)
            nn.init.zeros_(layer.bias)  # type: ignore[arg-type]


class UNet(nn.Module):
    """Two convolutions a level, average pooling down, transposed convolutions up. Any size; it starts at 0."""

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        rising = list(pairwise(reversed(widths)))
        self.down = nn.ModuleList(_block(a, b) for a, b in pairwise([inputs, *widths]))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, stride=2) for a, b in rising)
        self.up = nn.ModuleList(_block(2 * b, b) for _, b in rising)
        self.head = nn.Conv2d(widths[0], outputs, 3, padding=1)
        self.stride = 2 ** len(rising)
        self.receptive_radius = 8 * self.stride  # no output depends on a pixel further away
        _initialise(self, self.head)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        height, width = x.shape[2:]
        x = pad_to_multiple(x, self.stride).contiguous(memory_format=torch.channels_last)
        skips: list[torch.Tensor] = []
        for block in self.down:
            x = block(functional.avg_pool2d(x, 2) if skips else x)
            skips.append(x)
        skips.pop()
        for enlarge, block in zip(self.enlarge, self.up, strict=True):
            x = block(torch.cat([enlarge(x), skips.pop()], 1))
        return self.head(x)[..., :height, :width]


class LeanUNet(nn.Module):
    """One convolution a level each way, strided ones between levels, and skips that are added. It starts at 0."""

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        rising = list(pairwise(reversed(widths)))
        self.first = _layer(inputs, widths[0])
        self.down = nn.ModuleList(_layer(a, b, 2, 2) + _layer(b, b) for a, b in pairwise(widths))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, stride=2) for a, b in rising)
        self.up = nn.ModuleList(_layer(b, b) for _, b in rising)
        self.head = nn.Conv2d(widths[0], outputs, 1)
        self.stride = 2 ** len(rising)
        # For a tile that starts on the stride: the convolutions down and up, and the rounding of each enlargement.
        self.receptive_radius = 3 * self.stride
        _initialise(self, self.head)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        height, width = x.shape[2:]
        x = self.first(pad_to_multiple(x, self.stride).contiguous(memory_format=torch.channels_last))
        skips = []
        for block in self.down:
            skips.append(x)
            x = block(x)
        for enlarge, layer in zip(self.enlarge, self.up, strict=True):
            x = layer(enlarge(x).add_(skips.pop()))
        return self.head(x)[..., :height, :width]
