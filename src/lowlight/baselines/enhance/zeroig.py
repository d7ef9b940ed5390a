"""Zero-IG: illumination-guided joint denoising and enhancement (Shi, Liu, Zhang, Tian, Xia and Fu 2024).

Layers bear the checkpoint's names.
"""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import restore
from .layers import conv

FLOOR, SLOPE, REPEATS = 1e-4, 0.2, 3


class _Denoiser(nn.Module):
    def __init__(self, channels: int, width: int = 48) -> None:
        super().__init__()
        self.conv1, self.conv2, self.conv3 = conv(channels, width), conv(width, width), conv(width, channels, 1)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        features = functional.leaky_relu_(self.conv1(planes), SLOPE)
        return (planes - self.conv3(functional.leaky_relu_(self.conv2(features), SLOPE))).clamp(FLOOR, 1)


class _Illumination(nn.Module):
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.in_conv = nn.Sequential(conv(3, width), nn.ReLU(inplace=True))
        self.conv = nn.Sequential(conv(width, width), nn.BatchNorm2d(width), nn.ReLU(inplace=True))
        self.out_conv = nn.Sequential(conv(width, 3), nn.Sigmoid())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.in_conv(image)
        for _ in range(REPEATS):
            features = features + self.conv(features)
        return self.out_conv(features).clamp(FLOOR, 1)


class ZeroIG(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        self.denoise_1, self.enhance, self.denoise_2 = _Denoiser(3), _Illumination(), _Denoiser(6)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        image = image + FLOOR
        light = self.enhance(self.denoise_1(image))
        return self.denoise_2(torch.cat([(image / light).clamp(FLOOR, 1), light], 1))[:, :3]


def load(path: Path) -> ZeroIG:
    """The enhancer, from one of its authors' checkpoints."""
    return restore(ZeroIG(), path, "zeroig")
