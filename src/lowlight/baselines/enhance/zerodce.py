"""Zero-DCE: zero-reference deep curve estimation (Guo et al. 2020). Layers bear the checkpoint's names."""

from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from torch import nn

from .checkpoints import restore
from .layers import conv, in_cache

STEPS, WIDTH, DEPTH = 8, 32, 7


class CurveNetwork(nn.Module):
    """N×3×H×W images -> N×`outputs`×H×W curve parameters on −1..1. `layer(inputs, outputs)` builds a convolution."""

    def __init__(self, outputs: int = 3 * STEPS, layer: Callable[[int, int], nn.Module] = conv) -> None:
        super().__init__()
        self.e_conv1 = layer(3, WIDTH)
        self.e_conv2, self.e_conv3, self.e_conv4 = (layer(WIDTH, WIDTH) for _ in range(3))
        self.e_conv5, self.e_conv6 = (layer(2 * WIDTH, WIDTH) for _ in range(2))
        self.e_conv7 = layer(2 * WIDTH, outputs)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        first = self.e_conv1(image).relu_()
        second = self.e_conv2(first).relu_()
        third = self.e_conv3(second).relu_()
        features = self.e_conv4(third).relu_()
        features = self.e_conv5(torch.cat([third, features], 1)).relu_()
        features = self.e_conv6(torch.cat([second, features], 1)).relu_()
        return self.e_conv7(torch.cat([first, features], 1)).tanh()


def apply_curves(image: torch.Tensor, curves: Iterable[torch.Tensor]) -> torch.Tensor:
    """z ← z + A·(z² − z) for each map A. As in the authors' program, and unlike the paper, a negative A brightens."""
    for curve in curves:
        image = image.addcmul(curve, image.addcmul(image, image, value=-1), value=-1)
    return image


class ZeroDCE(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self, curves: CurveNetwork) -> None:
        super().__init__()
        self.curves = curves

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return in_cache(lambda tile: apply_curves(tile, self.curves(tile).split(3, 1)), image, radius=DEPTH)


def load(path: Path) -> ZeroDCE:
    """The enhancer, from its authors' checkpoint."""
    return ZeroDCE(restore(CurveNetwork(), path, "zerodce"))
