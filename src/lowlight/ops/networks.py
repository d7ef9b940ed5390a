"""Calling a network that we know nothing about."""

from collections.abc import Callable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

import torch

from ..support.errors import UserError, explain, out_of_memory
from .tiles import pad_to_multiple

MULTIPLES = (1, 2, 4, 8, 16, 32, 64, 128, 256)

_needed: WeakKeyDictionary[Callable[..., Any], int] = WeakKeyDictionary()  # saves time, and changes no result


def first_output(output: Any) -> Any:
    """Of a network that also returns its maps or its coarser scales, the picture."""
    while isinstance(output, tuple | list | Mapping) and output:
        output = next(iter(output.values() if isinstance(output, Mapping) else output))
    return output


def call_padded(network: Callable[..., Any], batch: torch.Tensor) -> torch.Tensor:
    """The network's first output for N×3×H×W images, which it gets as a copy, with no more padding than it needs.

    A network may state its `size_multiple`. Otherwise powers of two are tried until it keeps the size.
    """
    height, width = batch.shape[2:]
    stated, faults = getattr(network, "size_multiple", None), dict[torch.Size, Exception]()
    for multiple in [stated] if stated else [one for one in MULTIPLES if one >= _needed.get(network, 1)]:
        if (padded := pad_to_multiple(batch, multiple)).shape in faults:
            continue
        try:
            output = first_output(network(padded.clone(memory_format=torch.contiguous_format)))
            check_size(output, padded, type(network).__name__)
        except (RuntimeError, ValueError, AssertionError) as fault:
            if out_of_memory(fault):
                raise
            faults[padded.shape] = fault.with_traceback(None)  # which would hold on to the activations
        else:
            _needed[network] = multiple
            return output[..., :height, :width]
    if isinstance(first := next(iter(faults.values())), UserError):
        raise first
    raise UserError(f"{type(network).__name__} fails on a {width}×{height} image, padded or not: {explain(first)}")


def check_size(output: Any, batch: torch.Tensor, name: str) -> None:
    """Refuse an enhancer's output that is not like its input."""
    if not isinstance(output, torch.Tensor) or output.ndim != 4:
        raise UserError(f"{name} did not return N×3×H×W images: its first output must be the bright picture")
    if output.shape != batch.shape:
        got, wanted = ("×".join(map(str, x.permute(0, 2, 3, 1).shape[1:])) for x in (output, batch))
        raise UserError(f"{name} returned a {got} image for a {wanted} one: it must keep the size")
