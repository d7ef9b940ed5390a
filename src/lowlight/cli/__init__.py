"""The `toolkit` command. Each module here parses, calls and prints, and imports its work only when it runs."""

import sys
from importlib import import_module

import typer

from ..data.chatter import allow_muting
from ..support.errors import UserError
from ..support.progress import note
from .app import app

# In the order of --help.
for _module in (
    "synth", "noise", "enhance", "train", "bench_noise", "bench_llie", "bench_experiments", "data", "methods",
):  # fmt: skip
    import_module(f"{__name__}.{_module}")


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A mistake of the user's, or a refusal by the system, is one line and exit status 2."""
    allow_muting()
    try:
        sys.exit(app(arguments, prog_name="toolkit", standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message()  # type: ignore[attr-defined]
        context = getattr(error, "ctx", None)
        # A bare command group answers with its help, which is also delivered as an error.
        hint = f"see `{context.command_path if context else 'toolkit'} --help`"
        note(message if message.startswith("Usage:") else f"error: {message} ({hint})")
    except (UserError, OSError) as error:
        note(f"error: {' '.join(str(error).splitlines())}")
    sys.exit(2)
