"""The one training loop: seeded, resumable, on a CPU, a GPU or several under torchrun."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ..support.devices import has_fast_bfloat16
from ..support.errors import UserError
from ..support.executors import ordered_map
from ..support.fingerprints import code_digest
from ..support.progress import note, progress
from ..support.tensors import evaluating, seeded
from . import checkpoints, ranks, validation
from .batches import Batch
from .checkpoints import State, Tensors, copy_weights
from .graphs import Descent, Replayed
from .muon import Muon
from .phases import Objective, Phase

CHECKPOINT_SECONDS = 30.0
LOG_STEPS = 50  # reading the losses waits for the device, so it is done this seldom
FIRST_SCALE, SCALE_GROWTH = 2.0**16, 2 ** (1 / 2000)  # as in torch's GradScaler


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
    foreign: str = "",
) -> State:
    """Train `network` in place, leave it on `device` in evaluation mode, and return the record of its training.

    A `checkpoint` written with the same `identity` and seed is resumed, to the same result: every batch depends only
    on the seed and the step. A finished one is just loaded. One from other code is trained again, as is any if a
    value of `identity` is None, for unknown. One of other settings is refused, unless `force` starts afresh.

    `foreign` is a digest of a user's network. That cannot cover all that its code reads, so the checkpoint's weights
    must also still give the loss that they gave when they were saved.
    """
    network = nn.ModuleList([network, *dict.fromkeys(helper for phase in phases for helper in phase.helpers)])
    with ranks.joined(device) as device:
        # Channels last is faster, but a user's network may `view` its activations.
        layout = torch.channels_last if all(phase.channels_last for phase in phases) else torch.preserve_format
        network.to(device, memory_format=layout).train()  # type: ignore[call-overload]
        total, leader = sum(phase.steps for phase in phases), ranks.is_leader()
        replay = partial(_replay, network, phases[0], device) if foreign else None

        def start() -> State:
            fresh = State(identity | {"seed": seed, "steps": total}, code_digest() + foreign, copy_weights(network))
            if checkpoint and checkpoint.exists() and not force:
                return checkpoints.resume(checkpoint, fresh, replay)
            return fresh

        state = ranks.from_leader(start)
        network.load_state_dict(state.network)
        if leader and 0 < state.step < total:
            note(f"resuming {title} at step {state.step:,} of {total:,}")
        with progress(title, total, done=state.step) if leader else nullcontext(lambda _: None) as advance:
            first, saved_at = 0, time.monotonic()
            for phase in phases:
                for settle in _run_phase(network, phase, first, state, device, seed):
                    advance(1)
                    due = state.step == first + phase.steps or time.monotonic() - saved_at > CHECKPOINT_SECONDS
                    if checkpoint and leader and due:
                        settle()
                        state.replay = replay(state.network) if replay else None
                        checkpoints.save(checkpoint, state)
                        saved_at = time.monotonic()
                first += phase.steps
    network.eval()
    return state


def _run_phase(
    network: nn.Module, phase: Phase, first: int, state: State, device: torch.device, seed: int
) -> Iterator[Callable[[], None]]:
    """Take the phase's remaining steps. After each, yield a function that brings `state` up to date."""
    steps = range(max(state.step, first), first + phase.steps)
    if not steps:
        return
    half = torch.bfloat16 if has_fast_bfloat16(device) else torch.float16
    mixed = phase.mixed_precision and (half == torch.bfloat16 or device.type == "cuda")
    optimizers = [objective.optimizer(objective.module.parameters()) for objective in phase.objectives]
    first_scale = FIRST_SCALE
    if steps[0] > first:
        first_scale = state.loss_scale or FIRST_SCALE
        for optimizer, saved in zip(optimizers, state.optimizers, strict=True):
            optimizer.load_state_dict(saved)
    scale = torch.full((), first_scale, device=device) if mixed and half == torch.float16 else None
    descents: list[Descent] = []
    for objective, optimizer in zip(phase.objectives, optimizers, strict=True):
        descend = partial(_descend, objective, optimizer, half if mixed else None, scale)
        replayed = phase.replayable and device.type == "cuda" and ranks.rank_count() == 1
        descents.append(Replayed(descend, objective.module) if replayed else descend)
    stream = seed, ranks.own_rank()
    unread: list[tuple[str, int, torch.Tensor]] = []  # each objective's name, step and loss, still on the device

    def draw(step: int) -> dict[str, np.ndarray]:
        return phase.draw(np.random.default_rng([*stream, step]), phase.batch_size)

    def log() -> None:
        values = torch.stack([loss for *_, loss in unread]).tolist() if unread else []
        for (name, step, _), value in zip(unread, values, strict=True):
            if not math.isfinite(value):
                raise UserError(f"the {name} loss became {value} at step {step}: try a lower `lr` or another `seed`")
            state.history.setdefault(name, []).append((step, value))
        unread.clear()

    def settle() -> None:
        log()
        state.network, state.loss_scale = copy_weights(network), None if scale is None else scale.item()
        state.optimizers = [optimizer.state_dict() for optimizer in optimizers]

    workers = ranks.own_cores()
    with ThreadPoolExecutor(workers) as pool, closing(ordered_map(pool, draw, steps, ahead=2 * workers)) as batches:
        for step, arrays in zip(steps, batches, strict=True):
            batch, done = Batch(arrays, device), step + 1 - first
            for objective, optimizer, descent in zip(phase.objectives, optimizers, descents, strict=True):
                if not objective.active(step - first):
                    continue
                for group in optimizer.param_groups:
                    group["lr"] = optimizer.defaults["lr"] * objective.schedule((step - first) / phase.steps)
                with seeded(hash((*stream, step)) % 2**63):
                    unread.append((objective.name, step, descent(batch)))
                optimizer.step()
            state.step = step + 1
            if (check := validation.is_due(phase, done)) or done % LOG_STEPS == 0 or done == phase.steps:
                log()
            if check:
                validation.validate(network, phase, state, device, last=done == phase.steps)
            yield settle


def _descend(
    objective: Objective,
    optimizer: torch.optim.Optimizer,
    half: torch.dtype | None,
    scale: torch.Tensor | None,
    batch: Batch,
) -> torch.Tensor:
    """The batch's loss, with all of the step that does not depend on the learning rate."""
    with torch.autocast(batch.device.type, half, enabled=half is not None):
        loss = objective.loss(batch)
    parameters = [parameter for parameter in objective.module.parameters() if parameter.requires_grad]
    optimizer.zero_grad()
    (loss if scale is None else loss * scale).backward(inputs=parameters)
    ranks.average_gradients(parameters)
    if scale is not None:
        _unscale([parameter.grad for parameter in parameters if parameter.grad is not None], scale)
    nn.utils.clip_grad_norm_(parameters, objective.clip)
    if isinstance(optimizer, Muon):
        optimizer.steer()
    return loss.detach().float()


def _unscale(gradients: Sequence[torch.Tensor], scale: torch.Tensor) -> None:
    """Undo float16's loss scale. Gradients that overflowed are zeroed, and halve it; otherwise it grows slowly.

    torch's GradScaler would wait for the device at every step of an optimiser that is not fused.
    """
    finite = nn.utils.get_total_norm(gradients, math.inf).isfinite()
    factor = finite / scale
    for gradient in gradients:
        gradient.nan_to_num_(0, 0, 0).mul_(factor)
    scale.copy_(torch.where(finite, scale * SCALE_GROWTH, scale / 2))


@torch.no_grad()
def _replay(network: nn.Module, phase: Phase, device: torch.device, weights: Tensors) -> float:
    """The loss that these weights, which are left in the network, give on one fixed batch."""
    network.load_state_dict(weights)
    with evaluating(network), seeded(0):
        return phase.objectives[0].loss(Batch(phase.draw(np.random.default_rng(0), phase.batch_size), device)).item()
