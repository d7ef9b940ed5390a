"""`toolkit darken`."""

from pathlib import Path
from typing import Annotated

import typer

from ..support.errors import UserError
from ..support.progress import note
from ..support.wording import counted, some_of
from .app import Bits, Force, Seed, app, fail_on, say, split_list
from .synth import Crf, Demosaic, Exposure, Pattern, SigmaC, SigmaS, T, Workers, camera_changes, range_option

FixedPattern = Annotated[str | None, range_option("--fixed-pattern", "Offsets that stay, in units of σc.", "0")]


@app.command(epilog="Example: toolkit darken coco/ --out coco-night --mirror")
def darken(
    images: Annotated[list[Path], typer.Argument(help="Clean photos or videos, folders of them, or a dataset's name.")],
    out: Annotated[Path, typer.Option(help="The folder to write, or one video's file.", metavar="DIR|FILE")],
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Copy a labelled dataset: the same tree, with only its photos changed.")
    ] = False,
    copies: Annotated[int, typer.Option(min=1, max=1000, help="With --mirror: so many trees, each drawn anew.")] = 1,
    keep: Annotated[
        str | None, typer.Option(help="With --mirror: more images to leave as they are.", metavar="PATTERNS")
    ] = None,
    sequence: Annotated[
        bool, typer.Option("--sequence", help="Each folder's photos are frames: one exposure, and new noise in each.")
    ] = False,
    also: Annotated[
        str | None,
        typer.Option(help="Also write dark (no noise), mosaic (Bayer, with and without noise) or dng.", metavar="LIST"),
    ] = None,
    camera: Annotated[
        str | None,
        typer.Option(
            help="generic, eq8, or a profile from `toolkit calibrate`. [default: generic, or eq8 with any of --t, "
            "--crf, --pattern, --sigma-s, --sigma-c and --demosaic]",
            metavar="NAME|FILE",
        ),
    ] = None,
    crf: Crf = None,
    t: T = None,
    exposure: Exposure = None,
    sigma_s: SigmaS = None,
    sigma_c: SigmaC = None,
    fixed_pattern: FixedPattern = None,
    demosaic: Demosaic = None,
    pattern: Pattern = None,
    bits: Bits = None,
    seed: Seed = 0,
    workers: Workers = None,
    force: Force = False,
) -> None:
    """Make dark and clean pairs of whole photos, or a labelled dataset at night."""
    from ..data.video import is_video
    from ..synth.dng import raw_camera
    from ..synth.files import Darkener, darken_video
    from ..synth.mirror import mirror_dataset
    from ..synth.pairs import darken_files
    from ..synth.profiles import default_camera, load_camera

    ranges = {"t": t, "exposure": exposure, "sigma_s": sigma_s, "sigma_c": sigma_c, "fixed_pattern": fixed_pattern}
    changes = camera_changes(crf, demosaic, pattern, **ranges)
    extras = [] if also is None else split_list(also.lower(), "--also")
    name = camera or default_camera(changes)
    chosen, to_video = load_camera(name, **changes), is_video(out) and not mirror
    if not mirror and (copies > 1 or keep is not None):
        raise UserError("--copies and --keep are for a labelled dataset: add --mirror")
    if extras and (mirror or to_video):
        raise UserError("--also adds to a folder of pairs: leave it out, or make pairs")
    if mirror and len(images) > 1:
        raise UserError("--mirror takes one folder: run it once for each dataset")
    if to_video and (len(images) > 1 or not is_video(images[0])):
        raise UserError(f"{out} names a video, which is made from one video: give --out a folder")
    if "dng" in extras:
        if crf is not None and chosen.crf != ("srgb",):
            raise UserError("a DNG is developed with the sRGB curve: leave --crf out")
        chosen, name = raw_camera(chosen), f"{name}, as RAW: the sRGB curve, at full size, with no processing"
    darkener, failures = Darkener(chosen, seed, bits, sequence), []

    if to_video:
        darken_video(images[0], out, darkener, force=force)
        result = "1 video"
    elif mirror:
        patterns = [] if keep is None else split_list(keep, "--keep")
        made = mirror_dataset(images[0], out, darkener, copies=copies, keep=patterns, workers=workers, force=force)
        if places := sorted({str(path.parent) for path in made.masks}):
            note(f"Masks are in {some_of(places)}.")
        failures = made.failures
        result = f"{counted(made.photos, 'dark photo')}, with {counted(len(made.masks), 'mask')} and "
        result += f"{counted(made.others, 'other file')} unchanged"
        if copies > 1:
            result = f"copy1/ to copy{copies}/, each of {result}"
        if failures:
            result += f", but {len(failures)} failed"
    else:
        pairs = darken_files(images, out, darkener, also=extras, workers=workers, force=force)
        *first, last = (f"{folder}/" for folder in pairs.folders)
        result, failures = f"{counted(pairs.count, 'pair')} in {', '.join(first)} and {last}", pairs.failures
    say(f"{out}: {result} (camera: {name})")
    fail_on(failures)
