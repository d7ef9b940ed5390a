"""Multinex: a lightweight multi-prior Retinex network (Brateanu et al. 2026). Layers bear the checkpoint's names."""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import nn

from .checkpoints import restore
from .layers import ChannelNorm, Excitation, conv, depthwise, weigh

WIDTH, BLOCKS, EPSILON = 39, 3, 1e-6
BT709 = (0.2126, 0.7152, 0.0722)
BLUE_DIFFERENCE, RED_DIFFERENCE = (-0.168736, -0.331264, 0.5), (0.5, -0.418688, -0.081312)


class _Fusion(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer_norm = nn.Sequential(OrderedDict(norm=ChannelNorm(WIDTH)))
        self.depthwise_conv, self.se_attn = depthwise(WIDTH), Excitation(WIDTH, 4)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        normal = self.layer_norm(features)
        return self.depthwise_conv(normal).mul_(normal).mul_(self.se_attn(normal)).add_(features)


def _stack() -> nn.Module:
    def block() -> nn.Module:
        separable = OrderedDict[str, nn.Module](dw=depthwise(WIDTH, bias=False), pw=conv(WIDTH, WIDTH, 1, bias=False))
        separable |= {"bn": nn.BatchNorm2d(WIDTH), "act": nn.ReLU(inplace=True)}
        return nn.Sequential(_Fusion(), nn.Sequential(separable), _Fusion())

    return nn.Sequential(*(block() for _ in range(BLOCKS)))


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
        maps = torch.cat(priors, 1).contiguous(memory_format=torch.channels_last)
        return after(before(stem(maps)) * projection(attention(maps)).sigmoid())


def load(path: Path) -> Multinex:
    """The enhancer, from its authors' checkpoint."""
    return restore(Multinex(), path, "multinex")
