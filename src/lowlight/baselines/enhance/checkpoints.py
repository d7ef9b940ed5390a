"""Loading authors' checkpoints without running any code that they hold."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import torch
from torch import nn

from ...support.errors import UserError

Network = TypeVar("Network", bound=nn.Module)

TILE = 384  # pixels: what these networks see at once of a large photo; a tile's features stay near the cache


def read_state(path: Path) -> Mapping[str, torch.Tensor]:
    """The tensors of a PyTorch file."""
    with warnings.catch_warnings(action="ignore"):  # about the pickle protocol of a file that is then refused
        return torch.load(path, map_location="cpu", weights_only=True)


def restore(
    network: Network, path: Path, method: str, read: Callable[[Path], Mapping[str, torch.Tensor]] = read_state
) -> Network:
    """Fill the network from the file, which may also hold parts that only training used."""
    try:
        state = read(path)
        network.load_state_dict({name: state[name] for name in network.state_dict()})
    except PermissionError:
        raise
    except Exception as error:  # what a decoder raises on a foreign file is not a closed set
        cure = f"check the path, or run `toolkit data fetch {method}`"
        raise UserError(f"{path} is damaged or not a checkpoint of {method}: {cure}") from error
    return network.eval()
