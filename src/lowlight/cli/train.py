"""`toolkit train`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..support.progress import note
from .app import Bits, Device, Seed, app, say


@app.command(epilog="Example: toolkit train mynet:UNet --data lol,patches.h5 --steps 20000")
def train(
    method: Annotated[
        str, typer.Argument(help="dawn, nai2, progretinex, a supervised baseline, or your own module:Class[@weights].")
    ],
    data: Annotated[
        str | None, typer.Option(help="Patch sets, folders and datasets' names.", metavar="FILE.h5|DIR|NAME,...")
    ] = None,
    preset: Annotated[
        str, typer.Option(help="quick (a minute), shipped (as the package's weights) or paper (for a GPU).")
    ] = "shipped",
    out: Annotated[Path | None, typer.Option(help="[default: runs/METHOD-PRESET]", metavar="DIR")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Scale the preset to about this many steps.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Samples in a step, on each device.  [default: 8]")] = None,
    crop: Annotated[int | None, typer.Option(min=1, help="The side of the crops.  [default: 128]")] = None,
    lr: Annotated[float | None, typer.Option(help="Adam's highest learning rate.  [default: 2e-4]")] = None,
    loss: Annotated[
        str | None,
        typer.Option(help="l1, charbonnier, mse, ssim, a sum such as l1+0.2*ssim, or module:function.  [default: l1]"),
    ] = None,
    camera: Annotated[
        str | None, typer.Option(help="A camera's name or profile, which darkens clean photos.  [default: generic]")
    ] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Train on the validation data too, as papers do. Keeps the last weights.")
    ] = False,
    bits: Bits = None,
    seed: Seed = 0,
    device: Device = "auto",
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="Use only the GPU kernels that repeat exactly.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Start afresh, replacing the run in --out.")] = False,
) -> None:
    """Train an enhancer, and keep the weights that validate best. Run the same command again to resume it.

    The defaults of --batch, --crop, --lr, --loss and --camera are for your own network and the supervised baselines.
    """
    from ..models import recipes
    from ..training.ranks import is_leader

    given = {"batch": batch, "crop": crop, "lr": lr, "loss": loss, "camera": camera}
    path = recipes.train(
        method, data, preset=preset, out=out, steps=steps, whole=whole, bits=bits, seed=seed, device=device,
        deterministic=deterministic, force=force, **{name: value for name, value in given.items() if value is not None},
    )  # fmt: skip
    if is_leader():
        for command in _benchmarks(method.partition("@")[0], data, path):
            note(f"To benchmark it: {shlex.join(['toolkit', 'bench', *command])}")
        say(path)


def _benchmarks(method: str, data: str | None, weights: Path) -> list[list[str]]:
    """The benchmarks that score these weights on data that they have not seen."""
    from ..training.data import TrainingData, list_sources

    tests = ",".join(map(str, TrainingData(list_sources(data)).test_sets()))
    dataset = ["--dataset", tests] if tests else []
    commands = [["llie", *dataset, "--methods", f"ours={method}@{weights},dawn"]]
    if method.partition(":")[0] == "progretinex":
        commands.append(["noise-est", *dataset, "--methods", f"ours=nmnet@{weights},adaptive"])
    return commands
