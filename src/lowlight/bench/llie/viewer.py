"""The index of a run's pictures, from which the report's viewer and `toolkit figure` show the pixels that were scored.

Results are shown from their own PNG files. Whatever lies outside the run's folder may be in any format, so it gets a
PNG copy of what the metrics saw.
"""

import base64
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd

from ...data.encoding import encode_image
from ...data.folders import for_each
from ...data.images import read_image
from ...datasets import Dataset, Item
from ...datasets.dataset import DIGEST_LENGTH
from ...methods import Method
from ...metrics import Metric
from ...support.arrays import convert
from ...support.errors import UserError
from ...support.fingerprints import digest
from ...support.outputs import Output
from ...support.progress import printable
from ..names import method_name, metric_name
from .figure import INDEX, locate
from .measure import Metrics

SINGLE_FILE_MEGAPIXELS = 150  # about 300 MB
UNSCORED = "not scored, as it was trained on this image"


def check_single_file(datasets: Sequence[Dataset], methods: int) -> None:
    """Refuse, before the run, a report that no browser would open."""
    sizes = [(one.paired, item.size) for one in datasets if one.files for item in one.items]
    megapixels = sum(height * width * (methods + 1 + paired) for paired, (height, width) in sizes) / 1e6
    if megapixels > SINGLE_FILE_MEGAPIXELS:
        raise UserError(
            f"these pictures have {megapixels:,.0f} megapixels, and one file holds {SINGLE_FILE_MEGAPIXELS}: use fewer "
            "methods or images, or leave `single_file=True` out and send the whole folder"
        )


def write_viewer(
    scores: pd.DataFrame,
    datasets: Sequence[Dataset],
    methods: Mapping[str, Method],
    metrics: Metrics,
    single_file: bool,
    output: Output,
) -> dict[str, Any]:
    """Write the copies and INDEX, and return what the report's template needs."""
    copies: dict[Path, tuple[Path, int | None]] = {}

    def place(path: Path, bits: int | None = None, *, ours: bool = False) -> str:
        """Its address from the report. A copy is named by its content, so a rerun finds it."""
        if not ours:
            source, path = (
                (path, bits),
                output.folder / INDEX.with_name(f"{str(digest(path, bits))[:DIGEST_LENGTH]}.png"),
            )
            copies[path] = source
        return quote(os.fsencode(path.resolve().relative_to(output.folder.resolve()).as_posix()))

    def describe(item: Item, rows: Mapping[Any, dict[Any, Any]], names: list[str]) -> dict[str, Any]:
        results: list[dict[str, Any]] = []
        for label, method in methods.items():
            row = rows.get((item.name, label))
            if row is None or row["error"]:
                results.append({"missing": printable(f"failed: {row['error']}") if row else UNSCORED})
            else:
                found = {name: row[name] for name in names if np.isfinite(row[name])}
                results.append({"file": place(Path(row["output"]), ours=not method.outputs), "scores": found})
        dark, reference = (path and {"file": place(path, item.bits)} for path in (item.low, item.high))
        facts = {"name": printable(item.name), "height": item.size[0], "width": item.size[1]}
        return facts | {"input": dark, "reference": reference, "results": results}

    index: dict[str, Any] = {"methods": [_describe_method(*pair) for pair in methods.items()], "datasets": []}
    for dataset in datasets:
        here, chosen = scores[scores["dataset"] == dataset.name], metrics[dataset.name]
        rows = {(row["image"], row["method"]): row for row in here.to_dict("records")}
        images = [describe(item, rows, [metric.name for metric in chosen]) for item in dataset.items]
        facts = {"name": printable(dataset.name), "metrics": list(map(_describe_metric, chosen))}
        index["datasets"].append(facts | {"images": images})
    _write_copies(copies, output)
    output.write_all({output.folder / INDEX: json.dumps(index).encode()})
    pictures = _embed(index, output) if single_file else {}
    return {"folder": printable(str(output.folder)), "index": index, "pictures": pictures}


def _describe_method(label: str, method: Method) -> dict[str, Any]:
    title = method_name(label, method)
    return {"label": printable(label), "title": printable(title), "is_input": method.family == "input"}


def _describe_metric(metric: Metric) -> dict[str, Any]:
    facts = {"name": metric.name, "title": metric_name(metric.name), "digits": metric.digits}
    return facts | {"higher": metric.higher_is_better, "note": metric.legend}


def _write_copies(copies: Mapping[Path, tuple[Path, int | None]], output: Output) -> None:
    def write(path: Path) -> None:
        if not output.holds(path, path.stem, ""):
            output.claim(path)
            source, bits = copies[path]
            output.write(path, encode_image(convert(read_image(source, bits=bits), np.uint8), ".png"), path.stem)

    if failures := for_each(write, copies, "Copying pictures")[1]:
        raise UserError(failures[0])


def _embed(index: dict[str, Any], output: Output) -> dict[str, str]:
    """Each address's file, as base64."""
    images = (image for dataset in index["datasets"] for image in dataset["images"])
    versions = (one for image in images for one in (image["input"], image["reference"], *image["results"]))
    addresses = dict.fromkeys(one["file"] for one in versions if one and "file" in one)
    return {one: base64.b64encode(locate(output.folder, one).read_bytes()).decode() for one in addresses}
