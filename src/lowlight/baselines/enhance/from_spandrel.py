"""Retinexformer (Cai et al. 2023) and HVI-CIDNet (Yan et al. 2025), whose networks the spandrel package holds.

We read the files ourselves, as spandrel's reader may run TorchScript from them.
"""

from pathlib import Path

import torch
from torch import nn

from ...support.errors import UserError
from .checkpoints import read_state, reading

try:
    from spandrel.architectures.HVICIDNet import HVICIDNet, HVICIDNetArch
    from spandrel.architectures.RetinexFormer import RetinexFormer, RetinexFormerArch
except ModuleNotFoundError as error:
    raise UserError("retinexformer and cidnet need the package spandrel: pip install spandrel") from error


def retinexformer() -> nn.Module:
    """The untrained network, at its size for LOL. Sides must be multiples of 4."""
    return RetinexFormer(n_feat=40, stage=1, num_blocks=[1, 2, 2])


def cidnet() -> nn.Module:
    """The untrained network. Sides must be multiples of 8."""
    return HVICIDNet()


def load_retinexformer(path: Path) -> nn.Module:
    """The enhancer, from one of its authors' checkpoints."""
    with reading(path, "retinexformer"):
        return RetinexFormerArch().load(read_state(path)).model


def load_cidnet(path: Path, *, saturated: bool = False) -> nn.Module:
    """The enhancer, from one of its authors' checkpoints. For LOL-v1 alone, they raise its saturation by 30 %."""
    with reading(path, "cidnet"):
        network = HVICIDNetArch().load(read_state(path)).model
    network.trans.gated = saturated
    # Its colour transform loses the image's layout, so its weights must ask for the faster one.
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
