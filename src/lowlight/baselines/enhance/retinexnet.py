"""RetinexNet: deep Retinex decomposition (Wei, Wang, Yang and Liu 2018), and a third party's port that differs from it.

As in the released program, the reflectance is not denoised.
"""

from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import torch
from torch import nn

from .checkpoints import State, read_state, restore
from .layers import HalvingConv, channels_last, conv, in_cache, nearest, start_as_keras
from .tensorflow_files import read_convolutions

WIDTH, DEPTH, SCALES, FIRST_SIZE = 64, 5, 3, 9

# Our layers, and what the authors' files and the port's call them.
DECOMPOSITION = {
    "first": ("shallow_feature_extraction", "net1_conv0"),
    **{f"hidden.{i}": (f"activated_layer_{i}", f"net1_convs.{2 * i}") for i in range(DEPTH)},
    "last": ("recon_layer", "net1_recon"),
}
RELIGHTING = {
    "first": ("conv2d", "net2_conv0_1"),
    **{f"down.{i}": (f"conv2d_{i + 1}", f"net2_conv1_{i + 1}") for i in range(SCALES)},
    **{f"up.{i}": (f"conv2d_{i + 4}", f"net2_deconv1_{i + 1}") for i in range(SCALES)},
    "fusion": ("conv2d_7", "net2_fusion"),
    "last": ("conv2d_8", "net2_output"),
}


class Decomposition(nn.Module):
    """Images -> N×4×H×W: the reflectance, and then the illumination."""

    def __init__(self, layer: Callable[..., nn.Module]) -> None:
        super().__init__()
        self.first = layer(4, WIDTH, FIRST_SIZE)
        self.hidden = nn.ModuleList(layer(WIDTH, WIDTH) for _ in range(DEPTH))
        self.last = layer(WIDTH, 4)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.first(channels_last(image.amax(1, keepdim=True), image))
        for layer in self.hidden:
            features = layer(features).relu_()
        return self.last(features).float().sigmoid()


class Relighting(nn.Module):
    """A decomposition -> the N×1×H×W new illumination. The port joins its skips, where the authors add them."""

    def __init__(self, layer: Callable[..., nn.Module], port: bool) -> None:
        super().__init__()
        self.port = port
        self.first = layer(4, WIDTH)
        halving = partial(layer, stride=2) if port else HalvingConv
        self.down = nn.ModuleList(halving(WIDTH, WIDTH) for _ in range(SCALES))
        self.up = nn.ModuleList(layer(2 * WIDTH if port else WIDTH, WIDTH) for _ in range(SCALES))
        self.fusion, self.last = conv(SCALES * WIDTH, WIDTH, 1), layer(WIDTH, 1)

    def forward(self, parts: torch.Tensor) -> torch.Tensor:
        features, skips, scales = self.first(parts), [], []
        for layer in self.down:
            skips.append(features)
            features = layer(features).relu_()
        for layer in self.up[:-1]:
            skip = skips.pop()
            features = self._merge(layer, nearest(features, skip), skip)
            scales.append(nearest(features, parts))
        return in_cache(self._finish, *skips, *scales, radius=2)

    def _merge(self, layer: nn.Module, features: torch.Tensor, skip: torch.Tensor) -> torch.Tensor:
        return layer(torch.cat([features, skip], 1)).relu_() if self.port else layer(features).relu_() + skip

    def _finish(self, skip: torch.Tensor, *scales: torch.Tensor) -> torch.Tensor:
        return self.last(self.fusion(torch.cat([*scales, self._merge(self.up[-1], scales[-1], skip)], 1)))


class RetinexNet(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self, *, port: bool = False) -> None:
        super().__init__()
        self.config = {"port": port}
        layer = partial(conv, padding_mode="replicate" if port else "zeros")
        self.decomposition, self.relighting = Decomposition(layer), Relighting(layer, port)
        start_as_keras(self)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        parts = in_cache(self.decomposition, image, radius=FIRST_SIZE // 2 + DEPTH + 1)
        return parts[:, :3] * self.relighting(parts)


Port = partial(RetinexNet, port=True)  # the network of aasharma90/RetinexNet_PyTorch


def load(path: Path) -> RetinexNet:
    """The enhancer, from its authors' Relight/NAME.index and the checkpoint in the folder Decom beside that one."""
    return restore(RetinexNet(), path, "retinexnet", partial(_read_both, port=False))


def load_port(path: Path) -> RetinexNet:
    """The port, from its Relight/NAME.tar and the checkpoint in the folder Decom beside that one."""
    return restore(Port(), path, "retinexnet-port", partial(_read_both, port=True))


def _read_both(relighting: Path, *, port: bool) -> State:
    folder = relighting.parents[1] / "Decom"
    found = list(folder.glob(f"*{relighting.suffix}"))
    decomposition = found[0] if len(found) == 1 else folder / relighting.name
    state = {}
    for part, path, scope, names in (
        ("relighting", relighting, "RelightNet", RELIGHTING),
        ("decomposition", decomposition, "DecomNet", DECOMPOSITION),
    ):
        stored = read_state(path) if port else read_convolutions(path, scope)
        for (ours, theirs), kind in product(names.items(), ("weight", "bias")):
            state[f"{part}.{ours}.{kind}"] = stored[f"{theirs[port]}.{kind}"]
    return state
