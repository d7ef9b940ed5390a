"""LYT-Net: a lightweight YUV transformer (Brateanu, Balmez, Avram, Orhei and Ancuti 2024).

Layers are declared in the order in which Keras numbered them, as that is how their weights are found.
"""

import re
from functools import partial
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import State, restore
from .layers import (
    ChannelNorm,
    Excitation,
    HalvingConv,
    attend,
    channels_last,
    conv,
    depthwise,
    in_cache,
    nearest,
    weigh,
)
from .protobuf import read_fields, to_floats

WIDTH, DENOISER_WIDTH, HEADS, POOL = 32, 16, 4, 8
LUMA_SHARE = 0.2
TO_U, TO_V = (-0.14714119, -0.28886916, 0.43601035), (0.61497538, -0.51496512, -0.10001026)

GRAPH, INITIALIZER, DIMENSIONS, NAME, DATA = 7, 5, 1, 8, 9  # fields of ONNX's messages
# The export joined each attention's first three kernels. These are their dense layers' numbers, from left to right.
FUSED = {"_v_424": (2, 1, 0), "_v_431": (6, 5, 4), "_v_438": (9, 8, 10)}


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.merge = (nn.Linear(width, width) for _ in range(4))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        tokens = features.flatten(2).mT
        tokens = self.merge(attend(self.query(tokens), self.key(tokens), self.value(tokens), HEADS))
        return tokens.unflatten(1, features.shape[2:]).permute(0, 3, 1, 2)


class _Denoiser(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.down = nn.ModuleList([conv(1, width), *(HalvingConv(width, width) for _ in range(3))])
        self.attention, self.last, self.residual = _Attention(width), conv(1, 1), conv(width, 1)

    def forward(self, plane: torch.Tensor) -> torch.Tensor:
        scales = [plane]
        for layer in self.down:
            scales.append(layer(scales[-1]).relu_())
        features = self.attention(scales.pop())
        for skip in reversed(scales[1:]):
            features = nearest(features, skip) + skip
        return plane + self.last(self.residual(features).tanh() + plane).tanh()


class LYTNet(nn.Module):
    """Dark images, at least 8 pixels a side -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        self.denoise_u, self.denoise_v = _Denoiser(DENOISER_WIDTH), _Denoiser(DENOISER_WIDTH)
        self.from_y, self.from_u, self.from_v = (conv(1, WIDTH) for _ in range(3))
        self.attention, self.luma, self.chroma = _Attention(WIDTH), conv(WIDTH, WIDTH, 1), conv(2 * WIDTH, WIDTH, 1)
        self.norm, self.depthwise, self.excitation = ChannelNorm(WIDTH, 1e-3), depthwise(WIDTH), Excitation(WIDTH, 2)
        self.recombine, self.last = conv(2 * WIDTH, WIDTH), conv(WIDTH, 3)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        image = 2 * image - 1
        luma = in_cache(lambda y: channels_last(self.from_y(y)).relu_(), weigh(image), radius=1)
        luma = nearest(self.attention(functional.max_pool2d(luma, POOL)), luma).add_(luma)
        planes = self.denoise_u(weigh(image, TO_U)), self.denoise_v(weigh(image, TO_V))
        chroma = in_cache(self._chroma, *planes, radius=1)
        mixed = self.luma(luma).mul_(LUMA_SHARE).add_(chroma)
        normal = self.norm(mixed)
        return in_cache(partial(self._finish, self.excitation(normal)), luma, chroma, mixed, normal, radius=3)

    def _chroma(self, u: torch.Tensor, v: torch.Tensor) -> torch.Tensor:
        return self.chroma(channels_last(self.from_u(u), self.from_v(v)).relu_())

    def _finish(
        self, gains: torch.Tensor, luma: torch.Tensor, chroma: torch.Tensor, mixed: torch.Tensor, normal: torch.Tensor
    ) -> torch.Tensor:
        mixed = (mixed + chroma).addcmul(self.depthwise(normal) * normal, gains)
        return (self.last(self.recombine(torch.cat([mixed, luma], 1)).relu_()).tanh() + 1) / 2


def load(path: Path) -> LYTNet:
    """The enhancer, from the ONNX export of its authors' published checkpoint."""
    network = LYTNet()

    def read(file: Path) -> State:
        found = _read_onnx(file)
        state = {"depthwise.weight": found["const_fold_opt__1002"], "depthwise.bias": found["depthwise_conv2d/BiasAdd"]}
        state |= {"norm.weight": found["layer_normalization/mul"], "norm.bias": found["layer_normalization/add"]}
        for fused, numbers in FUSED.items():
            found |= {f"dense_{n}/kernel": part for n, part in zip(numbers, found[fused].chunk(3, 1), strict=True)}
        for kind, prefix in ((nn.Conv2d, "conv2d"), (nn.Linear, "dense")):
            names = [name for name, layer in network.named_modules() if isinstance(layer, kind) and name != "depthwise"]
            for number, name in enumerate(names):
                kernel, bias = (found[f"{prefix}_{number}/{part}"] for part in ("kernel", "BiasAdd"))
                state |= {f"{name}.weight": kernel.T if kind is nn.Linear else kernel, f"{name}.bias": bias}
        return state

    return restore(network, path, "lytnet", read)


def _read_onnx(path: Path) -> dict[str, torch.Tensor]:
    """The weights, under short names such as `conv2d_0/kernel` and `dense_3/BiasAdd`."""
    found = {}
    for tensor in map(read_fields, read_fields(read_fields(path.read_bytes())[GRAPH][0])[INITIALIZER]):
        name = tensor[NAME][0].decode()
        if name.endswith("/ReadVariableOp:0"):
            layer, operation = name.split("/")[-3:-1]
            layer += "_0" * (layer in ("conv2d", "dense"))
            name = f"{layer}/{re.sub('Conv2D|Tensordot|MatMul', 'kernel', operation)}"
        elif name not in (*FUSED, "const_fold_opt__1002"):
            continue
        found[name] = to_floats(tensor[DATA][0]).view(tensor[DIMENSIONS])
    return found
