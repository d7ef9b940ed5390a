"""Several processes that train one network, under torchrun. Alone, a process is rank 0 of 1."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

import torch
from torch import distributed, nn

from ..support.devices import take_device, usable_gpus
from ..support.errors import UserError
from ..support.executors import core_count
from ..support.wording import counted

Value = TypeVar("Value")


def own_rank() -> int:
    return int(os.environ.get("RANK", 0))


def is_leader() -> bool:
    """Whether this process writes the results."""
    return own_rank() == 0


def rank_count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1))


def own_cores() -> int:
    """This process's share of its machine's cores."""
    return max(1, core_count() // _local_count())


def _local_count() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Join torchrun's process group, if there is one. Yields this process's device."""
    if rank_count() == 1:
        yield device
        return
    device = take_device(torch.device(device.type), int(os.environ["LOCAL_RANK"]))
    if distributed.is_initialized():  # the user's script made it, and will end it
        yield device
        return
    if device.type == "cuda" and (gpus := len(usable_gpus())) < _local_count():  # NCCL cannot share one
        raise UserError(f"this machine has {counted(gpus, 'GPU')} for {_local_count()} processes: start one for each")
    # Optimisers import this, and it keeps any group that exists by then. That group's threads can abort the exit.
    import_module("torch.distributed.nn")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def from_leader(find: Callable[[], Value]) -> Value:
    """What rank 0 finds, or its refusal, in every rank. Tensors in it must be on the host."""
    if rank_count() == 1:
        return find()
    box: list[Any] = [None]
    if is_leader():
        try:
            box[0] = find()
        except UserError as error:
            box[0] = error
    distributed.broadcast_object_list(box)
    if isinstance(box[0], UserError):
        raise box[0]
    return box[0]


def average_gradients(parameters: Sequence[nn.Parameter]) -> None:
    """By hand, because DistributedDataParallel expects every step to update the same parameters."""
    if rank_count() == 1:
        return
    gradients = [torch.zeros_like(one) if one.grad is None else one.grad for one in parameters]
    flat = torch.cat([gradient.flatten() for gradient in gradients]) / rank_count()
    distributed.all_reduce(flat)
    for one, gradient, mean in zip(parameters, gradients, flat.split([g.numel() for g in gradients]), strict=True):
        one.grad = gradient.copy_(mean.view(gradient.shape))
