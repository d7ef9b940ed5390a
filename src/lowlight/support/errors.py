"""The one error type that is the user's to fix."""

import difflib
import errno
import re
from collections.abc import Collection, Iterable

LONGEST_EXPLANATION = 300  # characters of another library's message
# How PyTorch, oneDNN, CUDA's libraries, OpenCV and Python's threads say it, in errors of no special type.
_NO_MEMORY = re.compile(
    r"out of memory|can't allocate memory|not enough memory|insufficient memory|bad.alloc|ALLOC_FAILED"
    r"|could not create a primitive$|can't start new thread",
    re.IGNORECASE,
)


class UserError(ValueError):
    """A mistake in the input: a bad argument, a missing or damaged file, or an output that is in the way.

    The message is one line that names the cause and the cure. It names an argument in backticks, as `out` or
    `force=True`, which the command line shows as that option.

    Examples:
        >>> import lowlight
        >>> try:
        ...     lowlight.read_image("missing.png")
        ... except lowlight.UserError as error:
        ...     print(error)
        missing.png is not a file: check the path
    """


def out_of_memory(fault: BaseException) -> bool:
    """Whether this is some library's way to say that the machine's or the GPU's memory ran out."""
    if isinstance(fault, OSError):
        return fault.errno == errno.ENOMEM
    return isinstance(fault, MemoryError) or (not isinstance(fault, UserError) and bool(_NO_MEMORY.search(str(fault))))


def explain(fault: BaseException) -> str:
    """One line on why something failed."""
    if out_of_memory(fault):
        if re.search("CUDA|CUBLAS|CUDNN", str(fault)):
            return "the GPU ran out of memory: free some, use smaller images, or use `device='cpu'`"
        return "out of memory: free some, or use smaller images"
    message = " ".join(str(fault).split())
    return message if isinstance(fault, UserError) else f"{type(fault).__name__}: {message}"[:LONGEST_EXPLANATION]


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    choices = list(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    return UserError(f"unknown {kind} {name!r}: {hint}Choose from {', '.join(choices)}")


def check_names(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse the first of these names that is not among `known`."""
    for name in names:
        if name not in known:
            raise unknown_name(kind, str(name), known)
