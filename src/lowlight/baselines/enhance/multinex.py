"""Multinex: a lightweight multi-prior Retinex network (Brateanu et al. 2026). Layers bear the checkpoint's names."""

from collections import OrderedDict
from functools import partial
from pathlib import Path

import torch
from torch import nn

from .checkpoints import restore
from .layers import ChannelNorm, Excitation, channels_last, conv, depthwise, in_cache, normalised, weigh

WIDTH, BLOCKS, EPSILON = 39, 3, 1e-6
BT709 = (0.2126, 0.7152, 0.0722)
BLUE_DIFFERENCE, RED_DIFFERENCE = (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312)


class _Fusion(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm = nn.Sequential(OrderedDict(norm=ChannelNorm(WIDTH)))
        self.depthwise_conv, self.se_attn = depthwise(WIDTH), Excitation(WIDTH, 4)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        normal = in_cache(self.layer_norm, features, radius=0)
        return in_cache(partial(self._gate, self.se_attn(normal)), features, normal, radius=1)

    def _gate(self, gains: torch.Tensor, features: torch.Tensor, normal: torch.Tensor) -> torch.Tensor:
        return self.depthwise_conv(normal).mul_(normal).mul_(gains).add_(features)


class _Separable(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dw, self.pw = depthwise(WIDTH, bias=False), conv(WIDTH, WIDTH, 1, bias=False)
        self.bn = nn.BatchNorm2d(WIDTH)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self._filter(features) if self.training else in_cache(self._filter, features, radius=1)

    def _filter(self, features: torch.Tensor) -> torch.Tensor:
        return normalised(self.pw, self.bn, self.dw(features)).relu_()


def _stack() -> nn.Module:
    return nn.Sequential(*(nn.Sequential(_Fusion(), _Separable(), _Fusion()) for _ in range(BLOCKS)))


class Multinex(nn.Module):
    """Dark images -> bright ones: it adds the product of a correction to the luminance and one to the colour."""

    def __init__(self) -> None:
        super().__init__()
        for branch, priors in (("illum", 4), ("chroma", 5)):
            parts = {"stem": conv(priors, WIDTH, 1), "att": depthwise(priors, 7), "att_proj": conv(priors, WIDTH, 1)}
            for name, part in (parts | {"pre_seq": _stack(), "mid_seq": _stack()}).items():
                self.add_module(f"{branch}_{name}", part)
        self.head_luma, self.head_chroma = conv(WIDTH, 1, 1), conv(WIDTH, 3, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        high, low = image.amax(1, keepdim=True), image.amin(1, keepdim=True)
        length = (image.square().sum(1, keepdim=True) + EPSILON).sqrt()
        luminance = self.head_luma(self._branch("illum", weigh(image, BT709), high, (high + low) / 2, length))
        differences = weigh(image, BLUE_DIFFERENCE), weigh(image, RED_DIFFERENCE)
        shares = image[:, :2] / image.sum(1, keepdim=True).clamp_min(EPSILON)
        saturation = (high - low) / high.clamp_min(EPSILON)
        return image + luminance * self.head_chroma(self._branch("chroma", *differences, shares, saturation))

    def _branch(self, branch: str, *priors: torch.Tensor) -> torch.Tensor:
        stem, before, attention, projection, after = (
            self.get_submodule(f"{branch}_{name}") for name in ("stem", "pre_seq", "att", "att_proj", "mid_seq")
        )
        maps = channels_last(*priors)
        return after(before(stem(maps)) * projection(attention(maps)).sigmoid())


def load(path: Path) -> Multinex:
    """The enhancer, from its authors' checkpoint."""
    return restore(Multinex(), path, "multinex")
