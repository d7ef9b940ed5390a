"""Our weights files: safetensors, whose header says which method they are for and how they were made."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
import torch
from torch import nn

from ..baselines.enhance.checkpoints import read_state
from ..support.errors import UserError, out_of_memory

FORMAT_VERSION = 1
SEEN = "lowlight_trained_on"  # the attribute of a trained network that holds the digests of its training images

Network = TypeVar("Network", bound=nn.Module)


def encode(network: nn.Module, *, method: str, training: dict[str, Any]) -> bytes:
    """A network's file, with its `config` (the keywords that build it again) and what it has been trained on."""
    config, images = getattr(network, "config", None), sorted(getattr(network, SEEN, ()))
    header = {"format_version": FORMAT_VERSION, "method": method, "config": config, "training": training}
    return _save(network, {"lowlight": json.dumps(header | {"images": images}, default=repr)})


def content_digest(network: nn.Module) -> str:
    """The same for networks with the same weights."""
    return hashlib.sha256(_save(network, None)).hexdigest()


def _save(network: nn.Module, metadata: dict[str, str] | None) -> bytes:
    tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
    return safetensors.torch.save(tensors, metadata)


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


def fill(network: Network, path: Path) -> Network:
    """A user's network, with the weights of their file: safetensors, or a state dict, bare or as trainers wrap it."""
    state, wanted = _read_state(path), network.state_dict().keys()
    # DataParallel, torch.compile and Lightning put a prefix before every name.
    prefixes = {name.removesuffix(first) for first in list(wanted)[:1] for name in state if name.endswith(first)}
    prefixes = {prefix for prefix in prefixes if all(prefix + name in state for name in wanted)}
    if len(prefixes) > 1 and "" not in prefixes:
        raise UserError(f"{path} holds several networks, under {' and '.join(sorted(prefixes))}: save one alone")
    prefix = min(prefixes, default="")
    try:
        network.load_state_dict({key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)})
    except RuntimeError as error:
        reason = str(error).splitlines()[1].strip()[:200]
        raise UserError(f"{path} does not fit {type(network).__name__}: {reason}") from None
    setattr(network, SEEN, frozenset(read_header(path).get("images", ()) if is_ours(path) else ()))
    return network


def _read_state(path: Path) -> Mapping[str, torch.Tensor]:
    try:
        state = safetensors.torch.load_file(path) if is_ours(path) else read_state(path)
        return {name: value for name, value in state.items() if isinstance(value, torch.Tensor)}
    except Exception as error:  # what a decoder raises on a foreign file is not a closed set
        if isinstance(error, PermissionError) or out_of_memory(error):
            raise
        cure = "save the weights alone, with torch.save(network.state_dict(), FILE)"
        raise UserError(f"{path} is damaged, or holds objects that could run code: {cure}") from error


def describe(path: Path) -> str:
    """A few words for a table, so that one recipe's weights are never taken for another's."""
    training = read_header(path)["training"]
    return f"{training['preset']} preset, {training['steps']:,} steps on {training['data']}"
