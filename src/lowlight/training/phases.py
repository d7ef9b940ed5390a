"""What a recipe declares: phases, their objectives, and the optimisers and schedules to choose from."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import nn

from .batches import Batch, BatchSource
from .muon import Muon

PRESETS = ("quick", "shipped", "paper")
WARM_UP_FROM, WARM_UP_SHARE = 0.05, 0.02  # of the learning rate, and of the phase


def constant(_fraction: float) -> float:
    return 1.0


def cosine(fraction: float) -> float:
    """A short warm-up, then half a cosine down to zero."""
    return min(1.0, WARM_UP_FROM + fraction / WARM_UP_SHARE) * (1 + math.cos(math.pi * fraction)) / 2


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
    schedule: Callable[[float], float] = cosine  # the share of the phase that is done -> the learning rate's factor
    clip: float = 1.0  # the largest gradient norm
    active: Callable[[int], bool] = lambda _step: True  # for objectives that take turns


@dataclass(frozen=True)
class Phase:
    """A stretch of training on one source of batches. Under torchrun, each device takes `batch_size`."""

    steps: int
    batch_size: int
    draw: BatchSource
    objectives: Sequence[Objective]
    mixed_precision: bool = True
    channels_last: bool = True
    replayable: bool = False  # every step runs the same kernels, with no value from the host but the batch
    helpers: Sequence[nn.Module] = ()  # such as critics: moved and checkpointed with the network, but not part of it
    # What validation reports beside the losses. One that has an objective's name is that loss, and saves a pass.
    figures: Callable[[Batch], Mapping[str, torch.Tensor]] = lambda _batch: {}
    held_out: BatchSource | None = None  # `draw`, on data that is not trained on
