"""DRBN: the deep recursive band network (Yang, Wang, Fang, Wang and Liu 2020). Layers bear the checkpoint's names.

This is its first stage, which its authors use for their table of PSNRs.
"""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import nn

from .checkpoints import restore
from .layers import conv, double, in_cache

WIDTH, DENSE_LAYERS, RECURRENCES = 16, 4, 4


class _DenseBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        growth = width // 2
        layers = (nn.Sequential(conv(width + i * growth, growth), nn.ReLU(inplace=True)) for i in range(DENSE_LAYERS))
        self.convs = nn.ModuleList(nn.Sequential(OrderedDict(conv=layer)) for layer in layers)
        self.LFF = conv(width + DENSE_LAYERS * growth, width, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return in_cache(self._refine, features, radius=DENSE_LAYERS)

    def _refine(self, features: torch.Tensor) -> torch.Tensor:
        grown = features
        for layer in self.convs:
            grown = torch.cat([grown, layer(grown)], 1)
        return features + self.LFF(grown)


class _Recurrence(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.SFENet1, self.SFENet2 = conv(6, WIDTH), conv(WIDTH, WIDTH)
        self.RDBs = nn.ModuleList(_DenseBlock(WIDTH * factor) for factor in (1, 1, 2, 2, 1, 1))
        self.Down1, self.Down2 = (conv(WIDTH, WIDTH * factor, stride=2) for factor in (1, 2))
        self.Up1, self.Up2 = (nn.ConvTranspose2d(WIDTH * factor, WIDTH, 4, 2, 1) for factor in (1, 2))
        self.UPNet, self.UPNet2, self.UPNet4 = (
            nn.Sequential(conv(WIDTH * factor, WIDTH), conv(WIDTH, 3)) for factor in (1, 1, 2)
        )

    def forward(self, images: torch.Tensor, carried: tuple) -> tuple[torch.Tensor, tuple]:
        """The last estimate and the input, and the last features at full, half and quarter size -> the next of each."""
        first = self.SFENet1(images).relu_()
        full = self.SFENet2(first).relu_()
        half = self.Down1(self.RDBs[0](full))
        quarter = self.Down2(self.RDBs[1](half))
        quarter = quarter + self.RDBs[3](self.RDBs[2](quarter)) + carried[2]
        half = half + self.RDBs[4](self.Up2(quarter)) + carried[1]
        full = full + self.RDBs[5](self.Up1(half)) + first + carried[0]
        return self.UPNet(full) + double(self.UPNet2(half) + double(self.UPNet4(quarter))), (full, half, quarter)


class DRBN(nn.Module):
    """Dark images, whose sides are multiples of 4 -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        for number in range(1, RECURRENCES + 1):
            self.add_module(f"recur{number}", _Recurrence())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        estimate, carried = image, (0, 0, 0)
        for recurrence in self.children():
            estimate, carried = recurrence(torch.cat([estimate, image], 1), carried)
        return estimate


def load(path: Path) -> DRBN:
    """The enhancer, from its authors' checkpoint."""
    return restore(DRBN(), path, "drbn")
