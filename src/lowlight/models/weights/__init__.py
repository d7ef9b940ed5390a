"""Our weights files: safetensors, whose header says which method they are for and how they were made.

The shipped ones lie in this folder, with their cards in README.md.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
from torch import nn

from ...support.errors import UserError
from ...support.files import write_bytes

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent

Network = TypeVar("Network", bound=nn.Module)


def save(path: Path, network: nn.Module, *, method: str, training: dict[str, Any]) -> None:
    """Store a network with its `config`, the keywords that build it again."""
    header = {"format_version": FORMAT_VERSION, "method": method, "config": network.config, "training": training}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    write_bytes(path, safetensors.torch.save(tensors, {"lowlight": json.dumps(header)}))


def read_header(path: Path) -> dict[str, Any]:
    """The file's `format_version`, `method`, `config` and `training`."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["lowlight"])
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise UserError(f"{path} is damaged or not ours: give a .safetensors file from `toolkit train`") from None
    if header["format_version"] > FORMAT_VERSION:
        raise UserError(f"{path} has weights format {header['format_version']}: upgrade lowlight-toolkit to read it")
    return header


def restore(path: Path, method: str, build: Callable[..., Network]) -> Network:
    """The network that `save` stored."""
    header = read_header(path)
    if header["method"] != method:
        raise UserError(f"{path} holds weights for {header['method']}, not {method}: use that method")
    try:
        network = build(**header["config"])
        network.load_state_dict(safetensors.torch.load_file(path))
    except (TypeError, RuntimeError):
        raise UserError(f"{path} does not fit {method}'s network: train it again") from None
    return network


def describe(path: Path) -> str:
    """A few words for a table, so that one recipe's weights are never taken for another's."""
    training = read_header(path)["training"]
    return f"{training['preset']} preset, {training['steps']:,} steps on {training['data']}"
