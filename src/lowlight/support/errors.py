"""The one error type that is the user's to fix."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """Bad input. The message is one line that names the cause and the cure.

    It names an argument in backticks, as `out` or `force=True`, which the command line shows as that option.
    """


def explain(fault: BaseException) -> str:
    """One line on why something failed."""
    message = " ".join(str(fault).split())
    return message if isinstance(fault, UserError) else f"{type(fault).__name__}: {message}"[:300]


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    choices = list(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    return UserError(f"unknown {kind} {name!r}: {hint}Choose from {', '.join(choices)}")
