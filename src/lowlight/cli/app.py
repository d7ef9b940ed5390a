"""The command groups, and the options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .. import __version__
from ..support.errors import UserError
from ..support.progress import note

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

Device = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
Scheduler = Annotated[str | None, typer.Option(help="Run on Dask: a scheduler's address or file.", metavar="ADDRESS")]


def split_list(text: str, option: str) -> list[str]:
    """The distinct entries of a comma-separated option, in order."""
    entries = list(dict.fromkeys(entry.strip() for entry in text.split(",") if entry.strip()))
    if not entries:
        raise UserError(f"{option} is empty: give a comma-separated list")
    return entries


def show_results(results: "Results", out: Path) -> None:
    """End a benchmark's command: its tables, where its files are, and status 1 if anything failed."""
    print(results.text())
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
