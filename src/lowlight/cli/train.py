"""`toolkit train`."""

from pathlib import Path
from typing import Annotated

import typer

from .app import Bits, Device, Seed, app, say


@app.command(epilog="Example: toolkit train dawn --data my-pairs/ --preset quick")
def train(
    method: Annotated[str, typer.Argument(help="dawn, nai2 or progretinex.")],
    data: Annotated[
        str | None, typer.Option(help="A patch set, a folder or a dataset's name.", metavar="FILE.h5|DIR|NAME")
    ] = None,
    preset: Annotated[
        str, typer.Option(help="quick (a minute), shipped (as the package's weights) or paper (for a GPU).")
    ] = "shipped",
    out: Annotated[Path | None, typer.Option(help="[default: runs/METHOD-PRESET]", metavar="DIR")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Scale the preset to about this many steps.")] = None,
    bits: Bits = None,
    seed: Seed = 0,
    device: Device = "auto",
    force: Annotated[bool, typer.Option("--force", help="Start afresh, replacing the run in --out.")] = False,
) -> None:
    """Train an enhancer. Run the same command again to resume it."""
    from ..models import recipes
    from ..training.loop import is_leader

    path = recipes.train(
        method, data, preset=preset, out=out, steps=steps, bits=bits, seed=seed, device=device, force=force
    )
    if is_leader():
        say(path)
