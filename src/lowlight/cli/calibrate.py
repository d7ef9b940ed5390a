"""`toolkit calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from .app import Bits, Force, app, fail_on, say


@app.command(epilog="Example: toolkit calibrate night/ --out camera.json")
def calibrate(
    photos: Annotated[
        list[Path], typer.Argument(help="A dozen or more dark photos from each camera, or their folder.")
    ],
    out: Annotated[Path, typer.Option(help="The profile to write.", metavar="FILE")] = Path("camera.json"),
    references: Annotated[
        bool, typer.Option("--references", help="Of a set of pairs, use the references too.")
    ] = False,
    bits: Bits = None,
    force: Force = False,
) -> None:
    """Fit a camera to your dark photos, for synth and darken's --camera."""
    from ..synth.calibration.report import calibrate_files

    report = calibrate_files(photos, out, references=references, bits=bits, force=force)
    say(*report.findings, "", *report.lines, "", f"Wrote {out}; see {report.picture} for how well it fits.")
    fail_on(report.skipped)
