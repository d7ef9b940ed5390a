"""Tuning the C allocator, in the processes that work for us alone: the command's, and a cluster's workers."""

import ctypes
import platform


def reuse_freed_memory() -> None:
    """glibc hands each freed image back to the system, and then faults the next one in page by page.

    Dask has its workers hand memory back sooner still.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, most_arenas = -1, -3, -8
        for setting, value in (trim_threshold, 256 << 20), (mmap_threshold, 32 << 20), (most_arenas, 1):
            ctypes.CDLL(None).mallopt(setting, value)
