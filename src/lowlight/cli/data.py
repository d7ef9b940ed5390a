"""`toolkit data list`, `fetch` and `audit`."""

from typing import Annotated

import typer

from ..support.progress import note
from .app import data, say, split_list


@data.command("list", epilog="Example: toolkit data list")
def list_entries() -> None:
    """Show the named datasets, tables and checkpoints, and which are here."""
    import pandas as pd

    from ..bench.tables import Table, to_text
    from ..data.catalogue import data_home, entries
    from ..datasets.loading import describe_status

    rows = [(e.name, e.kind, describe_status(e), e.credit, e.terms) for e in entries().values()]
    frame = pd.DataFrame(rows, columns=["name", "kind", "status", "credit", "terms"])
    notes = ["To get one, or to read how: toolkit data fetch NAME"]
    print(to_text(Table(f"Data home: {data_home()}", frame, notes=notes)), end="")


@data.command(epilog="Example: toolkit data fetch lol,sci")
def fetch(
    name: Annotated[str, typer.Argument(help="Names from `toolkit data list`.", metavar="NAME")],
    mirror: Annotated[
        str | None, typer.Option(help="An address that serves the same file names.", metavar="URL")
    ] = None,
) -> None:
    """Download a dataset, table or checkpoint into the data home ($LOWLIGHT_DATA)."""
    from ..data.catalogue import get_entry
    from ..datasets import fetch as fetching
    from ..datasets.loading import describe_status

    for entry in [get_entry(one) for one in split_list(name, "NAME")]:
        outcome = "fetched" if fetching.fetch(entry.name, mirror=mirror) else "already here"
        terms = f"Credit: {entry.credit}. Terms: {entry.terms}."
        say(f"{entry.name}: {outcome}; {describe_status(entry)}. {entry.about}. {terms}")


@data.command(epilog="Example: toolkit data audit lol")
def audit(dataset: Annotated[str, typer.Argument(help="A dataset's name, or a folder.", metavar="NAME|DIR")]) -> None:
    """Name the pairs that show different scenes, and the test scenes that are also in training. Status 1 if any."""
    from ..datasets import audit as auditing
    from ..datasets import load_dataset

    loaded = load_dataset(dataset, "all")
    lines = auditing.audit(loaded).lines()
    say(*lines or ["Nothing found."])
    note(f"Checked {len(loaded)} {'pairs' if loaded.paired else 'images'}.")
    if lines:
        raise typer.Exit(1)
