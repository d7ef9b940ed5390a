"""Which device to work on, and what it can do."""

import functools
import platform
import re

import torch

from .errors import UserError
from .progress import note
from .wording import counted

CPU = torch.device("cpu")
FIRST_WITH_BFLOAT16 = 8  # the compute capability of NVIDIA's Ampere


def pick_device(name: str | torch.device = "auto") -> torch.device:
    """Turn `auto`, `cpu`, `cuda`, `cuda:N` or `mps` into a device that exists and that PyTorch can compute on."""
    return _choose(str(name))[0]


def announce_device(name: str | torch.device) -> None:
    """Tell the user where the work will run, and why."""
    device, reason = _choose(str(name))
    note(f"Device: {describe_device(device)}, {reason}.")


def _choose(name: str) -> tuple[torch.device, str]:
    if name == "auto":
        if usable := usable_gpus():
            name = "cuda" if torch.cuda.current_device() in usable else f"cuda:{usable[0]}"
            return torch.device(name), "a GPU that this PyTorch supports"
        if torch.cuda.is_available():
            return CPU, f"as {_lacks_kernels(0)}"
        if torch.backends.mps.is_available():
            return CPU, "as Apple's GPU is used only if mps is asked for"
        built = torch.backends.cuda.is_built()
        return CPU, "as PyTorch sees no GPU" if built else "as this PyTorch was built without CUDA"
    if not re.fullmatch(r"cpu|mps(:0)?|cuda(:\d{1,2})?", name):
        raise UserError(f"unknown device {name!r}: use auto, cpu, cuda, cuda:N or mps")
    device = torch.device(name)
    if device.type == "mps" and not torch.backends.mps.is_available():
        raise UserError("there is no mps: PyTorch sees no Apple GPU here; use `device='cpu'`")
    if device.type == "cuda":
        if (device.index or 0) >= (count := torch.cuda.device_count()):
            raise UserError(f"there is no {name}: PyTorch sees {count} CUDA GPUs here; use `device='cpu'`")
        if (index := torch.cuda.current_device() if device.index is None else device.index) not in usable_gpus():
            raise UserError(f"{_lacks_kernels(index)}: install a build of PyTorch that has, or use `device='cpu'`")
    return device, "as asked"


def usable_gpus() -> list[int]:
    """The CUDA devices that the installed PyTorch has kernels for."""
    if not torch.cuda.is_available():
        return []
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))

    def runs(capability: tuple[int, int]) -> bool:
        # Machine code serves its own generation only. The driver compiles `compute` code for any later one.
        return any(
            (int(major), int(minor)) <= capability and (kind == "compute" or int(major) == capability[0])
            for kind, major, minor in builds
        )

    # AMD's builds name their chips in another way, and are taken on trust.
    return [n for n in range(torch.cuda.device_count()) if not builds or runs(torch.cuda.get_device_capability(n))]


def _lacks_kernels(index: int) -> str:
    return f"PyTorch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(index)}"


def take_device(device: torch.device, rank: int) -> torch.device:
    """The device of one of a machine's worker processes. `cuda` becomes one GPU, the next for each rank."""
    if device.type == "cuda":
        if device.index is None:
            device = torch.device("cuda", (usable := usable_gpus())[rank % len(usable)])
        torch.cuda.set_device(device)  # or libraries would also take memory on the first GPU
    return device


def describe_device(device: torch.device) -> str:
    """The hardware behind a timing."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple GPU"
    return f"CPU ({platform.machine()}, {counted(torch.get_num_threads(), 'thread')})"


def synchronize(device: torch.device) -> None:
    """Wait for the device, so that a clock reads finished work."""
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    elif device.type == "mps":
        torch.mps.synchronize()


def free_memory(device: torch.device) -> int | None:
    """The bytes that this process could still take on a GPU, or None for the CPU."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    return None


def has_float64(device: torch.device) -> bool:
    return device.type != "mps"


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the device multiplies bfloat16 in hardware. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= FIRST_WITH_BFLOAT16
    return device.type == "cpu" and _processor_has_bfloat16()


@functools.cache
def _processor_has_bfloat16() -> bool:
    from llvmlite import binding

    return bool(binding.get_host_cpu_features().get("avx512bf16"))
