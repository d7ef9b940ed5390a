"""`toolkit bench llie`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..support.errors import UserError
from .app import Batch, Bits, Count, Device, Force, Scheduler, Seed, Split, bench, show_results, split_list

METHODS_HELP = (
    "Names from `toolkit methods`, and your own: NAME=DIR (finished outputs), NAME=module:function (from an H×W×3 "
    "float32 RGB array on 0..1 to another; or a torch module), NAME=method@weights, NAME=module:Class@weights."
)


@bench.command("llie", epilog="Example: toolkit bench llie --dataset lol,my/pairs --methods ii,dawn,mine=my/outputs")
def llie(
    dataset: Annotated[
        str | None,
        typer.Option(help="Names from `toolkit data list`, folders and patch sets.  [default: lol, or else sample]"),
    ] = None,
    methods: Annotated[str, typer.Option(help=METHODS_HELP)] = "input,gamma,ii,nai2,progretinex,dawn",
    metrics: Annotated[
        str | None, typer.Option(help="Built-in ones and, with the iqa extra, pyiqa's.  [default: all built-in]")
    ] = None,
    split: Split = "test",
    count: Count = None,
    batch: Batch = 1,
    train: Annotated[bool, typer.Option("--train", help="Train nai2, progretinex and dawn first, if listed.")] = False,
    preset: Annotated[
        Literal["quick", "shipped", "paper"] | None, typer.Option(help="The recipe for --train.  [default: quick]")
    ] = None,
    published: Annotated[bool, typer.Option("--published", help="Add the papers' tables for every dataset.")] = False,
    single_file: Annotated[bool, typer.Option("--single-file", help="Put the pictures inside report.html.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for the images, tables and report.")] = Path("results/llie"),
    bits: Bits = None,
    seed: Seed = 0,
    device: Device = "auto",
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Compare low-light enhancers, yours included, on paired or unpaired photos."""
    if preset and not train:
        raise UserError("--preset is the recipe for --train: add --train, or leave --preset out")
    from ..bench.llie.benchmark import benchmark
    from ..data.catalogue import name_or_sample

    results = benchmark(
        [name_or_sample("lol")] if dataset is None else split_list(dataset, "--dataset"),
        split_list(methods, "--methods"),
        out=out,
        metrics=None if metrics is None else split_list(metrics, "--metrics"),
        split=split,
        count=count,
        batch=batch,
        train=(preset or "quick") if train else None,
        published=published,
        single_file=single_file,
        bits=bits,
        seed=seed,
        device=device,
        scheduler=scheduler,
        force=force,
    )
    show_results(results, out)
