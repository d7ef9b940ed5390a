"""Keeping C decoders quiet. libpng, libjpeg and LibRaw print to file descriptor 2, without naming the file.

That descriptor belongs to the whole process, so it is muted only in a program that has agreed to it.
"""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_terminal: int | None = None  # where descriptor 2 points when it is not muted
_decoding = 0


def allow_muting() -> None:
    """Let this package silence the warnings that libpng, libjpeg and LibRaw print while it reads a file.

    The `toolkit` command does this. In your own program, call it once at the start. It changes the whole process:
    `sys.stderr` gets a file descriptor of its own, so that no thread's message is lost while another decodes.

    Examples:
        >>> from lowlight.data.chatter import allow_muting
        >>> allow_muting()
    """
    global _terminal
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # we report an unreadable file ourselves
    warnings.filterwarnings("ignore", module="PIL")  # flawed EXIF
    original = sys.__stderr__
    if _terminal is None and original is not None and sys.stderr is original:
        _terminal = os.dup(2)
        sys.stderr = os.fdopen(_terminal, "w", 1, original.encoding, original.errors, closefd=False)


@contextmanager
def muted() -> Iterator[None]:
    """After `allow_muting`, discard what C code prints while any thread is inside such a block."""
    global _decoding
    if _terminal is None:
        yield
        return
    with _lock, open(os.devnull, "wb") as null:  # noqa: PTH123
        _decoding += 1
        os.dup2(null.fileno(), 2)
    try:
        yield
    finally:
        with _lock:
            _decoding -= 1
            if not _decoding:
                os.dup2(_terminal, 2)
