"""`toolkit bench transfer`."""

from typing import Annotated

import typer

from .app import Bits, Device, Force, Scheduler, Split, bench, split_list
from .bench_experiments import Metrics, Out, Preset, Seeds, run_experiment


@bench.command(epilog="Example: toolkit bench transfer --dataset my/pairs --sources camera.json,generic,real")
def transfer(
    dataset: Annotated[
        str | None, typer.Option(help="Sets of real pairs.  [default: lol, or else sample]", metavar="NAME|DIR,...")
    ] = None,
    sources: Annotated[
        str, typer.Option(help="These, and your own camera profiles (FILE.json) and patch sets (FILE.h5).")
    ] = "gamma,eq8,generic,calibrated,real",
    preset: Preset = "shipped",
    seeds: Seeds = None,
    split: Split = "test",
    metrics: Metrics = None,
    out: Out = None,
    bits: Bits = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Train one small network on each source of data, and score it on real pairs."""
    datasets = None if dataset is None else split_list(dataset, "--dataset")
    choices = {"dataset": datasets, "split": split, "sources": split_list(sources, "--sources")}
    run_experiment("transfer", preset, seeds, metrics, out, bits, device, scheduler, force, **choices)
