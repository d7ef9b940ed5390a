"""The one training loop: seeded, resumable, on a CPU, a GPU or several under torchrun."""

import io
import math
import os
import pickle
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import distributed, nn

from ..support.errors import UserError
from ..support.executors import ordered_map
from ..support.files import write_bytes
from ..support.fingerprints import code_digest
from ..support.progress import note, progress
from ..support.tensors import has_fast_bfloat16, seeded
from .batches import Batch, BatchSource, to_batch
from .muon import Muon

CHECKPOINT_SECONDS = 30.0
PRESETS = ("quick", "shipped", "paper")

History = dict[str, list[tuple[int, float]]]  # objective -> (step, loss)


def constant(_fraction: float) -> float:
    return 1.0


def cosine(fraction: float) -> float:
    """A short warm-up, then half a cosine down to zero."""
    return min(1.0, 0.05 + fraction / 0.02) * (1 + math.cos(math.pi * fraction)) / 2


def adam(lr: float) -> Callable[[Iterable[nn.Parameter]], torch.optim.Optimizer]:
    return partial(torch.optim.Adam, lr=lr, fused=True)


def muon(lr: float) -> Callable[[Iterable[nn.Parameter]], torch.optim.Optimizer]:
    """For convolutional networks on a small budget, where it learns many times faster than Adam."""
    return partial(Muon, lr=lr)


@dataclass(frozen=True)
class Objective:
    """A loss, and the part of the network that it updates."""

    name: str
    module: nn.Module
    loss: Callable[[Batch], torch.Tensor]
    optimizer: Callable[[Iterable[nn.Parameter]], torch.optim.Optimizer]
    schedule: Callable[[float], float] = cosine  # the share of the phase that is done -> a factor on the rate
    clip: float = 1.0  # the largest gradient norm
    active: Callable[[int], bool] = lambda _step: True  # for objectives that take turns


@dataclass(frozen=True)
class Phase:
    """A stretch of training on one source of batches."""

    steps: int
    batch_size: int
    draw: BatchSource
    objectives: Sequence[Objective]
    mixed_precision: bool = True
    channels_last: bool = True


def is_leader() -> bool:
    """Whether this process writes the results. Under torchrun, only rank 0 does."""
    return int(os.environ.get("RANK", 0)) == 0


def fit(
    network: nn.Module,
    phases: Sequence[Phase],
    *,
    checkpoint: Path | None,
    identity: dict[str, Any],
    device: torch.device,
    seed: int = 0,
    force: bool = False,
    title: str = "training",
) -> History:
    """Train `network` in place, leave it on `device` in evaluation mode, and return the losses.

    A `checkpoint` written with the same `identity` and seed is resumed, to the same result: every batch depends only
    on the seed and the step. A finished one is just loaded. One from other code is trained again, as is any if a
    value of `identity` is None, for unknown. One of other settings is refused, unless `force` starts afresh.
    """
    with _ranks(device) as (device, rank, ranks):
        # Channels last is faster, but a user's network may `view` its activations.
        layout = torch.channels_last if all(phase.channels_last for phase in phases) else torch.preserve_format
        network.to(device, memory_format=layout).train()  # type: ignore[call-overload]
        total = sum(phase.steps for phase in phases)
        identity = identity | {"seed": seed, "steps": total}
        state: dict[str, Any] = {"identity": identity, "code": code_digest(), "step": 0, "history": {}}
        if checkpoint and checkpoint.exists() and not force:
            state = _resume(checkpoint, state, network)
        if rank == 0 and 0 < state["step"] < total:
            note(f"resuming {title} at step {state['step']:,} of {total:,}")
        with progress(title, total, done=state["step"]) if rank == 0 else nullcontext(lambda _: None) as advance:
            first, saved_at = 0, time.monotonic()
            for phase in phases:
                for snapshot in _run_phase(phase, first, state, device, (seed, rank), ranks):
                    advance(1)
                    due = state["step"] == first + phase.steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS
                    if checkpoint and rank == 0 and due:
                        _save(checkpoint, state | snapshot(), network)
                        saved_at = time.monotonic()
                first += phase.steps
    network.eval()
    return state["history"]


def _run_phase(
    phase: Phase, first: int, state: dict[str, Any], device: torch.device, stream: tuple[int, int], ranks: int
) -> Iterator[Callable[[], dict[str, Any]]]:
    """Take the phase's remaining steps. After each, yield a function that gives what else a checkpoint must hold."""
    steps = range(max(state["step"], first), first + phase.steps)
    if not steps:
        return
    half = torch.bfloat16 if has_fast_bfloat16(device) else torch.float16
    mixed = phase.mixed_precision and (half == torch.bfloat16 or device.type == "cuda")
    scaler = torch.amp.GradScaler(device.type, enabled=mixed and half == torch.float16)
    optimizers = [objective.optimizer(objective.module.parameters()) for objective in phase.objectives]
    if steps[0] > first:
        scaler.load_state_dict(state["scaler"] or scaler.state_dict())
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)

    def draw(step: int) -> dict[str, np.ndarray]:
        return phase.draw(np.random.default_rng([*stream, step]), -(-phase.batch_size // ranks))

    def snapshot() -> dict[str, Any]:
        return {"optimizers": [optimizer.state_dict() for optimizer in optimizers], "scaler": scaler.state_dict()}

    with ThreadPoolExecutor(1) as pool, closing(ordered_map(pool, draw, steps, ahead=2)) as batches:
        for step, arrays in zip(steps, batches, strict=True):
            batch = to_batch(arrays, device)
            for objective, optimizer in zip(phase.objectives, optimizers, strict=True):
                if not objective.active(step - first):
                    continue
                for group in optimizer.param_groups:
                    group["lr"] = optimizer.defaults["lr"] * objective.schedule((step - first) / phase.steps)
                with torch.autocast(device.type, half, enabled=mixed), seeded(hash((*stream, step)) % 2**63):
                    loss = objective.loss(batch)
                _update(objective, optimizer, scaler, loss, ranks)
                if not math.isfinite(value := loss.item()):
                    raise UserError(f"the {objective.name} loss became {value} at step {step}: try another `seed`")
                state["history"].setdefault(objective.name, []).append((step, value))
            state["step"] = step + 1
            yield snapshot


def _update(
    objective: Objective, optimizer: torch.optim.Optimizer, scaler: torch.amp.GradScaler, loss: torch.Tensor, ranks: int
) -> None:
    parameters = [parameter for parameter in objective.module.parameters() if parameter.requires_grad]
    optimizer.zero_grad()
    scaler.scale(loss).backward(inputs=parameters)
    if ranks > 1:
        # By hand, because DistributedDataParallel expects every step to update the same parameters.
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        joined = torch.cat([gradient.flatten() for gradient in gradients]) / ranks
        distributed.all_reduce(joined)
        for gradient, mean in zip(gradients, joined.split([g.numel() for g in gradients]), strict=True):
            gradient.copy_(mean.view(gradient.shape))
    scaler.unscale_(optimizer)
    nn.utils.clip_grad_norm_(parameters, objective.clip, foreach=True)
    scaler.step(optimizer)
    scaler.update()


@contextmanager
def _ranks(device: torch.device) -> Iterator[tuple[torch.device, int, int]]:
    """Join torchrun's process group, if there is one. Yields this process's device, its rank and the rank count."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield device, 0, 1
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    # Optimisers import this, and it keeps any group that exists by then. That group's threads can abort the exit.
    import_module("torch.distributed.nn")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device, distributed.get_rank(), distributed.get_world_size()
    finally:
        distributed.destroy_process_group()


def _resume(checkpoint: Path, fresh: dict[str, Any], network: nn.Module) -> dict[str, Any]:
    cure = "choose another `out`, or add `force=True`"
    try:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        differing = [key for key, value in fresh["identity"].items() if state["identity"].get(key) != value]
    except (RuntimeError, pickle.UnpicklingError, EOFError, LookupError, TypeError, ValueError, OSError):
        raise UserError(f"{checkpoint} is damaged or not a checkpoint: {cure}") from None
    if differing:
        raise UserError(f"{checkpoint.parent} holds a run with another {differing[0]}: {cure}")
    if state.get("code") != fresh["code"] or None in fresh["identity"].values():
        note(f"Training again from the start, as the code may have changed since {checkpoint} was written.")
        return fresh
    network.load_state_dict(state["network"])
    return state


def _save(checkpoint: Path, state: dict[str, Any], network: nn.Module) -> None:
    content = io.BytesIO()  # torch's own writer reports a full disk as an internal error
    torch.save(state | {"network": network.state_dict()}, content)
    write_bytes(checkpoint, content.getbuffer())
