"""`toolkit figure` as a function: one image under every method, with a marked crop enlarged."""

import json
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

import numpy as np

from ...data.images import read_image
from ...support.arrays import convert
from ...support.errors import UserError, unknown_name
from ...support.outputs import open_file
from ...support.progress import note, printable
from .panels import Crop, Panel, draw_panels, most_detailed

INDEX = Path("viewer", "index.json")  # which viewer.py writes
SCORES_SHOWN = 2

Record = dict[str, Any]  # a part of the index


def locate(results: Path, address: str) -> Path:
    """The file that the index means."""
    return results / os.fsdecode(unquote_to_bytes(address))


def draw_figure(
    results: str | os.PathLike[str],
    image: str,
    out: str | os.PathLike[str],
    *,
    dataset: str | None = None,
    crop: Sequence[int] | None = None,
    methods: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    columns: int | None = None,
    force: bool = False,
) -> Crop:
    """Draw the dark input, each method's result and the reference, with a crop enlarged, as `toolkit figure` does.

    Args:
        results: The `out` folder of `lowlight.benchmark`. The figure shows the pixels that were scored there.
        image: Its name in `scores.csv`.
        out: A .png or .pdf file.
        dataset: Needed only if several hold an image of that name.
        crop: The left, top, width and height of the part to enlarge, in pixels. By default the most detailed part.
        methods: Labels, in the order to show them. By default all that have a result for this image.
        metrics: The scores under each name. By default the run's first two.
        columns: Panels in a row. By default up to five.
        force: Replace a file that this function did not write.

    Returns:
        The crop that was drawn.

    Raises:
        UserError: A name is not in the results, the crop lies outside the image, or `out` is in the way.

    Examples:
        >>> import lowlight
        >>> from lowlight.bench.llie.figure import draw_figure
        >>> results = lowlight.benchmark("sample", ["gamma"], "psnr", out="results", count=1)
        >>> draw_figure("results", "astronaut", "figure.png", crop=(160, 60, 120, 80))
        Crop(x=160, y=60, width=120, height=80)
    """
    results, out = Path(results), Path(out)
    if (kind := out.suffix.lower()[1:]) not in ("png", "pdf"):
        raise UserError(f"`out` is {out}: a figure is written as .png or .pdf")
    index = _read_index(results)
    found, picture = _find_image(index["datasets"], dataset, printable(image))
    known = {metric["name"]: metric for metric in found["metrics"]}
    shown = [known[name] for name in _choose("metric", metrics, known) or list(known)[:SCORES_SHOWN]]
    versions = _versions(index["methods"], picture, methods)
    files = [locate(results, version["file"]) for _, version in versions]

    def read(path: Path) -> np.ndarray:
        pixels = convert(read_image(path), np.uint8)
        if pixels.shape[:2] != (picture["height"], picture["width"]):
            raise UserError(f"{path} is not the picture that was scored: run the benchmark again")
        return pixels

    box = most_detailed(read(files[-1])) if crop is None else _check_crop(crop, picture["width"], picture["height"])
    panels = [
        Panel(title, _caption(version.get("scores", {}), shown), partial(read, path))
        for (title, version), path in zip(versions, files, strict=True)
    ]
    with open_file(out, "figure", inputs=files, force=force) as output:
        output.claim(out)
        output.write(out, draw_panels(panels, (picture["width"], picture["height"]), box, columns, kind), "figure")
    return box


def _read_index(results: Path) -> Record:
    try:
        return json.loads((results / INDEX).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise UserError(
            f"{results} has no readable {INDEX}: give the folder that `toolkit bench llie` wrote for a set of photos"
        ) from None


def _choose(kind: str, asked: Sequence[str] | None, known: Record) -> list[str]:
    """The names that were asked for. A label with commas in it is put together again."""
    rest, names = [printable(name) for name in ([asked] if isinstance(asked, str) else asked or ())], []
    spellings = {",".join(part.strip() for part in name.split(",")): name for name in known} | {x: x for x in known}
    while rest:
        count = next((count for count in range(len(rest), 0, -1) if ",".join(rest[:count]) in spellings), 0)
        if not count:
            raise unknown_name(kind, rest[0], known)
        names.append(spellings[",".join(rest[:count])])
        del rest[:count]
    return names


def _find_image(datasets: list[Record], dataset: str | None, name: str) -> tuple[Record, Record]:
    known = {one["name"]: one for one in datasets}
    datasets = [known[one] for one in _choose("dataset", dataset, known)] or datasets
    images = [(one, image) for one in datasets for image in one["images"]]
    for wanted in name, name.rpartition(".")[0]:  # it may be typed as its file's name
        matches = [(one, image) for one, image in images if image["name"] == wanted]
        if len(matches) > 1:
            raise UserError(f"{' and '.join(one['name'] for one, _ in matches)} each have {name}: choose a `dataset`")
        if matches:
            return matches[0]
    some = ", ".join(image["name"] for _, image in images[:5])
    raise UserError(f"there is no image {name!r}: give a name from scores.csv, such as {some}")


def _versions(methods: list[Record], picture: Record, asked: Sequence[str] | None) -> list[tuple[str, Record]]:
    """Each panel's title and file. The method `input` is the dark input with its scores, so it stands for that."""
    known = {method["label"]: (method, result) for method, result in zip(methods, picture["results"], strict=True)}
    always: Record = dict.fromkeys(["input", "reference"])
    dark, versions = picture["input"], []
    for label in (label for label in _choose("method", asked, always | known) or known if label in known):
        method, result = known[label]
        if "missing" in result and asked:
            raise UserError(f"{label} has no result for {picture['name']} ({result['missing']}): leave it out")
        if "missing" in result:
            note(f"{label} is left out: {result['missing']}")
        elif method["is_input"]:
            dark = result
        else:
            versions.append((method["title"], result))
    if picture["reference"]:
        versions.append(("Reference", picture["reference"]))
    return [("Input", dark), *versions]


def _check_crop(crop: Sequence[int], width: int, height: int) -> Crop:
    if len(crop) != 4 or not all(float(number).is_integer() for number in crop):
        raise UserError("`crop` takes four whole numbers of pixels: X,Y,W,H, from the top left")
    box = Crop(*map(int, crop))
    if not (0 <= box.x < box.x + box.width <= width and 0 <= box.y < box.y + box.height <= height):
        raise UserError(f"`crop` {box} does not lie inside the {width}×{height} image: give X,Y,W,H, from the top left")
    return box


def _caption(scores: Record, metrics: Sequence[Record]) -> str:
    return "   ".join(f"{m['title']} {scores[m['name']]:.{m['digits']}f}" for m in metrics if m["name"] in scores)
