"""Checking a phase on held-out batches as it goes, and keeping its best weights."""

import math
from collections import defaultdict

import numpy as np
import torch
from torch import nn

from ..support.tensors import evaluating, seeded
from .batches import Batch
from .checkpoints import State, copy_weights
from .phases import Phase
from .ranks import from_leader

CHECKS = 20  # in a phase,
FEWEST_STEPS, MOST_STEPS = 50, 1000  # but with this many steps between two
STEPS_PER_BATCH, MOST_BATCHES = 8, 32  # so that checking takes under a tenth of the time


def is_due(phase: Phase, done: int) -> bool:
    """Whether the weights are checked after this many of the phase's steps."""
    return phase.held_out is not None and (done % _interval(phase) == 0 or done == phase.steps)


def _interval(phase: Phase) -> int:
    return min(max(phase.steps // CHECKS, FEWEST_STEPS), MOST_STEPS, phase.steps)


def validate(network: nn.Module, phase: Phase, state: State, device: torch.device, *, last: bool) -> None:
    """Record the held-out figures. After the `last` step, put back the weights whose loss was lowest.

    Objectives that take turns, or oppose each other, do not rank weights, so such a phase keeps its last ones.
    """
    found = from_leader(lambda: _measure(network, phase, device))
    for name, figures in found.items():
        state.validation.setdefault(name, []).append((state.step, figures["loss"]))
        ranked = len(found) == 1
        if not ranked or state.best is None or math.isnan(best := state.kept[name]["loss"]) or figures["loss"] < best:
            state.kept[name] = figures | {"step": state.step}
            state.best = copy_weights(network) if ranked else None
    if last and state.best is not None:
        network.load_state_dict(state.best)
        state.best = None


@torch.no_grad()
def _measure(network: nn.Module, phase: Phase, device: torch.device) -> dict[str, dict[str, float]]:
    """Each objective's figures, in full precision, on the same batches every time."""
    assert phase.held_out
    count = min(math.ceil(_interval(phase) / STEPS_PER_BATCH), MOST_BATCHES)
    series: dict[tuple[str, str], list[torch.Tensor]] = defaultdict(list)
    with evaluating(network), seeded(0):
        for index in range(count):
            batch = Batch(phase.held_out(np.random.default_rng(index), phase.batch_size), device)
            figures = dict(phase.figures(batch))
            for one in phase.objectives:
                series[one.name, "loss"].append(figures.pop(one.name) if one.name in figures else one.loss(batch))
            for name, figure in figures.items():
                series[phase.objectives[0].name, name].append(figure)
    found = {objective.name: {"samples": float(count * phase.batch_size)} for objective in phase.objectives}
    for (objective_name, name), values in series.items():
        found[objective_name][name] = torch.stack(values).float().mean().item()
    return found
