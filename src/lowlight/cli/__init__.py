"""The `toolkit` command. Each module here parses, calls and prints, and imports its work only when it runs."""

import codecs
import io
import signal
import sys
import threading
from importlib import import_module
from typing import NoReturn

import typer

from ..data.chatter import allow_muting
from ..support.errors import UserError, explain, out_of_memory
from ..support.progress import note
from .app import app, print_errors

# In the order of --help.
for _module in (
    "synth", "darken", "calibrate", "noise", "enhance", "train", "bench_noise", "bench_llie", "bench_experiments",
    "bench_transfer", "figure", "data", "methods",
):  # fmt: skip
    import_module(f"{__name__}.{_module}")

_SPELLINGS = {
    "σ": "sigma", "γ": "gamma", "²": "^2", "·": "*", "×": "x", "±": "+-", "−": "-", "–": "-", "─": "-", "↑": "^",
    "↓": "v", "→": "->", "≤": "<=", "≥": ">=", "≈": "~",
}  # fmt: skip


class _Terminated(BaseException):
    """SIGTERM, as an exception that clears away locks and partial files, and that no method's failure is taken for."""

    arrived = False

    def __del__(self) -> None:
        # Python drops an exception that strikes in a finaliser or a C library's callback, so the signal is sent again.
        if not self.arrived:
            timer = threading.Timer(0.01, signal.raise_signal, [signal.SIGTERM])
            timer.daemon = True
            timer.start()


def _terminate(*_: object) -> NoReturn:
    raise _Terminated


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    """What the output's encoding lacks, as on Windows when it is redirected, in ASCII."""
    assert isinstance(error, UnicodeEncodeError)
    return "".join(_SPELLINGS.get(c) or ascii(c)[1:-1] for c in error.object[error.start : error.end]), error.end


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A mistake of the user's, or a refusal by the system, is one line and exit status 2."""
    allow_muting()
    codecs.register_error("lowlight", _in_ascii)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="lowlight")
    earlier = signal.signal(signal.SIGTERM, _terminate)
    try:
        sys.exit(app(arguments, prog_name="toolkit", standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message()  # type: ignore[attr-defined]
        context = getattr(error, "ctx", None)
        # A bare command group answers with its help, which is also delivered as an error.
        hint = f"see `{context.command_path if context else 'toolkit'} --help`"
        for line in message.split("\n") if message.startswith("Usage:") else [f"error: {message} ({hint})"]:
            note(line)
    except (UserError, OSError) as error:
        print_errors([str(error)])
    except Exception as error:
        if not out_of_memory(error):
            raise
        print_errors([explain(error)])
    except _Terminated as end:
        end.arrived = True
        sys.exit(128 + signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, earlier)
    sys.exit(2)
