"""Replaying a training step as a CUDA graph.

A small network's step is hundreds of kernels that each take less time to run than to launch. A graph launches them all
at once.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from .batches import Batch

PLAIN_STEPS = 8  # before recording: the first ones choose kernels and make the optimiser's state

Descent = Callable[[Batch], torch.Tensor]  # it returns the loss, and leaves the gradients in the parameters


@dataclass(frozen=True)
class _Recording:
    """A graph, and the tensors that each replay reads and fills."""

    graph: torch.cuda.CUDAGraph
    inputs: Mapping[str, torch.Tensor]
    loss: torch.Tensor
    gradients: Sequence[torch.Tensor | None]


class Replayed:
    """A descent that gives the same results, but is recorded once for each shape of batch."""

    def __init__(self, descend: Descent, module: nn.Module) -> None:
        self._descend, self._parameters = descend, list(module.parameters())
        self._calls = 0
        self._recordings: dict[tuple, _Recording] = {}

    def __call__(self, batch: Batch) -> torch.Tensor:
        self._calls += 1
        if (recording := self._recordings.get(batch.shapes)) is None:
            loss = self._descend(batch)
            if self._calls >= PLAIN_STEPS:
                self._recordings[batch.shapes] = self._record(batch)
            return loss
        for name, tensor in recording.inputs.items():
            tensor.copy_(batch[name])
        recording.graph.replay()
        self._set_gradients(recording.gradients)
        return recording.loss.clone()

    def _record(self, batch: Batch) -> _Recording:
        """On a batch that has just been used, so that all it needs is on the device. Recording computes nothing."""
        before, graph = self._gradients(), torch.cuda.CUDAGraph()
        with (
            torch.cuda.device(batch.device),
            torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"),
        ):
            loss = self._descend(batch)
        recording = _Recording(graph, batch.sent, loss, self._gradients())
        self._set_gradients(before)
        return recording

    def _gradients(self) -> list[torch.Tensor | None]:
        return [parameter.grad for parameter in self._parameters]

    def _set_gradients(self, gradients: Sequence[torch.Tensor | None]) -> None:
        for parameter, gradient in zip(self._parameters, gradients, strict=True):
            parameter.grad = gradient
