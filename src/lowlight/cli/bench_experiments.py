"""The benchmarks that train: `toolkit bench denoise` and `ablation`, and the options that all of them share."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ..support.errors import check_names
from .app import Bits, Device, Force, Scheduler, Split, bench, show_results, split_list

# A command for each module of bench/experiments that needs no options of its own: its help, and its dataset's.
EXPERIMENTS = {
    "denoise": (
        "Train three denoisers with and without a noise level (NAI2's Table 2), beside BM3D.",
        "Dark photos with little noise.  [default: mit, or else sample]",
    ),
}
ABLATIONS = ("nai2", "progretinex")

Preset = Annotated[
    Literal["quick", "shipped", "paper"],
    typer.Option(help="quick (a minute), shipped (ten minutes on a CPU) or paper (for a GPU)."),
]
Seeds = Annotated[
    int | None, typer.Option(min=1, max=100, help="How many times to train each network.  [default: the preset's]")
]
Out = Annotated[Path | None, typer.Option(help="Running again resumes there.  [default: in results/]", metavar="DIR")]
Metrics = Annotated[str | None, typer.Option(help="Further metrics, such as ssim_luma or (with the iqa extra) niqe.")]


def run_experiment(
    name: str,
    preset: str,
    seeds: int | None,
    metrics: str | None,
    out: Path | None,
    bits: int | None,
    device: str,
    scheduler: str | None,
    force: bool,
    **choices: Any,
) -> None:
    """Run `plan(preset, **choices)` of the module that the benchmark's name ends with."""
    from ..bench.runner import run
    from ..metrics import get_metric
    from ..support.devices import pick_device
    from ..support.outputs import check_folder

    # A plan reads its datasets and may calibrate, so what can be refused without it is refused first.
    further = [] if metrics is None else [get_metric(metric).name for metric in split_list(metrics, "--metrics")]
    check_folder(out := out or Path("results", name))
    if not scheduler:
        pick_device(device)
    if bits:
        choices["bits"] = bits
    experiment = import_module(f"..bench.experiments.{name.rpartition('-')[2]}", __package__).plan(preset, **choices)
    benchmark = experiment.benchmark(name, preset, seeds, further)
    show_results(run(benchmark, out, force=force, device=device, scheduler=scheduler), out)


def _add_command(name: str, about: str, about_dataset: str) -> None:
    @bench.command(name, help=about, epilog=f"Example: toolkit bench {name} --preset quick")
    def command(
        dataset: Annotated[str | None, typer.Option(help=about_dataset, metavar="NAME|DIR")] = None,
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
        run_experiment(name, preset, seeds, metrics, out, bits, device, scheduler, force, dataset=dataset, split=split)


for _name, _helps in EXPERIMENTS.items():
    _add_command(_name, *_helps)


@bench.command(epilog="Example: toolkit bench ablation nai2 --seeds 3")
def ablation(
    method: Annotated[str, typer.Argument(help="nai2 or progretinex.")],
    dataset: Annotated[
        str | None,
        typer.Option(
            help="Pairs for nai2, or clean test photos for progretinex.  [default: lol or cbsd68]", metavar="NAME|DIR"
        ),
    ] = None,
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
    """Train and score the variants in a paper's ablation tables."""
    check_names("ablation", [method], ABLATIONS)
    name = f"ablation-{method}"
    run_experiment(name, preset, seeds, metrics, out, bits, device, scheduler, force, dataset=dataset, split=split)
