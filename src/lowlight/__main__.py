"""The process behind `toolkit` and `python -m lowlight`, which is how torchrun starts it."""

import atexit
import gc
import os


def run() -> None:
    # Imports make millions of objects that live to the end. Searching them for cycles is a quarter of a short command.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # PyTorch's idle threads otherwise spin for milliseconds, which makes it many times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    from .cli import main

    main()


if __name__ == "__main__":
    run()
