"""The one error type that is the user's to fix."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """Bad input. The message is one line that names the cause and the cure."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UserError:
    """The error for a name that is not among `known`, with the nearest one as a hint."""
    choices = list(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    hint = f"did you mean {close[0]}? " if close else ""
    return UserError(f"unknown {kind} {name!r}: {hint}Choose from {', '.join(choices)}")
