"""Checking a benchmark's datasets, metrics and folders of outputs before any work is spent on them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...data.folders import list_images
from ...data.layouts import SizeMismatch
from ...data.pairing import match_names
from ...datasets import Dataset, Item, load_dataset
from ...metrics import METRICS, Metric, get_metric
from ...support.errors import UserError
from ...support.files import sha256
from ...support.progress import progress
from ..cache import Cache


@dataclass(frozen=True)
class Suite:
    """A dataset's readable images, and the metrics that apply to them."""

    dataset: Dataset
    metrics: list[Metric]
    hashes: dict[str, tuple[str, str | None]]  # by item name
    unreadable: list[str]

    @property
    def published_as(self) -> str:
        """The dataset's name in the papers' tables. A user's folder that happens to be called `lol` has none."""
        return self.dataset.entry.name if self.dataset.entry and self.dataset.split == "test" else ""


def load_datasets(names: Sequence[str | Path], split: str) -> list[Dataset]:
    """The datasets, each under its own name: two folders called `test` also get their parents' names."""
    loaded = {}
    for name in names:
        dataset = load_dataset(name, split)
        loaded[dataset.items[0].low.absolute(), len(dataset.items), dataset.paired] = name, dataset
    counts = Counter(dataset.name for _, dataset in loaded.values())
    datasets: list[Dataset] = []
    for given, dataset in loaded.values():
        if counts[dataset.name] > 1 and not dataset.entry:
            dataset = replace(dataset, name="/".join(Path(os.path.abspath(given)).parts[-2:]))  # noqa: PTH100
        if any(other.name == dataset.name for other in datasets):
            raise UserError(f"two datasets would both be called {dataset.name}: rename one, or run them apart")
        datasets.append(dataset)
    return datasets


def choose_metrics(names: Sequence[str] | None, device: str) -> list[Metric]:
    """The built-in metrics by default. `psnr_gtmean` never comes without plain `psnr`."""
    names = list(names or METRICS)
    if "psnr_gtmean" in names and "psnr" not in names:
        names.insert(names.index("psnr_gtmean"), "psnr")
    return [get_metric(name, device=device) for name in names]


def prepare(dataset: Dataset, metrics: Sequence[Metric], cache: Cache) -> Suite:
    """Read every image once. An unreadable one is left out for all methods; a pair of two sizes is an error."""
    items, hashes, unreadable = [], {}, []
    with progress(f"Checking {dataset.name}", len(dataset.items)) as advance:
        for item in dataset.items:
            try:
                pair = sha256(item.low), sha256(item.high) if item.high else None
                cache.remember(["readable", pair], lambda item=item: item.read()[0].shape)  # type: ignore[misc]
            except SizeMismatch:
                raise
            except (UserError, OSError) as fault:
                unreadable.append(f"{dataset.name}: {fault}")
            else:
                items.append(Item(item.name, item.low.absolute(), item.high and item.high.absolute()))
                hashes[item.name] = pair
            advance(1)
    if not items:
        raise UserError(f"no image could be read in {unreadable[0]}")
    usable = [metric for metric in metrics if dataset.paired or metric.needs != "reference"]
    usable = usable or [metric for metric in METRICS.values() if metric.needs != "reference"]
    return Suite(replace(dataset, items=items), usable, hashes, unreadable)


def find_outputs(folder: Path, dataset: Dataset, others: Iterable[Dataset]) -> dict[str, Path]:
    """A user's finished output for each item, from `folder/<dataset>` or else from `folder` itself."""
    wanted = {Path(f"{item.name}.png"): item for item in dataset.items}
    if (folder / dataset.name).is_dir():
        folder /= dataset.name
    elif any(Path(f"{item.name}.png") in wanted for other in others if other is not dataset for item in other.items):
        raise UserError(f"the datasets share file names, so put this one's outputs in {folder / dataset.name}")
    partners = match_names(wanted, (path.relative_to(folder) for path in list_images(folder)), folder)
    if missing := [item.low.name for name, item in wanted.items() if name not in partners]:
        more = f" and {len(missing) - 3} more" if missing[3:] else ""
        raise UserError(f"{folder} has no output for {', '.join(missing[:3])}{more}: name each as its input")
    return {item.name: folder / partners[name] for name, item in wanted.items()}


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct folder name for each, which any file system takes and which cannot lead elsewhere."""
    folders: dict[str, str] = {}
    for name in names:
        folder = re.sub(r"[^\w+-]", "_", name)[:60]
        while folder.casefold() in map(str.casefold, folders.values()):
            folder += "_"
        folders[name] = folder
    return folders
