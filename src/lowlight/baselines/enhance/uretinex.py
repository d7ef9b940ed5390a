"""URetinex-Net: a Retinex-based deep unfolding network (Wu, Weng, Zhang, Wang, Yang and Jiang 2022).

The brightening ratio is a constant. Its authors' script for LOL takes it from the reference.
Layers bear the checkpoint's names.
"""

from collections import OrderedDict
from itertools import pairwise
from pathlib import Path

import torch
from torch import nn

from .checkpoints import State, read_state, restore
from .layers import channels_last, conv, in_cache, start_lit

ROUNDS, RATIO, SLOPE = 3, 5.0, 0.2
GAMMA, LAMBDA, GROWTH = 0.1, 0.5, 0.05  # the penalties that tie P to R and Q to L, and what each round adds to them


def _stack(*convolutions: nn.Conv2d) -> list[nn.Module]:
    """Leaky ReLUs between the layers, and a plain one after the last."""
    start_lit(convolutions[-1])
    layers = [layer for one in convolutions for layer in (one, nn.LeakyReLU(SLOPE, inplace=True))]
    return [*layers[:-1], nn.ReLU()]


def _numbered(layers: list[nn.Module]) -> nn.Module:
    names = (f"{'relu' if i % 2 else 'conv'}{i // 2 + 1}" for i in range(len(layers)))
    return nn.Sequential(OrderedDict(zip(names, layers, strict=True)))


class _Restorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(3, 32), conv(1, 32)
        gate = nn.Sequential(nn.Linear(64, 4, bias=False), nn.ReLU(), nn.Linear(4, 64, bias=False), nn.Sigmoid())
        self.se_layer = nn.Sequential(OrderedDict(fc=gate))
        self.conv3, self.conv4, self.conv5, self.conv6, self.conv7 = (conv(64, 64) for _ in range(5))
        self.conv8 = conv(64, 3)

    def forward(self, reflectance: torch.Tensor, light: torch.Tensor) -> torch.Tensor:
        features = in_cache(self._embed, reflectance, light, radius=1)
        gains = self.se_layer(features.mean((2, 3)))[..., None, None]
        return reflectance + in_cache(lambda tile: self._correct(tile * gains), features, radius=6)

    def _embed(self, reflectance: torch.Tensor, light: torch.Tensor) -> torch.Tensor:
        return channels_last(self.conv1(reflectance), self.conv2(light)).relu_()

    def _correct(self, features: torch.Tensor) -> torch.Tensor:
        for layer in (self.conv3, self.conv4, self.conv5, self.conv6, self.conv7):
            features = layer(features).relu_()
        return self.conv8(features)


class URetinex(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        decomposition = _stack(*(conv(*widths) for widths in pairwise((3, 32, 32, 32, 4))))
        self.model_decom = nn.Sequential(OrderedDict(decom=nn.Sequential(*decomposition)))
        self.model_R = _Restorer()
        self.model_L = _numbered(_stack(*(conv(inputs, 32, 5) for inputs in (1, 32, 32, 32)), conv(32, 1, 1)))
        self.model_A = _numbered(_stack(*(conv(*widths, 5) for widths in pairwise((2, 32, 32, 32, 1)))))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        p, q = in_cache(self.model_decom, image, radius=4).split(3, 1)
        reflectance, light = self.model_R(p, q), in_cache(self.model_L, q, radius=8)
        for step in range(1, ROUNDS):
            gamma, lam = GAMMA + GROWTH * step, LAMBDA + GROWTH * step
            p = (image * q + gamma * reflectance) / (q * q + gamma)
            q = ((image * p).sum(1, keepdim=True) + lam * light) / ((p * p).sum(1, keepdim=True) + lam)
            reflectance, light = self.model_R(p, q), in_cache(self.model_L, q, radius=8)
        return reflectance * in_cache(self.model_A, channels_last(light, torch.full_like(light, RATIO)), radius=8)


def load(path: Path) -> URetinex:
    """The enhancer, from its authors' last checkpoint, which holds all four networks."""
    return restore(URetinex(), path, "uretinex", _read_parts)


def _read_parts(path: Path) -> State:
    return {f"{part}.{name}": tensor for part, state in read_state(path).items() for name, tensor in state.items()}
