"""The command groups, and the options that several commands share."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
import typer.main

from .. import __version__
from ..support.errors import UserError
from ..support.progress import note, printable

if TYPE_CHECKING:
    from ..bench.results import Results

app = typer.Typer(
    help="Make low-light training data, measure noise, compare enhancers and brighten photos.",
    epilog="Example: toolkit enhance night.jpg --out bright",
    no_args_is_help=True,
    rich_markup_mode=None,  # plain help starts three times as fast
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
bench = typer.Typer(help="Run a benchmark.", epilog="Example: toolkit bench noise-est", no_args_is_help=True)
data = typer.Typer(help="List, download and check datasets.", epilog="Example: toolkit data list", no_args_is_help=True)
app.add_typer(bench, name="bench")
app.add_typer(data, name="data")

Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Force = Annotated[bool, typer.Option("--force", help="Replace files that are in the way.")]
Split = Annotated[Literal["test", "validation"], typer.Option(help="Choose designs on validation.")]
Bits = Annotated[
    int | None, typer.Option(min=8, max=16, help="The depth of samples that lie unscaled in 16-bit files, such as 12.")
]
Count = Annotated[
    int | None, typer.Option(min=1, help="Use only this many images of each dataset.  [default: all; 2,000 patches]")
]
Batch = Annotated[int, typer.Option(min=1, help="Send this many images of one size together, and report throughput.")]
Scheduler = Annotated[str | None, typer.Option(help="Run on Dask: a scheduler's address or file.", metavar="ADDRESS")]


def split_list(text: str, option: str) -> list[str]:
    """The distinct entries of a comma-separated option, in order."""
    entries = list(dict.fromkeys(entry.strip() for entry in text.split(",") if entry.strip()))
    if not entries:
        raise UserError(f"{option} is empty: give a comma-separated list")
    return entries


def split_numbers(text: str, option: str) -> list[float]:
    """The numbers of a comma-separated option."""
    if re.search(r"\d,0\d", text):
        raise UserError(f"{option} {text} holds a decimal comma: write a decimal point, as commas part the numbers")
    try:
        return [float(entry) for entry in split_list(text, option)]
    except ValueError:
        raise UserError(f"{option} is {text!r}: write numbers, with commas between them") from None


@cache
def _options() -> set[str]:
    commands: list[Any] = [typer.main.get_command(app)]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
    return {option for command in commands for parameter in command.params for option in parameter.opts}


def as_options(message: str) -> str:
    """The message with each argument that it names, such as `out` or `force=True`, written as its option."""

    def spell(match: re.Match[str]) -> str:
        option, value = f"--{match[1].replace('_', '-')}", "" if match[2] in (None, "True") else f" {match[2]}"
        return option + value if option in _options() else match[0]

    return re.sub(r"`([a-z_]+)(?:='?(\w+)'?)?`", spell, message)


def say(*lines: object) -> None:
    """Print results. They may hold a file's name, and that may hold escape codes."""
    print(*(printable(str(line)) for line in lines), sep="\n")


def print_errors(messages: Sequence[str]) -> None:
    for message in messages:
        note(f"error: {as_options(' '.join(message.splitlines()))}")


def fail_on(problems: Sequence[str]) -> None:
    """End a batch that did its other files first: a line for each problem, and status 2 if there is any."""
    print_errors(problems)
    if problems:
        raise typer.Exit(2)


def show_results(results: "Results", out: Path) -> None:
    """End a benchmark's command: its tables, where its files are, and status 1 if anything failed."""
    say(*as_options(results.text()).split("\n"))
    note(f"Wrote {out / 'report.html'}, with the tables and pictures beside it.")
    if results.failures:
        raise typer.Exit(1)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass
