"""`toolkit bench denoise`, `ablation` and `transfer`."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..support.errors import unknown_name
from .app import Device, Scheduler, bench, show_results, split_list

ABLATIONS = ("nai2", "progretinex")

Preset = Annotated[
    Literal["quick", "shipped", "paper"],
    typer.Option(help="quick (a minute), shipped (ten minutes on a CPU) or paper (for a GPU)."),
]
Seeds = Annotated[int | None, typer.Option(help="How many times to train each network.  [default: the preset's]")]
Out = Annotated[Path | None, typer.Option(help="Running again resumes there.  [default: in results/]", metavar="DIR")]
Split = Annotated[Literal["test", "validation"], typer.Option(help="Choose designs on validation.")]
Metrics = Annotated[str | None, typer.Option(help="Further metrics, such as ssim_luma or (with the iqa extra) niqe.")]


def _dataset(help_text: str) -> Any:
    return typer.Option(help=help_text, metavar="NAME|DIR")


@bench.command(epilog="Example: toolkit bench denoise --preset quick")
def denoise(
    dataset: Annotated[str | None, _dataset("Dark photos with little noise.  [default: mit, or else sample]")] = None,
    preset: Preset = "shipped",
    seeds: Seeds = None,
    split: Split = "test",
    metrics: Metrics = None,
    out: Out = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Train three denoisers with and without a noise level (NAI2's Table 2), beside BM3D."""
    out = out or Path("results/denoise")
    _run("denoise", preset, seeds, metrics, out, device, scheduler, dataset=dataset, split=split)


@bench.command(epilog="Example: toolkit bench ablation nai2 --seeds 3")
def ablation(
    method: Annotated[str, typer.Argument(help="nai2 or progretinex.")],
    dataset: Annotated[
        str | None, _dataset("Pairs for nai2, or clean test photos for progretinex.  [default: lol or cbsd68]")
    ] = None,
    preset: Preset = "shipped",
    seeds: Seeds = None,
    split: Split = "test",
    metrics: Metrics = None,
    out: Out = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Train and score the variants in a paper's ablation tables."""
    if method not in ABLATIONS:
        raise unknown_name("ablation", method, ABLATIONS)
    out = out or Path(f"results/ablation-{method}")
    _run(method, preset, seeds, metrics, out, device, scheduler, dataset=dataset, split=split)


@bench.command(epilog="Example: toolkit bench transfer --dataset my/pairs --sources camera.json,generic,real")
def transfer(
    dataset: Annotated[str | None, _dataset("Real pairs.  [default: lol, or else sample]")] = None,
    sources: Annotated[
        str, typer.Option(help="These, and your own camera profiles (FILE.json) and patch sets (FILE.h5).")
    ] = "gamma,eq8,generic,calibrated,real",
    preset: Preset = "shipped",
    seeds: Seeds = None,
    split: Split = "test",
    metrics: Metrics = None,
    out: Out = None,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Train one small network on each source of data, and score it on real pairs."""
    out, names = out or Path("results/transfer"), split_list(sources, "--sources")
    _run("transfer", preset, seeds, metrics, out, device, scheduler, dataset=dataset, split=split, sources=names)


def _run(
    name: str,
    preset: str,
    seeds: int | None,
    metrics: str | None,
    out: Path,
    device: str,
    scheduler: str | None,
    **choices: Any,
) -> None:
    from ..bench.experiments.running import run_experiment

    plan = partial(import_module(f"..bench.experiments.{name}", __package__).plan, **choices)
    further = [] if metrics is None else split_list(metrics, "--metrics")
    results = run_experiment(
        plan, out=out, preset=preset, seeds=seeds, metrics=further, device=device, scheduler=scheduler
    )
    show_results(results, out)
