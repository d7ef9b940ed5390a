"""CBDNet (Guo et al. 2019): a small network estimates the noise level, and a U-Net denoises under it."""

from itertools import pairwise

import torch
from torch import nn
from torch.nn import functional

from ...ops.tiles import pad_to_multiple


class CBDNet(nn.Module):
    """N×3×H×W -> the same, denoised. Untrained, it changes nothing.

    With `informed`, each image's given noise level stands in place of the estimating network.
    """

    def __init__(self, *, informed: bool = False) -> None:
        super().__init__()
        self.down = nn.ModuleList([_stack(6, 64, 64), _stack(64, *[128] * 3), _stack(128, *[256] * 6)])
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, stride=2) for width in (128, 64))
        self.up = nn.ModuleList([_stack(*[128] * 4), _stack(*[64] * 3)])
        self.head = nn.Conv2d(64, 3, 1)
        for layer in (*self.enlarge, self.head):
            _initialise(layer, gain=0 if layer is self.head else 1)
        # Built last, so that one seed gives both forms the same U-Net.
        self.estimator = None if informed else _stack(3, 32, 32, 32, 32, 3)

    def forward(self, noisy: torch.Tensor, level: torch.Tensor | None = None) -> torch.Tensor:
        if self.estimator is None:
            assert level is not None
            levels = level.view(-1, 1, 1, 1).expand_as(noisy)
        else:
            levels = self.estimator(noisy)
        x = pad_to_multiple(torch.cat([noisy, levels], 1), 4).contiguous(memory_format=torch.channels_last)
        skips: list[torch.Tensor] = []
        for stack in self.down:
            x = stack(functional.avg_pool2d(x, 2) if skips else x)
            skips.append(x)
        for enlarge, stack, skip in zip(self.enlarge, self.up, skips[1::-1], strict=True):
            x = stack(enlarge(x) + skip)
        return noisy + self.head(x)[..., : noisy.shape[2], : noisy.shape[3]]


def _stack(*widths: int) -> nn.Sequential:
    convolutions = [_initialise(nn.Conv2d(a, b, 3, padding=1), gain=2**0.5) for a, b in pairwise(widths)]
    return nn.Sequential(*(layer for convolution in convolutions for layer in (convolution, nn.ReLU(inplace=True))))


def _initialise(layer: nn.Module, gain: float) -> nn.Module:
    nn.init.normal_(layer.weight, std=gain / layer.weight[0].numel() ** 0.5)  # type: ignore[arg-type, index]
    nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return layer
