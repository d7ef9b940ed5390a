"""A run's state, and the file from which it is resumed."""

import io
import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..support.errors import UserError
from ..support.files import write_bytes
from ..support.progress import note

REPLAY_TOLERANCE = 1e-3  # relative: a GPU's convolutions round to about this

History = dict[str, list[tuple[int, float]]]  # objective -> (step, loss)
Tensors = dict[str, torch.Tensor]


@dataclass
class State:
    """All that a run needs to go on. Its fields are plain values and tensors, so that loading them runs no code."""

    identity: dict[str, Any]  # the settings and data. A run with others is another run.
    code: str
    network: Tensors
    step: int = 0
    history: History = field(default_factory=dict)
    validation: History = field(default_factory=dict)
    kept: dict[str, dict[str, float]] = field(default_factory=dict)  # objective -> the figures of the weights kept
    best: Tensors | None = None  # those weights, during a phase
    optimizers: list[dict[str, Any]] = field(default_factory=list)
    loss_scale: float | None = None
    replay: float | None = None  # the loss of `network` on a fixed batch


def copy_weights(network: nn.Module) -> Tensors:
    """The network's state, on the host."""
    return {name: tensor.to("cpu", copy=True) for name, tensor in network.state_dict().items()}


def save(checkpoint: Path, state: State) -> None:
    content = io.BytesIO()  # torch's own writer reports a full disk as an internal error
    torch.save(vars(state), content)
    write_bytes(checkpoint, content.getbuffer())


def resume(checkpoint: Path, fresh: State, replay: Callable[[Tensors], float] | None) -> State:
    """The stored state if it is this run's, or `fresh` if that cannot be shown. Another run's is refused."""
    cure = "choose another `out`, or add `force=True`"
    try:
        stored = torch.load(checkpoint, map_location="cpu", weights_only=True)
        old, new = stored["identity"], fresh.identity
        differing = [key for key in new | old if old.get(key) != new.get(key)]
    except (RuntimeError, pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError, OSError):
        raise UserError(f"{checkpoint} is damaged or not a checkpoint: {cure}") from None
    if differing:
        raise UserError(f"{checkpoint.parent} holds a run with another {differing[0]}: {cure}")
    if stored.get("code") == fresh.code and None not in new.values():
        state = State(**stored)
        if not replay or math.isclose(replay(state.network), state.replay or 0, rel_tol=REPLAY_TOLERANCE):
            return state
    changed = "the code or the network's first weights" if replay else "the code"
    note(f"Training again from the start, as {changed} may have changed since {checkpoint} was written.")
    return fresh
