"""Muon (Jordan et al. 2024) for convolutions, which `torch.optim.Muon` does not take."""

from collections.abc import Iterable

import torch
from torch import nn

A, B, C = 3.4445, -4.775, 2.0315  # the authors' quintic
ITERATIONS = 4
BIAS_STEP = 0.03  # of the learning rate


class Muon(torch.optim.Optimizer):
    """Momentum, with each kernel's step orthogonalised so that no direction dominates. Biases step by their sign."""

    def __init__(
        self, parameters: Iterable[nn.Parameter], lr: float, momentum: float = 0.9, decay: float = 0.01
    ) -> None:
        super().__init__(parameters, {"lr": lr, "momentum": momentum, "decay": decay})

    @torch.no_grad()
    def steer(self) -> None:
        """Replace each gradient by the direction to move in. It needs no learning rate, so it can be replayed."""
        for group in self.param_groups:
            for parameter in group["params"]:
                if (gradient := parameter.grad) is None:
                    continue
                mean = self.state[parameter].setdefault("mean", torch.zeros_like(parameter))
                step = gradient.lerp(mean.lerp_(gradient, 1 - group["momentum"]), group["momentum"])
                step = _orthogonalise(step.flatten(1)).view(step.shape) if step.ndim > 1 else BIAS_STEP * step.sign()
                gradient.copy_(step)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """After `steer`."""
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameter.mul_(1 - group["lr"] * group["decay"]).sub_(parameter.grad, alpha=group["lr"])


def _orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    """Push every singular value toward 1, by the authors' Newton-Schulz iteration."""
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=B, alpha=C), x, beta=A)  # A·x + (B·G + C·G²)·x
    return x
