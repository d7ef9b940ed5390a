"""PairLIE: an enhancer learnt from pairs of dark photos (Fu, Yang, Tu, Huang, Ding and Ma 2023).

Layers bear the checkpoint's names.
"""

from collections import OrderedDict
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from .checkpoints import restore
from .layers import in_cache

WIDTH, DEPTH, POWER = 64, 5, 0.2


def _network(name: str, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for widths in pairwise((3, *[WIDTH] * (DEPTH - 1), outputs)):
        layers += [nn.ReflectionPad2d(1), nn.Conv2d(*widths, 3), nn.ReLU(inplace=True)]
    return nn.Sequential(OrderedDict({name: nn.Sequential(*layers[:-1], nn.Sigmoid())}))


class PairLIE(nn.Module):
    """Dark images, at least 2 pixels a side -> R·L^power, with both estimated from a cleaned image."""

    def __init__(self, power: float = POWER) -> None:
        super().__init__()
        self.power = power
        self.N_net, self.L_net, self.R_net = _network("N_net", 3), _network("L_net", 1), _network("R_net", 3)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        cleaned = in_cache(self.N_net, image, radius=DEPTH)
        return in_cache(lambda tile: self.L_net(tile) ** self.power * self.R_net(tile), cleaned, radius=DEPTH)


def load(path: Path, *, power: float = POWER) -> PairLIE:
    """The enhancer, from its authors' checkpoint."""
    return restore(PairLIE(power), path, "pairlie")
