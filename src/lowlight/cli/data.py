"""`toolkit data list`, `fetch` and `audit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..support.errors import UserError
from ..support.progress import note
from .app import data, fail_on, say, split_list

if TYPE_CHECKING:
    from ..data.catalogue import Entry


@data.command("list", epilog="Example: toolkit data list")
def list_entries(
    name: Annotated[
        str | None, typer.Argument(help="Show these in full, with how to get them.", metavar="NAME")
    ] = None,
) -> None:
    """Show the named datasets, tables and checkpoints, and which are here."""
    import pandas as pd

    from ..bench.tables import Table, to_text
    from ..data.catalogue import data_home, entries, get_entry
    from ..datasets.loading import describe_status

    if name is not None:
        return say(*(line for one in split_list(name, "NAME") for line in _describe(get_entry(one))))
    rows = [(e.name, e.kind, describe_status(e), e.credit, e.terms) for e in entries().values()]
    frame = pd.DataFrame(rows, columns=["name", "kind", "status", "credit", "terms"])
    notes = ["How to get one, and more on it: toolkit data list NAME"]
    print(to_text(Table(f"Data home: {data_home()}", frame, notes=notes)), end="")


def _describe(entry: "Entry") -> list[str]:
    from ..data.catalogue import SAMPLE, cure
    from ..datasets.loading import describe_status

    facts = {"Status": describe_status(entry), "Credit": entry.credit, "Terms": entry.terms, "Source": entry.address}
    facts |= {"Note": entry.note, "To get it": "" if entry.name == SAMPLE else cure(entry.name)}
    return [f"{entry.name}: {entry.about}", *(f"  {label}: {text}" for label, text in facts.items() if text)]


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

    names, problems = split_list(name, "NAME"), []
    for place, entry in enumerate([get_entry(one) for one in names]):
        try:
            fetched = fetching.fetch(entry.name, mirror=mirror, later=names[place + 1 :])
        except UserError as problem:
            problems.append(str(problem))
            continue
        facts = f"Credit: {entry.credit}. Terms: {entry.terms}." + (f" Note: {entry.note}." if entry.note else "")
        outcome = "fetched" if fetched else "already here"
        say(f"{entry.name}: {outcome}; {describe_status(entry)}. {entry.about}. {facts}")
    fail_on(problems)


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
