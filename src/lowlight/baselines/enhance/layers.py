"""Layers that several of the networks share. Features are N×C×H×W."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from ...ops.tiles import tiled
from ...support.arrays import LUMA

TILE = 160  # pixels: a few tiles of 64 features fit a processor's last cache
UNCUT = 256**2  # pixels: so small an image gains nothing, and it is the one that operations are counted on


def in_cache(stage: Callable[..., torch.Tensor], *inputs: torch.Tensor, radius: int, tile: int = TILE) -> torch.Tensor:
    """`stage(*inputs)`, for a part of a network whose pixels see no further than `radius`.

    Without gradients it goes tile by tile, so that the features within the stage never leave the cache.
    """
    if torch.is_grad_enabled() or inputs[0][0, 0].numel() <= UNCUT:
        return stage(*inputs)
    return tiled(stage, *inputs, tile=tile, margin=radius)


def channels_last(*parts: torch.Tensor) -> torch.Tensor:
    """The parts joined, in the layout that convolutions are fastest in. `cat` loses it if a part is a single plane."""
    return torch.cat(parts, 1).contiguous(memory_format=torch.channels_last)


def conv(inputs: int, outputs: int, size: int = 3, **options: Any) -> nn.Conv2d:
    """A convolution that is padded to keep the size, or to halve it with a stride of 2."""
    return nn.Conv2d(inputs, outputs, size, padding=size // 2, **options)


def depthwise(width: int, size: int = 3, **options: Any) -> nn.Conv2d:
    return conv(width, width, size, groups=width, **options)


class HalvingConv(nn.Conv2d):
    """A 3×3 convolution of stride 2, padded as TensorFlow does: an even side gets one zero, at its end."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, stride=2)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        height, width = features.shape[2:]
        return super().forward(functional.pad(features, (width % 2, 1, height % 2, 1)))


def normalised(layer: Any, norm: Any, features: torch.Tensor) -> torch.Tensor:
    """`norm(layer(features))` for a convolution and a batch normalisation, which at inference become one layer."""
    if norm.training or torch.is_grad_enabled():
        return norm(layer(features))
    scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
    bias = norm.bias + scale * (-norm.running_mean if layer.bias is None else layer.bias - norm.running_mean)
    return functional.conv2d(features, layer.weight * scale[:, None, None, None], bias, layer.stride, layer.padding)


class ChannelNorm(nn.LayerNorm):
    """Layer normalisation of each pixel's channels."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Excitation(nn.Module):
    """A gain on −1..1 for each channel, from the channels' means over the image."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.fc2(self.fc1(features.mean((2, 3))).relu()).tanh()[..., None, None]


def attend(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, heads: int) -> torch.Tensor:
    """Scaled softmax attention on N×tokens×C, with the channels cut into consecutive heads."""
    queries, keys, values = (tokens.unflatten(2, (heads, -1)).transpose(1, 2) for tokens in (queries, keys, values))
    return functional.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2)


def nearest(features: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """The features at the size of `like`."""
    return functional.interpolate(features, like.shape[2:])


def double(features: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, scale_factor=2, mode="bilinear")


def weigh(image: torch.Tensor, weights: Sequence[float] = tuple(LUMA.tolist())) -> torch.Tensor:
    """The N×1×H×W weighted sum of R, G and B: by default, the luma."""
    red, green, blue = image.split(1, 1)
    return weights[0] * red + weights[1] * green + weights[2] * blue


def start_as_keras(network: nn.Module) -> None:
    """Glorot's weights and no bias. Under PyTorch's smaller ones, a deep plain stack loses sight of a dark input."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and layer.bias is not None:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)


def start_lit(*layers: nn.Conv2d) -> None:
    """Start output layers at mid grey. The ReLU after one that starts negative would never pass it a gradient."""
    for layer in layers:
        assert layer.bias is not None
        nn.init.constant_(layer.bias, 0.5)
