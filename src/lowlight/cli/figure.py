"""`toolkit figure`."""

from pathlib import Path
from typing import Annotated

import typer

from ..support.errors import UserError
from ..support.progress import note
from .app import Force, app, split_list


@app.command(epilog="Example: toolkit figure results/llie --image 780 --crop 200,120,150,100 --out figure.pdf")
def figure(
    results: Annotated[Path, typer.Argument(help="The folder that `toolkit bench llie` wrote.")],
    image: Annotated[str, typer.Option(help="Its name in the report and in scores.csv.", metavar="NAME")],
    out: Annotated[Path, typer.Option(help="A .png or .pdf file.")],
    dataset: Annotated[str | None, typer.Option(help="If several hold an image of that name.", metavar="NAME")] = None,
    crop: Annotated[
        str | None, typer.Option(help="The pixels to enlarge.  [default: the most detailed]", metavar="X,Y,W,H")
    ] = None,
    methods: Annotated[str | None, typer.Option(help="Their labels, in the order to show.  [default: all]")] = None,
    metrics: Annotated[str | None, typer.Option(help="The scores to print.  [default: the run's first two]")] = None,
    columns: Annotated[int | None, typer.Option(min=1, help="Panels in a row.  [default: up to 5]")] = None,
    force: Force = False,
) -> None:
    """Draw one image under every method of a benchmark, with a marked crop enlarged."""
    try:
        box = None if crop is None else [int(number) for number in crop.split(",")]
    except ValueError:
        raise UserError(f"--crop is {crop!r}: write four whole numbers of pixels, as X,Y,W,H") from None
    from ..bench.llie.figure import draw_figure

    drawn = draw_figure(
        results,
        image,
        out,
        dataset=dataset,
        crop=box,
        methods=None if methods is None else split_list(methods, "--methods"),
        metrics=None if metrics is None else split_list(metrics, "--metrics"),
        columns=columns,
        force=force,
    )
    note(f"Wrote {out}, with --crop {drawn}.")
