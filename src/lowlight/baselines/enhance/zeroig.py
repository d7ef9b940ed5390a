"""Zero-IG: illumination-guided joint denoising and enhancement (Shi, Liu, Zhang, Tian, Xia and Fu 2024).

Layers bear the checkpoint's names.
"""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import restore
from .layers import channels_last, conv, in_cache, normalised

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
        self.conv = nn.Sequential(conv(width, width), nn.BatchNorm2d(width))
        self.out_conv = nn.Sequential(conv(width, 3), nn.Sigmoid())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.in_conv(image)
        for _ in range(REPEATS):
            features = features + normalised(self.conv[0], self.conv[1], features).relu_()
        return self.out_conv(features).clamp(FLOOR, 1)


class ZeroIG(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        self.denoise_1, self.enhance, self.denoise_2 = _Denoiser(3), _Illumination(), _Denoiser(6)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        image = image + FLOOR
        light = in_cache(self.enhance, in_cache(self.denoise_1, image, radius=2), radius=REPEATS + 2)
        return in_cache(self.denoise_2, channels_last((image / light).clamp(FLOOR, 1), light), radius=2)[:, :3]


def load(path: Path) -> ZeroIG:
    """The enhancer, from one of its authors' checkpoints."""
    return restore(ZeroIG(), path, "zeroig")
