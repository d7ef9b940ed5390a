"""LDSE, usually called SICE: a deep single-image contrast enhancer (Cai, Gu and Zhang 2018).

This is its authors' Model 2, on the whole image: their demo shrinks and crops it. Layers bear the checkpoint's names.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from .checkpoints import State, restore
from .layers import channels_last, conv, in_cache, start_as_keras
from .planes import gradient
from .protobuf import read_fields, to_floats
from .solver import solve

WIDTH = 64
GREY = np.array([0.298936021293775, 0.587043074451121, 0.114020904255103])  # MATLAB's rgb2gray
SMOOTHNESS, EPSILON, MATLAB_EPS = 2.0, 1e-4, 2.0**-52
LAYER, NAME, BLOBS, DATA = 100, 1, 7, 5  # fields of Caffe's messages


class LDSE(nn.Module):
    """Dark images -> bright ones. They are split into base and detail on the CPU, with no gradient."""

    def __init__(self) -> None:
        super().__init__()
        inputs = {f"{branch}{i}": WIDTH if i > 1 else 4 for branch in "AB" for i in range(1, 6)}
        for name, width in (inputs | {str(i): WIDTH if i > 6 else 2 * WIDTH for i in range(6, 12)}).items():
            self.add_module(f"conv_g{name}", conv(width, WIDTH))
        self.conv_g12 = conv(WIDTH, 3)
        start_as_keras(self)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        planes = np.stack([split(one) for one in image.detach().permute(0, 2, 3, 1).cpu().numpy()])
        base, detail = torch.from_numpy(planes).to(image).split(1, 1)
        return image + in_cache(self._finish, in_cache(self._join, image, base, detail, radius=6), radius=6)

    def _join(self, image: torch.Tensor, base: torch.Tensor, detail: torch.Tensor) -> torch.Tensor:
        branches = self._branch("A", image, base), self._branch("B", image, detail)
        return self.get_submodule("conv_g6")(torch.cat(branches, 1))

    def _finish(self, features: torch.Tensor) -> torch.Tensor:
        for i in range(7, 12):
            features = self.get_submodule(f"conv_g{i}")(features).relu_()
        return self.conv_g12(features)

    def _branch(self, name: str, image: torch.Tensor, plane: torch.Tensor) -> torch.Tensor:
        features = channels_last(image, plane)
        for i in range(1, 5):
            features = self.get_submodule(f"conv_g{name}{i}")(features).relu_()
        return self.get_submodule(f"conv_g{name}5")(features)


def split(image: np.ndarray) -> np.ndarray:
    """The 2×H×W base b and detail g − b of the grey g: (I + Dᵀ·W·D)·b = g, with W = λ / ((D ln g)² + ε)."""
    grey = np.floor(255 * image @ GREY + 0.5)
    grey = (grey / max(grey.max(), 1)).astype(np.float32)
    base = solve(1, SMOOTHNESS / (gradient(np.log(grey + MATLAB_EPS)) ** 2 + EPSILON), grey, start=grey)
    return np.stack([base, grey - base])


def load(path: Path) -> LDSE:
    """The enhancer, from its authors' Caffe file."""
    return restore(LDSE(), path, "ldse", _read_caffe)


def _read_caffe(path: Path) -> State:
    state: dict[str, torch.Tensor] = {}
    for layer in map(read_fields, read_fields(path.read_bytes())[LAYER]):
        if layer[BLOBS]:
            name = layer[NAME][0].decode()
            kernel, bias = (to_floats(read_fields(blob)[DATA][0]) for blob in layer[BLOBS])
            # MATLAB hands Caffe the transposed image.
            state |= {f"{name}.weight": kernel.view(len(bias), -1, 3, 3).mT, f"{name}.bias": bias}
    return state
