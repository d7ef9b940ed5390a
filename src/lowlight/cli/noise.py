"""`toolkit noise`."""

from pathlib import Path
from typing import Annotated

import typer

from ..support.errors import UserError
from .app import Bits, Device, Force, app, fail_on


@app.command(epilog="Example: toolkit noise night.jpg holiday/ --curve")
def noise(
    images: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    method: Annotated[str, typer.Option(help="Any estimator that `toolkit methods` lists.")] = "adaptive",
    json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
    curve: Annotated[
        bool, typer.Option("--curve", help="Add each channel's noise against brightness, by adaptive, and plot it.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The folder for --curve's plots.  [default: results/noise]", metavar="DIR")
    ] = None,
    bits: Bits = None,
    device: Device = "auto",
    force: Force = False,
) -> None:
    """Measure the noise in photos: its standard deviation on the 0–255 scale."""
    if out and not curve:
        raise UserError("--out is the folder for --curve's plots: add --curve, or redirect the output with >")
    from ..bench.noise.survey import survey_photos

    plots = (out or Path("results/noise")) if curve else None
    survey = survey_photos(images, method=method, plots=plots, bits=bits, device=device, force=force)
    if json or survey.rows:
        print(survey.json() if json else survey.text())
    fail_on(survey.failures)
