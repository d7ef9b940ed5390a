"""The process behind `toolkit` and `python -m lowlight`, which is how torchrun starts it."""

import atexit
import ctypes
import gc
import os
import platform
import sys


def run() -> None:
    # Imports make millions of objects that live to the end. Searching them for cycles is a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)
    # PyTorch's idle threads otherwise spin for milliseconds, which makes it many times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    if platform.libc_ver()[0] == "glibc":
        _reuse_freed_memory()
    from .cli import main

    main()


def _skip_last_collection() -> None:
    if "OpenImageIO" not in sys.modules:  # it would print each of its objects that is left, as a leak
        gc.freeze()


def _reuse_freed_memory() -> None:
    """glibc hands each freed image back to the system, and then faults the next one in page by page."""
    trim_threshold, mmap_threshold, most_arenas = -1, -3, -8
    for setting, value in (trim_threshold, 256 << 20), (mmap_threshold, 32 << 20), (most_arenas, 1):
        ctypes.CDLL(None).mallopt(setting, value)


if __name__ == "__main__":
    run()
