"""Zero-DCE++ (Li, Guo and Loy 2021): separable layers, and one curve map for all steps, found at 1/12 size."""

from collections import OrderedDict
from functools import partial
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import restore
from .layers import conv, depthwise, in_cache
from .zerodce import STEPS, CurveNetwork, apply_curves

REDUCTION = 12
TILE = 320  # larger than the other networks', as the curves work on three planes only


def _separable_layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(OrderedDict(depth_conv=depthwise(inputs), point_conv=conv(inputs, outputs, 1)))


def _enlarge(curve: torch.Tensor, height: int, width: int) -> torch.Tensor:
    """Bilinear interpolation. Channels last is vectorised only across channels, so whole rows stand in for those."""
    resize = partial(functional.interpolate, mode="bilinear", align_corners=True)
    if curve.is_contiguous() or not curve.is_cpu:
        return resize(curve, (height, width))
    rows = resize(curve, (curve.shape[2], width)).movedim(1, 3).flatten(2)[:, :, None].movedim(3, 1)
    return resize(rows, (height, 1)).movedim(1, 3).view(len(curve), height, width, -1).movedim(3, 1)


class ZeroDCEPlusPlus(nn.Module):
    """Dark images, whose sides are multiples of 12 -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        self.curves = CurveNetwork(3, _separable_layer)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        small = functional.interpolate(image, [side // REDUCTION for side in image.shape[2:]], mode="bilinear")
        curve = _enlarge(self.curves(small), *image.shape[2:])
        return in_cache(lambda tile, own: apply_curves(tile, [own] * STEPS), image, curve, radius=0, tile=TILE)


def load(path: Path) -> ZeroDCEPlusPlus:
    """The enhancer, from its authors' checkpoint."""
    network = ZeroDCEPlusPlus()
    restore(network.curves, path, "zerodcepp")
    return network
