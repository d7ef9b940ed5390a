"""`toolkit synth` and `inspect`, and the camera's options."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.errors import UserError
from ..support.progress import note
from ..support.wording import counted
from .app import Bits, Force, Scheduler, Seed, app, fail_on, say, split_list, split_numbers


def range_option(name: str, meaning: str, default: str) -> Any:
    return typer.Option(name, help=f"{meaning} [default: the camera's; for eq8, {default}]", metavar="LOW,HIGH")


Camera = Annotated[str, typer.Option(help="eq8, generic, or a profile from `toolkit calibrate`.", metavar="NAME|FILE")]
Crf = Annotated[
    str | None,
    typer.Option(
        help="Response curves to draw from: DoRF numbers, srgb, gamma:G, scurve:G:S or two-column tables. "
        "[default: the camera's; for eq8, 50,60]",
        metavar="LIST",
    ),
]
T = Annotated[str | None, range_option("--t", "The factor on the displayed values.", "0,1")]
Exposure = Annotated[str | None, range_option("--exposure", "The factor on the linear light L.", "1")]
SigmaS = Annotated[str | None, range_option("--sigma-s", "Shot noise: its variance is L·σs².", "0,0.16")]
SigmaC = Annotated[str | None, range_option("--sigma-c", "Read noise: its variance is σc².", "0,0.06")]
Demosaic = Annotated[str | None, typer.Option(help="malvar, bilinear or menon. [default: malvar]", metavar="NAME")]
Pattern = Annotated[
    str | None, typer.Option(help="RGGB, BGGR, GRBG, GBRG or any. [default: the camera's]", metavar="NAME")
]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Threads. [default: one for each core]")]


def camera_changes(crf: str | None, demosaic: str | None, pattern: str | None, **ranges: str | None) -> dict[str, Any]:
    """The camera's fields that options set."""
    changes = {
        "crf": crf if crf is None else _parse_curves(crf),
        "demosaic": demosaic and demosaic.lower(),
        "pattern": pattern and pattern.upper().replace("ANY", "any"),
        **{
            name: _parse_range(f"--{name.replace('_', '-')}", text) for name, text in ranges.items() if text is not None
        },
    }
    return {name: value for name, value in changes.items() if value is not None}


def _parse_curves(text: str) -> list[str]:
    if found := re.search(r":(\d+),(\d+)", text):
        raise UserError(
            f"--crf {text} may hold a decimal comma: write {found[1]}.{found[2]} for one number, or "
            f"{found[1]}.0,{found[2]} for two curves"
        )
    return split_list(text, "--crf")


def _parse_range(option: str, text: str) -> list[float]:
    """Two whole numbers around a comma may be one number, unless they are equal or all of t's range."""
    found = re.fullmatch(r"(\d+),(\d+)", text.strip())
    if found and found[1] != found[2] and (option, found[0]) != ("--t", "0,1"):
        raise UserError(
            f"{option} {text} may hold a decimal comma: write {found[1]}.{found[2]} for one number, or "
            f"{float(found[1])},{float(found[2])} for a range"
        )
    ends = split_numbers(text, option)
    if len(ends) > 2:
        raise UserError(f"{option} is {text!r}: write LOW,HIGH or one number, with decimal points")
    return ends


@app.command(epilog="Example: toolkit synth --crf 50 --n 250000 --images photos/")
def synth(
    images: Annotated[
        str | None, typer.Option(help="Clean photos. [default: bsds500, or else sample]", metavar="DIR|NAME")
    ] = None,
    out: Annotated[Path, typer.Option(help="The HDF5 file to write.", metavar="FILE")] = Path("patches.h5"),
    n: Annotated[int, typer.Option("--n", help="How many patches; a fifth are for testing.")] = 250_000,
    patch: Annotated[int, typer.Option(help="Their side in pixels.")] = 32,
    camera: Camera = "eq8",
    crf: Crf = None,
    t: T = None,
    exposure: Exposure = None,
    sigma_s: SigmaS = None,
    sigma_c: SigmaC = None,
    demosaic: Demosaic = None,
    pattern: Pattern = None,
    also: Annotated[
        str | None,
        typer.Option(help="Also store dark (no noise) or mosaic (Bayer, with and without noise).", metavar="LIST"),
    ] = None,
    bits: Bits = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Make a set of dark, noisy patches from clean photos."""
    from rich.filesize import decimal

    from ..synth.profiles import load_camera
    from ..synth.recipe import TEST_PARTS
    from ..synth.synthesis import synthesize

    changes = camera_changes(crf, demosaic, pattern, t=t, exposure=exposure, sigma_s=sigma_s, sigma_c=sigma_c)
    extras = [] if also is None else split_list(also, "--also")
    made = synthesize(
        out, images=images, camera=camera, n=n, patch=patch, seed=seed, also=extras, bits=bits,
        workers=workers, scheduler=scheduler, force=force, **changes,
    )  # fmt: skip
    counts = f"{made.counts['train']:,} train and {made.counts['test']:,} test patches from "
    counts += f"{counted(made.photos, 'photo')}, {decimal(made.size)}"
    say(f"{out} is up to date: {counts}" if made.up_to_date else f"{out}: {counts}")
    if n >= TEST_PARTS and not made.counts["test"]:
        note("The test split is empty, because no photo may feed both splits: give --images at least two.")
    _say_what_next(out, patch == 32 and load_camera(camera, **changes).is_eq8, bool(made.counts["test"]))
    fail_on(made.skipped)


def _say_what_next(out: Path, as_in_paper: bool, has_test: bool) -> None:
    name = f".{os.sep}{out}" if str(out).startswith(("-", "~")) else str(out)
    file = subprocess.list2cmdline([name]) if os.name == "nt" else shlex.quote(name)
    note(f"To train on it:  toolkit train {'progretinex' if as_in_paper else 'dawn'} --data {file}")
    if has_test:
        note(f"To score on it:  toolkit bench noise-est --dataset {file}")
        note(f"            or:  toolkit bench llie --dataset {file}")


@app.command(epilog="Example: toolkit inspect patches.h5 --preview sheet.png")
def inspect(
    file: Annotated[Path, typer.Argument(help="A patch set.")],
    preview: Annotated[Path | None, typer.Option(help="Write a picture of some patches.", metavar="OUT.png")] = None,
    force: Force = False,
) -> None:
    """Describe a patch set and check every row of it."""
    from ..synth.inspection import inspect_patches

    found = inspect_patches(file, preview=preview, force=force)
    say(*found.description)
    fail_on([f"{file} is damaged: {place}" for place in found.damage])
    print("\nEvery row matches its checksum.")
