"""The brightening curve that NAI2 and `dawn` both rest on."""

from typing import TypeVar

import torch

MID_GREY = 0.45
MAX_GAIN = 64.0

Number = TypeVar("Number", float, torch.Tensor)


def lift(x: torch.Tensor, gain: torch.Tensor) -> torch.Tensor:
    """g·x / (1 + (g − 1)·x): slope g at black, and white stays white. `lift(y, 1 / g)` undoes it.

    It is NAI2's x / (α·x + 1 − α), with g = 1 / (1 − α).
    """
    return (x * gain).div_((x * (gain - 1)).add_(1))


def odds(x: Number) -> Number:
    """x / (1 − x), which `lift` multiplies by its gain."""
    return x / (1 - x)


def viewing_gain(batch: torch.Tensor) -> torch.Tensor:
    """N×1×1×1: the gain that lifts each image's mean to mid grey, or 1 for an image that is already brighter."""
    mean = batch.mean((1, 2, 3), keepdim=True).clamp(1e-6, MID_GREY)
    return (odds(MID_GREY) / odds(mean)).clamp(1, MAX_GAIN)
