"""Finding a user's finished outputs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from ...data.folders import list_images
from ...datasets import Dataset
from ...datasets.pairing import match_names
from ...support.errors import UserError
from ...support.wording import some_of


def find_outputs(folder: Path, dataset: Dataset, others: Iterable[Dataset]) -> dict[str, Path | None]:
    """A user's finished output for each item, from `folder/<dataset>` or else from `folder` itself."""
    wanted = {Path(f"{item.name}.png"): item for item in dataset.items}
    if (folder / dataset.name).is_dir():
        folder /= dataset.name
    elif any(Path(f"{item.name}.png") in wanted for other in others if other is not dataset for item in other.items):
        raise UserError(f"the datasets share file names, so put this one's outputs in {folder / dataset.name}")
    offered = [path.relative_to(folder) for path in list_images(folder)]
    partners = _match_suffixed(wanted, offered, folder) or match_names(wanted, offered, folder)
    if missing := [item.low.name for name, item in wanted.items() if name not in partners]:
        raise UserError(f"{folder} has no output for {some_of(missing, 3)}: name each as its input")
    return {item.name: folder / partners[name] for name, item in wanted.items()}


def _match_suffixed(wanted: Collection[Path], offered: Iterable[Path], folder: Path) -> dict[Path, Path]:
    """The partners, if every one adds the same words to its input's name, as `1_MyNet.png` does to `1.png`."""
    inputs = {path.with_suffix("").as_posix(): path for path in wanted}
    by_suffix: dict[str, list[tuple[Path, Path]]] = defaultdict(list)
    for path in offered:
        stem = path.with_suffix("").as_posix()
        for end in (place.start() for place in re.finditer(r"[-_ .(]|$", stem)):
            if stem[:end] in inputs:
                by_suffix[stem[end:]].append((inputs[stem[:end]], path))
    complete = {suffix: pairs for suffix, pairs in by_suffix.items() if len(dict(pairs)) == len(inputs)}
    if "" in complete or not complete:
        return {}
    (suffix, pairs), *others = sorted(complete.items())
    if others:
        raise UserError(f"{folder} has outputs that end in {suffix} and in {others[0][0]}: keep one kind there")
    return dict(pairs) if len(pairs) == len(inputs) else {}
