"""MBLLEN: the multi-branch low-light enhancement network (Lv, Lu, Wu and Lim 2018).

This is the network's own output, without the contrast and saturation stretch of its authors' test script.
"""

from itertools import pairwise
from pathlib import Path

import h5py
import torch
from torch import nn

from .checkpoints import restore
from .layers import conv, start_as_keras, start_lit

BRANCHES, WIDTH = 10, 32


class MBLLEN(nn.Module):
    """Dark images, at least 13 pixels a side -> bright ones. Layers bear the names that Keras numbered them with."""

    def __init__(self) -> None:
        super().__init__()
        self.levels: list[list[str]] = []  # each is a layer of the trunk, then its branch
        for level in range(BRANCHES):
            down = [nn.Conv2d(WIDTH if level else 3, WIDTH, 3, padding=1), nn.Conv2d(WIDTH, 8, 3, padding=1)]
            down += [nn.Conv2d(inputs, outputs, 5) for inputs, outputs in pairwise((8, 8, 16, 32))]
            up = [nn.ConvTranspose2d(inputs, outputs, 5) for inputs, outputs in pairwise((32, 16, 8, 3))]
            names = [f"conv2d_{5 * level + i}" for i in range(1, 6)]
            names += [f"conv2d_transpose_{3 * level + i}" for i in range(1, 4)]
            for name, layer in zip(names, [*down, *up], strict=True):
                self.add_module(name, layer)
            self.levels.append(names)
        self.conv2d_51 = conv(3 * BRANCHES, 3, 1)
        start_as_keras(self)
        start_lit(self.conv2d_51)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        trunk, estimates = image, []
        for first, *branch in self.levels:
            features = trunk = self.get_submodule(first)(trunk).relu_()
            for name in branch:
                features = self.get_submodule(name)(features).relu_()
            estimates.append(features)
        return self.conv2d_51(torch.cat(estimates, 1)).relu_()


def load(path: Path) -> MBLLEN:
    """The enhancer, from one of its authors' Keras files."""
    return restore(MBLLEN(), path, "mbllen", _read_keras)


def _read_keras(path: Path) -> dict[str, torch.Tensor]:
    state = {}
    with h5py.File(path, "r") as file:
        for name, layer in file.get("model_weights", file).items():
            if name.startswith("conv2d"):
                state[f"{name}.weight"] = torch.from_numpy(layer[name]["kernel:0"][()]).permute(3, 2, 0, 1)
                state[f"{name}.bias"] = torch.from_numpy(layer[name]["bias:0"][()])
    return state
