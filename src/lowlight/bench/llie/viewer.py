"""The pictures inside the report, in a size that a browser opens at once however large the run was."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd

from ...data.images import encode_image, read_image
from ...datasets import Dataset
from ...metrics import Metric
from ...support.arrays import convert
from ...support.progress import printable

LONGEST_SIDE = 1024
BUDGET_BYTES = 32_000_000
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)


def make_viewer(
    scores: pd.DataFrame, datasets: Sequence[Dataset], metrics: Mapping[str, Sequence[Metric]]
) -> dict[str, Any]:
    """Each dataset's images in order, as long as its share of the budget lasts, with every version of each."""
    scenes = []
    for dataset in datasets:
        spent = 0
        finished = scores[(scores["dataset"] == dataset.name) & (scores["error"] == "")]
        for item in dataset.items:
            if spent > BUDGET_BYTES / len(datasets):
                break
            versions = [_version("dark input", item.low, bits=item.bits)]
            for _, row in finished[finished["image"] == item.name].iterrows():
                caption = ", ".join(f"{m.name} {row[m.name]:.{m.digits}f}" for m in metrics[dataset.name][:2])
                versions.append(_version(row["method"], Path(row["output"]), caption))
            if item.high:
                versions.append(_version("reference", item.high, bits=item.bits))
            scenes.append(
                {"name": printable(f"{dataset.name} / {item.name}"), "paired": dataset.paired, "versions": versions}
            )
            spent += sum(len(version["picture"]) for version in versions)
    return {"scenes": scenes, "total": sum(map(len, datasets)), "longest_side": LONGEST_SIDE}


def _version(name: str, path: Path, caption: str = "", bits: int | None = None) -> dict[str, str]:
    image = read_image(path, bits=bits)
    if (scale := LONGEST_SIDE / max(image.shape[:2])) < 1:
        size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    content = base64.b64encode(encode_image(convert(image, np.uint8), ".jpg", _JPEG)).decode()
    return {"name": printable(name), "caption": caption, "picture": f"data:image/jpeg;base64,{content}"}
