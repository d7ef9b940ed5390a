"""The crossing between the package's array and tensor conventions."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from .arrays import check_layout, check_range, convert, to_float, white_level
from .errors import UserError


@functools.lru_cache(maxsize=256)
def resident(values: tuple, device: torch.device) -> torch.Tensor:
    """These numbers on the device, sent once. Sending them at each use would wait for the device each time."""
    with torch.inference_mode(False):
        return torch.tensor(values).to(device)


def to_tensor(image: np.ndarray, device: torch.device | str = "cpu", dtype: type = np.float32) -> torch.Tensor:
    """H×W or H×W×3 -> 1×C×H×W floats on 0..1, channels-last in memory. It may share memory with `image`."""
    check_layout(image)
    if image.dtype.kind == "u" and dtype == np.float32 and torch.device(device).type == "cuda":
        sent = share_pixels(image).to(device)  # fewer bytes, and no pass over them on the host
        return sent.float().div_(resident((white_level(image.dtype),), sent.device))  # a plain number would round twice
    return share_pixels(to_float(image, dtype)).to(device)


def share_pixels(image: np.ndarray) -> torch.Tensor:
    """H×W or H×W×3 -> 1×C×H×W of the same type, in the same memory where torch allows that."""
    return torch.from_numpy(np.atleast_3d(np.require(image, requirements=["C", "W"])))[None].permute(0, 3, 1, 2)


def to_array(batch: torch.Tensor) -> np.ndarray:
    """1×C×H×W -> H×W×C floats on the host."""
    return batch[0].detach().permute(1, 2, 0).cpu().numpy()


def to_image(batch: torch.Tensor, dtype: np.dtype) -> np.ndarray:
    """1×C×H×W that lies within its range -> a contiguous H×W×C of this type on the host."""
    if not batch.is_cuda:
        return np.ascontiguousarray(convert(to_array(batch), dtype))
    # NumPy asks for huge pages and torch does not. Faulting in small ones takes longer than the copy.
    image = np.empty((*batch.shape[2:], batch.shape[1]), dtype if dtype.kind == "u" else np.float32)
    target = share_pixels(image)
    target.copy_(as_type(batch, target.dtype))
    return convert(image, dtype)


def check_batch(batch: torch.Tensor) -> None:
    """Refuse a tensor that is not N×C×H×W floats on 0..1 with one or three channels."""
    if batch.ndim != 4 or batch.shape[1] not in (1, 3) or not batch.is_floating_point() or batch.numel() == 0:
        raise UserError(f"a tensor must be N×C×H×W floats with C 1 or 3, not {tuple(batch.shape)} {batch.dtype}")
    if not batch.is_meta:
        flat = batch if batch.is_contiguous() else batch.permute(0, 2, 3, 1)  # in memory's order, which is far faster
        check_range(*map(float, flat.detach().aminmax()))


@contextmanager
def evaluating(network: object) -> Iterator[None]:
    """Put a network in evaluation mode for the block. It may be in the middle of its training, so it gets that back."""
    training = [part for part in network.modules() if part.training] if isinstance(network, torch.nn.Module) else []
    for part in training:
        part.training = False
    try:
        yield
    finally:
        for part in training:
            part.training = True


@contextmanager
def repeatable() -> Iterator[None]:
    """Use only kernels that give the same bits each time. torch warns of an operation that has none."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS reads it once, so it cannot be taken back
    before = torch.are_deterministic_algorithms_enabled(), torch.is_deterministic_algorithms_warn_only_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before[0], warn_only=before[1])


@contextmanager
def repeatable_convolutions() -> Iterator[None]:
    """The part of `repeatable` that inference needs: cuDNN's quickest transposed convolutions add in no fixed order."""
    before, torch.backends.cudnn.deterministic = torch.backends.cudnn.deterministic, True
    try:
        yield
    finally:
        torch.backends.cudnn.deterministic = before


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch's random numbers in this block repeatable, and leave the caller's streams as they were."""
    with torch.random.fork_rng(range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
        yield


def as_floats(batch: torch.Tensor) -> torch.Tensor:
    """Images of any type as float32 on 0..1, as `to_float` does it for arrays."""
    return batch.float() if batch.is_floating_point() else batch.float().div_(torch.iinfo(batch.dtype).max)


def as_type(batch: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Floats that lie on 0..1 as `dtype`, as `from_float` does it for arrays."""
    return batch.to(dtype) if dtype.is_floating_point else (batch * torch.iinfo(dtype).max).round_().to(dtype)
