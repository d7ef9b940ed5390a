"""What a network costs: its parameters, and the multiply-adds of one pass."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils.flop_counter import FlopCounterMode

from ...enhancement import enhance
from ...methods import Method
from ...methods.loading import load_method, working_device
from ..runner import Row, Worker
from .measure import METHOD_FAULTS

SIDE = 256  # as most papers count
COLUMNS = ["params", "gflops"]
GFLOPS_NOTE = (
    f"GFLOPs: billions of multiply-adds in convolutions and matrix products, for a {SIDE}×{SIDE} image; "
    "none where the work is of another kind."
)
WAYS_OUT = ("numpy", "__array__", "__dlpack__")  # of torch
UNCOUNTED = ("lstm", "gru", "rnn_tanh", "rnn_relu", "deform_conv2d")  # layers that its counter takes for free


def count_cost(label: str, method: Method, worker: Worker) -> list[Row]:
    """A row without an image: `params` and `gflops` (10⁹ multiply-adds at SIDE × SIDE), where they can be known."""
    with contextlib.redirect_stdout(sys.stderr):
        return [{"method": label} | worker.remember(["cost", method], lambda: _count(method, worker.device))]


class _Watch(TorchFunctionMode):
    """Notices work that the counter misses. While it is on, attention layers do not fuse out of the counter's sight."""

    missed = False

    def __torch_function__(self, function: Callable[..., Any], _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        # Less than a plane of the image, such as a thumbnail to sort, is no real work.
        self.missed |= name in UNCOUNTED or (name in WAYS_OUT and args[0].numel() >= SIDE**2)
        return function(*args, **kwargs or {})


def _count(method: Method, device: torch.device) -> Row:
    cost: Row = {}
    with contextlib.suppress(*METHOD_FAULTS):  # its scores say why it fails, and it may only refuse this size
        network = load_method(method, working_device(method, device))
        if isinstance(network, torch.nn.Module):
            cost["params"] = sum(parameter.numel() for parameter in network.parameters()) or None
            dark = (torch.rand(1, 3, SIDE, SIDE, generator=torch.Generator().manual_seed(0)) / 4).to(device)
            # The counter does not know the CPU's fused attention.
            with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter, _Watch() as watch:
                enhance(dark, method)
            if not watch.missed:
                cost["gflops"] = counter.get_total_flops() / 2e9 or None
    return cost
