"""Our weights files: safetensors, whose header says which method they are for and how they were made."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
from torch import nn

from ..support.errors import UserError

FORMAT_VERSION = 1
SEEN = "lowlight_trained_on"  # the attribute of a trained network that holds the digests of its training images

Network = TypeVar("Network", bound=nn.Module)


def encode(network: nn.Module, *, method: str, training: dict[str, Any]) -> bytes:
    """A network's file, with its `config` (the keywords that build it again) and what it has been trained on."""
    config, images = getattr(network, "config", None), sorted(getattr(network, SEEN, ()))
    header = {"format_version": FORMAT_VERSION, "method": method, "config": config, "training": training}
    tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
    return safetensors.torch.save(tensors, {"lowlight": json.dumps(header | {"images": images}, default=repr)})


def read_header(path: Path) -> dict[str, Any]:
    """The file's `format_version`, `method`, `config`, `training` and, if it records them, `images`."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["lowlight"])
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise UserError(f"{path} is damaged or not ours: give a .safetensors file from `toolkit train`") from None
    if header["format_version"] > FORMAT_VERSION:
        raise UserError(f"{path} has weights format {header['format_version']}: upgrade lowlight-toolkit to read it")
    return header


def is_ours(path: Path) -> bool:
    """Whether `encode` wrote this file."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            return "lowlight" in (file.metadata() or {})
    except safetensors.SafetensorError:
        return False


def restore(path: Path, method: str, build: Callable[..., Network]) -> Network:
    """The network that `encode` stored."""
    header = read_header(path)
    if header["method"] != method:
        raise UserError(f"{path} holds weights for {header['method']}, not {method}: use that method")
    try:
        network = build(**header["config"] or {})
        network.load_state_dict(safetensors.torch.load_file(path))
    except (TypeError, RuntimeError):
        raise UserError(f"{path} does not fit {method}'s network: train it again") from None
    setattr(network, SEEN, frozenset(header.get("images", ())))
    return network


def describe(path: Path) -> str:
    """A few words for a table, so that one recipe's weights are never taken for another's."""
    training = read_header(path)["training"]
    return f"{training['preset']} preset, {training['steps']:,} steps on {training['data']}"
