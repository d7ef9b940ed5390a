"""GLADNet: low-light enhancement with global awareness (Wang, Wei, Yang and Liu 2018)."""

from itertools import pairwise
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import State, restore
from .layers import HalvingConv, conv, in_cache, nearest, start_as_keras, start_lit
from .tensorflow_files import read_convolutions

THUMBNAIL, SCALES, WIDTH = 96, 6, 64


class GLADNet(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(HalvingConv(WIDTH if scale else 3, WIDTH) for scale in range(SCALES))
        self.up = nn.ModuleList(conv(WIDTH, WIDTH) for _ in range(SCALES))
        details = [conv(*widths) for widths in pairwise((WIDTH + 3, 128, 128, 128, 128, 3))]
        self.details = nn.ModuleList(details)
        start_as_keras(self)
        start_lit(details[-1])

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return in_cache(self.reconstruct, nearest(self.survey(image), image), image, radius=len(self.details))

    def survey(self, image: torch.Tensor) -> torch.Tensor:
        """Features of the whole image's illumination, at 96×96."""
        features, skips = functional.interpolate(image, (THUMBNAIL, THUMBNAIL)), []
        for layer in self.down:
            skips.append(features)
            features = layer(features).relu_()
        for layer in self.up:
            skip = skips.pop()
            features = layer(nearest(features, skip)).relu_()
            features = features + skip if skips else features
        return features

    def reconstruct(self, features: torch.Tensor, image: torch.Tensor) -> torch.Tensor:
        """The result, from those features at the image's size."""
        features = torch.cat([features, image], 1)
        for layer in self.details:
            features = layer(features).relu_()
        return features


def load(path: Path) -> GLADNet:
    """The enhancer, from its authors' NAME.index and the data file beside it."""
    network = GLADNet()
    layers = [name for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d)]

    def read(index: Path) -> State:
        state = read_convolutions(index, "FG")
        numbered = {name: f"conv2d_{number}".removesuffix("_0") for number, name in enumerate(layers)}
        return {f"{name}.{kind}": state[f"{numbered[name]}.{kind}"] for name in layers for kind in ("weight", "bias")}

    return restore(network, path, "gladnet", read)
