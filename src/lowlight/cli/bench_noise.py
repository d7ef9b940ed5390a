"""`toolkit bench noise-est`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from .app import Batch, Bits, Count, Device, Force, Scheduler, Seed, bench, show_results, split_list, split_numbers

DEFAULT_COUNT = 10
NOISE_HELP = (
    "white; clipped (white, then rounded and clipped to 8 bits); camera (Eq. 8); real (on the named sets of noisy and "
    "clean photos, or else on polyu)."
)


@bench.command("noise-est", epilog="Example: toolkit bench noise-est --dataset mit --noise white,clipped,camera,real")
def noise_est(
    dataset: Annotated[
        str | None,
        typer.Option(
            help="Names from `toolkit data list`, folders and patch sets.  [default: ten of mit, or else sample]"
        ),
    ] = None,
    methods: Annotated[
        str | None, typer.Option(help="Estimators from `toolkit methods`, or NAME=nmnet@weights.  [default: all]")
    ] = None,
    sigmas: Annotated[str, typer.Option(help="The levels of white and clipped noise, on 0–255.")] = "5,15,25,35",
    noise: Annotated[str, typer.Option(help=NOISE_HELP)] = "white,clipped",
    trials: Annotated[int, typer.Option(min=1, max=1000, help="Draws of noise for each photo and level.")] = 1,
    count: Count = None,
    batch: Batch = 1,
    split: Annotated[
        Literal["test", "validation", "train", "all"], typer.Option(help="Choose designs off test.")
    ] = "test",
    brightness: Annotated[float | None, typer.Option(help="Multiply the photos by this before adding noise.")] = None,
    grey: Annotated[bool, typer.Option("--grey", help="Use the photos' luma.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for the tables and report.")] = Path("results/noise-est"),
    bits: Bits = None,
    seed: Seed = 0,
    device: Device = "auto",
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Compare noise estimators on the same noisy images, in error and time."""
    levels = split_numbers(sigmas, "--sigmas")
    from ..bench.noise.benchmark import plan
    from ..bench.runner import run
    from ..data.catalogue import name_or_sample

    benchmark = plan(
        [name_or_sample("mit")] if dataset is None else split_list(dataset, "--dataset"),
        None if methods is None else split_list(methods, "--methods"),
        noises=split_list(noise, "--noise"),
        sigmas=levels,
        trials=trials,
        count=count or (DEFAULT_COUNT if dataset is None else None),
        batch=batch,
        split=split,
        brightness=brightness,
        grey=grey,
        bits=bits,
        seed=seed,
    )
    show_results(run(benchmark, out, force=force, device=device, scheduler=scheduler), out)
