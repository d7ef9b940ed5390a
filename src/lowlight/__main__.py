"""The process behind `toolkit` and `python -m lowlight`, which is how torchrun starts it."""

import atexit
import gc
import os
import sys

from .support.allocator import reuse_freed_memory


def run() -> None:
    # Imports make millions of objects that live to the end. Searching them for cycles is a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)
    # PyTorch's idle threads otherwise spin for milliseconds, which makes it many times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    reuse_freed_memory()
    from .cli import main

    main()


def _skip_last_collection() -> None:
    if "OpenImageIO" not in sys.modules:  # it would print each of its objects that is left, as a leak
        gc.freeze()


if __name__ == "__main__":
    run()
