"""Loading authors' checkpoints without running any code that they hold."""

import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import safetensors.torch
import torch
from torch import nn

from ...data.catalogue import cure
from ...support.errors import UserError

STATE_KEYS = ("params", "state_dict", "params_ema", "model_state_dict", "model", "network")  # where trainers put it

Network = TypeVar("Network", bound=nn.Module)
State = Mapping[str, torch.Tensor]


def read_state(path: Path) -> dict[str, Any]:
    """The tensors of a PyTorch or safetensors file, out of the wrappings that training frameworks put around them."""
    if path.suffix.lower() == ".safetensors":
        return safetensors.torch.load_file(path)
    # The warning is about the pickle protocol of a file that is then refused. A Namespace is only a run's options.
    with warnings.catch_warnings(action="ignore"), torch.serialization.safe_globals([Namespace]):
        state = torch.load(path, map_location="cpu", weights_only=True)
    state = next((state[key] for key in STATE_KEYS if isinstance(state.get(key), Mapping)), state)
    return {name.removeprefix("module."): value for name, value in state.items()}


def restore(network: Network, path: Path, method: str, read: Callable[[Path], State] = read_state) -> Network:
    """Fill the network from the file, which may also hold parts that only training used."""
    with reading(path, method):
        state = read(path)
        # Old files do not count their batches, and only training does.
        counts = {name: count for name, count in network.named_buffers() if name.endswith("num_batches_tracked")}
        network.load_state_dict({name: (counts if name in counts else state)[name] for name in network.state_dict()})
    return network.eval()


@contextmanager
def reading(path: Path, method: str) -> Iterator[None]:
    """Turn whatever goes wrong with the file into one line."""
    try:
        yield
    except PermissionError:
        raise
    except FileNotFoundError as error:
        raise UserError(f"{method} also needs {error.filename}, which is missing: {cure(method)}") from error
    except Exception as error:  # what a decoder raises on a foreign file is not a closed set
        advice = f"check the path, or remove it and {cure(method)}"
        raise UserError(f"{path} is damaged or not a checkpoint of {method}: {advice}") from error
