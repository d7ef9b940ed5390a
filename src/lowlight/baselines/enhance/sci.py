"""SCI: self-calibrated illumination (Ma, Ma, Liu, Fan and Luo 2022). Layers bear the checkpoint's names.

Its calibrator serves only in training, and is left out.
"""

from pathlib import Path

import torch
from torch import nn

from .checkpoints import restore
from .layers import conv, normalised

DARKEST = 1e-4


class IlluminationNetwork(nn.Module):
    """N×3×H×W images -> their illumination, which is no darker than they are."""

    def __init__(self) -> None:
        super().__init__()
        self.in_conv = nn.Sequential(conv(3, 3), nn.ReLU(inplace=True))
        self.conv = nn.Sequential(conv(3, 3), nn.BatchNorm2d(3))
        self.out_conv = nn.Sequential(conv(3, 3), nn.Sigmoid())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.in_conv(image)
        features = features + normalised(self.conv[0], self.conv[1], features).relu_()
        return (image + self.out_conv(features)).clamp_(DARKEST, 1)


class SCI(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        self.enhance = IlluminationNetwork()

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return (image / self.enhance(image)).clamp_(0, 1)


def load(path: Path) -> SCI:
    """The enhancer, from one of its authors' checkpoints."""
    return restore(SCI(), path, "sci")
