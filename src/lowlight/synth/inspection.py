"""`toolkit inspect`: what a patch set holds, whether it is sound, and what it looks like."""

import itertools
import json
import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..data.encoding import encode_image
from ..support.arrays import evenly_spaced
from ..support.executors import open_executor
from ..support.outputs import open_file
from .patchset import PatchSet
from .store import NOISE_MODEL, Contents, find_damage, read_contents

SUMMARY_ROWS = 20_000
MOST_LISTED = 20


@dataclass(frozen=True)
class Inspection:
    """`damage` has a line for each stretch of rows that fails its checksum."""

    description: list[str]
    damage: list[str]


def inspect_patches(path: Path, *, preview: Path | None = None, force: bool = False) -> Inspection:
    """Describe a patch set and check every row. `preview` names a picture to write."""
    contents = read_contents(path)
    if preview:
        inputs = [path, *(segment.path for segment in contents.segments)]
        with open_file(preview, "inspect", inputs=inputs, force=force, argument="preview") as output:
            output.write_all({preview: bytes(encode_image(preview_sheet(PatchSet(path)), preview.suffix))})
    with open_executor() as (executor, _):
        found = executor.map(partial(find_damage, columns=contents.columns), contents.segments)
        damage = [
            f"{segment.split}/{name}, {rows}" + ("" if segment.path == path else f", in {segment.path}")
            for segment, cells in zip(contents.segments, found, strict=True)
            for name, rows in _stretches(cells)
        ]
    if len(damage) > MOST_LISTED:
        damage[MOST_LISTED:] = [f"and {len(damage) - MOST_LISTED:,} more places"]
    return Inspection(_describe(path, contents), damage)


def _stretches(cells: list[tuple[str, int]]) -> list[tuple[str, str]]:
    """Each run of consecutive rows in one column, within which a row less its place in the list is constant."""
    found = []
    for (name, _), group in itertools.groupby(enumerate(cells), lambda pair: (pair[1][0], pair[1][1] - pair[0])):
        rows = [row for _, (_, row) in group]
        found.append((name, f"row {rows[0]}" if len(rows) == 1 else f"rows {rows[0]} to {rows[-1]}"))
    return found


def _describe(path: Path, contents: Contents) -> list[str]:
    recipe, counts = json.loads(contents.header.recipe), contents.counts
    camera, files = recipe["camera"], {segment.path for segment in contents.segments}
    size = sum(file.stat().st_size for file in files | {path})
    numbers = [name for name, kind in contents.columns.items() if kind.kind == "f"]
    patches = PatchSet(path, columns=numbers)
    rows = patches[:: math.ceil(len(patches) / SUMMARY_ROWS)]
    skipped = contents.header.skipped.splitlines()
    used = len(contents.header.sources) - len(skipped)
    lines = [
        f"patches   {counts['train']:,} train and {counts['test']:,} test, {recipe['patch']}×{recipe['patch']}",
        f"size      {size / 1e6:,.1f} MB" + ("" if path in files else f" in {len(files)} shards"),
        f"photos    {used:,}" + (f", and {len(skipped)} skipped" if skipped else ""),
        f"seed      {recipe['seed']}",
        f"images    {', '.join(name for name, kind in contents.columns.items() if kind.shape)}",
        f"curves    {', '.join(dict.fromkeys(camera['crf']))}",
        f"mosaic    {camera['pattern']}, demosaiced by {camera['demosaic']}",
        f"noise     {NOISE_MODEL}",
        "",
        f"{f'in {len(rows[numbers[0]]):,} train rows':24}{'least':>11}{'median':>11}{'most':>11}",
    ]
    with np.errstate(invalid="ignore"):  # a damaged value may be NaN
        spans = {name: np.quantile(values, [0, 0.5, 1]) for name, values in rows.items()}
    return lines + [f"{name:24}" + "".join(f"{value:11.4g}" for value in span) for name, span in spans.items()]


def preview_sheet(patches: PatchSet, across: int = 12, down: int = 3, side: int = 96) -> np.ndarray:
    """Patches from all over the split: each clean, dark, and dark scaled to the clean one's mean to show its noise."""
    across = min(across, len(patches))
    down = min(down, len(patches) // across)
    gap, caption = 4, 84
    band = 3 * (side + gap) + 3 * gap
    sheet = np.full((down * band - 2 * gap, caption + across * (side + gap), 3), 255, np.uint8)
    for place, index in enumerate(evenly_spaced(len(patches), across * down)):
        row = patches[index]
        lifted = (row["low"] * (row["clean"].mean() / max(row["low"].mean(), 1))).clip(0, 255).astype(np.uint8)
        versions = {"clean": row["clean"], "low": row["low"], "low, lifted": lifted}
        for line, (label, image) in enumerate(versions.items()):
            y, x = gap + place // across * band + line * (side + gap), caption + place % across * (side + gap)
            corner = np.ascontiguousarray(image[:side, :side])
            sheet[y : y + side, x : x + side] = cv2.resize(corner, (side, side), interpolation=cv2.INTER_NEAREST)
            if place % across == 0:
                cv2.putText(sheet, label, (gap, y + side // 2), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0))
    return sheet
