"""IAT: the illumination-adaptive transformer (Cui et al. 2022). Layers bear the checkpoint's names."""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import restore
from .layers import attend, conv, depthwise, in_cache, start_lit

LOCAL_WIDTH, GLOBAL_WIDTH, BLOCKS, HEADS = 16, 64, 3, 4
SLOPE, DARKEST = 0.2, 1e-8
QUERIES = 10  # one for the gamma, and nine for the colour matrix


def _mlp(first: nn.Module, second: nn.Module) -> nn.Module:
    return nn.Sequential(OrderedDict(fc1=first, act=nn.GELU(), fc2=second))


class _Affine(nn.Module):
    """What stands for a normalisation: alpha·(color·z) + beta at each pixel, with no statistics."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.alpha, self.beta = nn.Parameter(torch.ones(1, 1, width)), nn.Parameter(torch.zeros(1, 1, width))
        self.color = nn.Parameter(torch.eye(width))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return functional.conv2d(features, (self.alpha.view(-1, 1) * self.color)[..., None, None], self.beta.view(-1))


class _LocalBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.pos_embed, self.norm1, self.norm2 = depthwise(width), _Affine(width), _Affine(width)
        self.conv1, self.attn, self.conv2 = conv(width, width, 1), depthwise(width, 5), conv(width, width, 1)
        self.mlp = _mlp(conv(width, 4 * width, 1), conv(4 * width, width, 1))
        self.gamma_1, self.gamma_2 = (nn.Parameter(torch.full((1, width, 1, 1), 1e-4)) for _ in range(2))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        features = features + self.pos_embed(features)
        features = features.addcmul(self.conv2(self.attn(self.conv1(self.norm1(features)))), self.gamma_1)
        return features.addcmul(self.mlp(self.norm2(features)), self.gamma_2)


class _Local(nn.Module):
    """Images -> image·m + a, with both maps estimated."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = conv(3, width)
        self.mul_blocks, self.add_blocks = (
            nn.Sequential(*(_LocalBlock(width) for _ in range(BLOCKS))) for _ in range(2)
        )
        gain = conv(width, 3)
        start_lit(gain)
        self.mul_end, self.add_end = nn.Sequential(gain, nn.ReLU()), nn.Sequential(conv(width, 3), nn.Tanh())

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = functional.leaky_relu_(self.conv1(image), SLOPE)
        gain = self.mul_end(self.mul_blocks(features) + features)
        return image * gain + self.add_end(self.add_blocks(features) + features)


class _Queries(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.q = nn.Parameter(torch.ones(1, QUERIES, width) + 0.02 * torch.randn(1, QUERIES, width))
        self.k, self.v = (nn.Linear(width, width, bias=False) for _ in range(2))
        self.proj = nn.Linear(width, width)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.proj(attend(self.q.expand(len(tokens), -1, -1), self.k(tokens), self.v(tokens), HEADS))


class _Generator(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.pos_embed, self.attn = depthwise(width), _Queries(width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.mlp = _mlp(nn.Linear(width, 4 * width), nn.Linear(4 * width, width))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        answers = self.attn(self.norm1((features + self.pos_embed(features)).flatten(2).mT))
        return answers + self.mlp(self.norm2(answers))


class _Global(nn.Module):
    """Images -> their N×1×1×1 gammas and N×3×3 colour matrices."""

    def __init__(self, width: int) -> None:
        super().__init__()
        half = width // 2
        stem = conv(3, half, stride=2), nn.BatchNorm2d(half), nn.GELU(), conv(half, width, stride=2)
        self.conv_large = nn.Sequential(OrderedDict(proj=nn.Sequential(*stem, nn.BatchNorm2d(width))))
        self.generator = _Generator(width)
        self.gamma_linear, self.color_linear = nn.Linear(width, 1), nn.Linear(width, 1)
        self.gamma_base, self.color_base = nn.Parameter(torch.ones(1)), nn.Parameter(torch.eye(3))
        for parameter in (*self.gamma_linear.parameters(), *self.color_linear.parameters()):
            nn.init.normal_(parameter, std=0.01)  # so that training starts near no correction

    def forward(self, image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        answers = self.generator(self.conv_large(image))
        gamma = self.gamma_linear(answers[:, 0]) + self.gamma_base
        return gamma.view(-1, 1, 1, 1), self.color_linear(answers[:, 1:]).view(-1, 3, 3) + self.color_base


class IAT(nn.Module):
    """Dark images -> bright ones: a local gain and offset, and then a colour matrix and a gamma for the whole image."""

    def __init__(self) -> None:
        super().__init__()
        self.local_net, self.global_net = _Local(LOCAL_WIDTH), _Global(GLOBAL_WIDTH)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        gamma, matrix = self.global_net(image)
        local = in_cache(self.local_net, image, radius=3 * BLOCKS + 2)
        return torch.einsum("noi,nihw->nohw", matrix, local).float().clamp(DARKEST, 1) ** gamma


def load(path: Path) -> IAT:
    """The enhancer, from its authors' checkpoint."""
    return restore(IAT(), path, "iat")
