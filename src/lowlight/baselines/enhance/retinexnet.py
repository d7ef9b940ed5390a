"""RetinexNet: deep Retinex decomposition (Wei, Wang, Yang and Liu 2018), and a third party's port that differs from it.

As in the released program, the reflectance is not denoised.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import nn

from .checkpoints import State, read_state, restore
from .layers import HalvingConv, conv, nearest, start_as_keras
from .tensorflow_files import read_convolutions

WIDTH, DEPTH, SCALES = 64, 5, 3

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
        self.first = layer(4, WIDTH, 9)
        self.hidden = nn.ModuleList(layer(WIDTH, WIDTH) for _ in range(DEPTH))
        self.last = layer(WIDTH, 4)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.first(torch.cat([image.amax(1, keepdim=True), image], 1))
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
        for layer, skip in zip(self.up, reversed(skips), strict=True):
            features = nearest(features, skip)
            features = layer(torch.cat([features, skip], 1)).relu_() if self.port else layer(features).relu_() + skip
            scales.append(nearest(features, parts))
        return self.last(self.fusion(torch.cat(scales, 1)))


class RetinexNet(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self, *, port: bool = False) -> None:
        super().__init__()
        self.config = {"port": port}
        layer = partial(conv, padding_mode="replicate" if port else "zeros")
        self.decomposition, self.relighting = Decomposition(layer), Relighting(layer, port)
        start_as_keras(self)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        parts = self.decomposition(image)
        return parts[:, :3] * self.relighting(parts)


Port = partial(RetinexNet, port=True)  # the network of aasharma90/RetinexNet_PyTorch


def load(path: Path) -> RetinexNet:
    """The enhancer, from its authors' Relight/NAME.index and the checkpoint in the folder Decom beside that one."""

    def read(index: Path) -> State:
        relighting = read_convolutions(index, "RelightNet")
        return _rename(read_convolutions(_decomposition_file(index), "DecomNet"), relighting, port=False)

    return restore(RetinexNet(), path, "retinexnet", read)


def load_port(path: Path) -> RetinexNet:
    """The port, from its Relight/NAME.tar and the checkpoint in the folder Decom beside that one."""

    def read(file: Path) -> State:
        relighting = read_state(file)
        return _rename(read_state(_decomposition_file(file)), relighting, port=True)

    return restore(Port(), path, "retinexnet-port", read)


def _decomposition_file(relighting: Path) -> Path:
    """The file of the same name, or else the only one of its kind."""
    folder = relighting.parents[1] / "Decom"
    found = list(folder.glob(f"*{relighting.suffix}"))
    return found[0] if len(found) == 1 else folder / relighting.name


def _rename(decomposition: State, relighting: State, *, port: bool) -> State:
    parts = (("decomposition", DECOMPOSITION, decomposition), ("relighting", RELIGHTING, relighting))
    return {
        f"{part}.{ours}.{kind}": state[f"{theirs[port]}.{kind}"]
        for part, names, state in parts
        for ours, theirs in names.items()
        for kind in ("weight", "bias")
    }
