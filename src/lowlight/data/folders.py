"""Finding the photos that a user named, and naming what is made from them."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..support.errors import UserError
from .images import IMAGE_SUFFIXES

LITTER_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "__pycache__"})


def list_images(folder: Path) -> list[Path]:
    """Every image below `folder`, sorted by path, without hidden files and system litter."""
    found = []
    seen: set[Path] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())  # a link back to a parent would otherwise be followed for ever
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in LITTER_FOLDERS and Path(parent, name).resolve() not in seen
        )
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in IMAGE_SUFFIXES)


def gather_images(inputs: Iterable[Path], *, skip: Path | None = None) -> dict[Path, Path]:
    """Map each photo in these files and folders to its path below the folder that named it.

    `skip` is the command's output folder: where it lies inside an input folder, earlier results are not inputs.
    """
    found: dict[Path, tuple[Path, Path]] = {}
    for given in inputs:
        if not given.exists():
            raise UserError(f"{given} does not exist: check the path")
        paths = list_images(given) if given.is_dir() else [given]
        if skip and given.resolve() in skip.resolve().parents:
            paths = [path for path in paths if skip.resolve() not in path.resolve().parents]
        if not paths:
            raise UserError(f"{given} holds no images: name a folder of PNG, JPEG, TIFF, WebP, BMP, HEIC or RAW files")
        for path in paths:
            relative = path.relative_to(given) if given.is_dir() else Path(path.name)
            found.setdefault(Path(os.path.abspath(path)), (path, relative))  # noqa: PTH100 (links stay distinct)
    return dict(found.values())


def output_names(images: dict[Path, Path]) -> dict[Path, Path]:
    """A distinct relative `.png` path for each result of `gather_images`.

    It is `<stem>.png`. Photos that would share that keep their extension (`a.jpg.png`), and those that still clash
    go under the names of the folders that they came from. Case is ignored, as on Windows and macOS.
    """
    names = {path: relative.with_suffix(".png") for path, relative in images.items()}
    full = {path: Path(os.path.abspath(path)).parts[1:] for path in images}  # noqa: PTH100
    for depth in range(max(map(len, full.values()), default=0) + 1):
        counts = Counter(str(name).casefold() for name in names.values())
        clashing = [path for path, name in names.items() if counts[str(name).casefold()] > 1]
        if not clashing:
            return names
        for path in clashing:
            kept = Path(*full[path][-(len(images[path].parts) + depth) :])
            names[path] = kept.with_name(f"{kept.name}.png")
    raise UserError(f"{clashing[0]} and {clashing[1]} differ only in case: rename one")


def refuse_overwriting_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Stop before any output lands on an input."""
    identities = {(status.st_dev, status.st_ino) for status in (path.stat() for path in inputs if path.exists())}
    for output in outputs:
        if output.exists() and (output.stat().st_dev, output.stat().st_ino) in identities:
            raise UserError(f"{output} is an input and would be overwritten: choose another --out")
