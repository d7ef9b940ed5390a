"""Devices, and the crossing between the package's array and tensor conventions."""

import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from .arrays import check_layout, check_range, to_float
from .errors import UserError


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """Turn `auto`, `cpu`, `cuda` or `cuda:N` into a device that exists."""
    name = str(name)
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise UserError(f"unknown device {name!r}: use auto, cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UserError(
            f"there is no {name}: PyTorch sees {torch.cuda.device_count()} CUDA GPUs here; use `device='cpu'`"
        )
    return device


def synchronize(device: torch.device) -> None:
    """Wait for the device, so that a clock reads finished work."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def to_tensor(image: np.ndarray, device: torch.device | str = "cpu", dtype: type = np.float32) -> torch.Tensor:
    """H×W or H×W×3 -> 1×C×H×W floats on 0..1, channels-last in memory. It may share memory with `image`."""
    check_layout(image)
    pixels = np.require(to_float(image, dtype), requirements=["C", "W"])
    return torch.from_numpy(np.atleast_3d(pixels))[None].permute(0, 3, 1, 2).to(device)


def to_array(batch: torch.Tensor) -> np.ndarray:
    """1×C×H×W -> H×W×C floats on the host."""
    return batch[0].detach().permute(1, 2, 0).cpu().numpy()


def check_batch(batch: torch.Tensor) -> None:
    """Refuse a tensor that is not N×C×H×W floats on 0..1 with one or three channels."""
    if batch.ndim != 4 or batch.shape[1] not in (1, 3) or not batch.is_floating_point() or batch.numel() == 0:
        raise UserError(f"a tensor must be N×C×H×W floats with C 1 or 3, not {tuple(batch.shape)} {batch.dtype}")
    if not batch.is_meta:
        flat = batch if batch.is_contiguous() else batch.permute(0, 2, 3, 1)  # in memory's order, which is far faster
        check_range(*map(float, flat.detach().aminmax()))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch's random numbers in this block repeatable, and leave the caller's streams as they were."""
    with torch.random.fork_rng(range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
        yield


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies bfloat16 in hardware. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and _processor_has_bfloat16()


@functools.cache
def _processor_has_bfloat16() -> bool:
    from llvmlite import binding

    return bool(binding.get_host_cpu_features().get("avx512bf16"))
