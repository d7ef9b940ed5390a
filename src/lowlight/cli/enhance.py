"""`toolkit enhance`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from .app import Bits, Device, app, fail_on, say


@app.command(epilog="Example: toolkit enhance night.jpg holiday/ --out bright --strength 0.8")
def enhance(
    images: Annotated[list[Path], typer.Argument(help="Photos, videos, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for the results, or one result's file.", metavar="DIR|FILE")],
    method: Annotated[str, typer.Option(help="Any from `toolkit methods`, or your own module:Class@weights.")] = "dawn",
    weights: Annotated[Path | None, typer.Option(help="Weights to use, from `toolkit train`.", metavar="FILE")] = None,
    strength: Annotated[float | None, typer.Option(help="How far dawn brightens, from 0 to 2. [default: 1]")] = None,
    shadows: Annotated[
        float | None, typer.Option(help="How far dawn opens the shadows, from 0, one curve for all, to 2. [default: 1]")
    ] = None,
    format: Annotated[
        Literal["png", "same", "jpg", "tif"] | None,
        typer.Option(help="same keeps each photo's own, with JPEG for HEIC.  [default: png]"),
    ] = None,
    strip: Annotated[bool, typer.Option("--strip", help="Leave out the date, camera, place and copyright.")] = False,
    sequence: Annotated[
        bool, typer.Option("--sequence", help="Each folder's photos are frames: keep them free of flicker.")
    ] = False,
    bits: Bits = None,
    device: Device = "auto",
    force: Annotated[bool, typer.Option("--force", help="Redo finished results, and replace other files.")] = False,
) -> None:
    """Brighten dark photos and videos."""
    from ..photos import enhance_files

    done = enhance_files(
        images, out, method=method, weights=weights, strength=strength, shadows=shadows, format=format, strip=strip,
        sequence=sequence, bits=bits, device=device, force=force,
    )  # fmt: skip
    counts = {"written": done.written, "up to date": done.current, "failed": len(done.failures)}
    say(f"{out}: " + ", ".join(f"{count} {what}" for what, count in counts.items() if count))
    fail_on(done.failures)
