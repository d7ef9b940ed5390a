"""`toolkit darken --mirror`: a labelled dataset again, with its photos dark and all else as it was."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ..data.folders import for_each, walk
from ..data.formats import IMAGE_SUFFIXES, UNSUPPORTED_SUFFIXES
from ..data.replicas import encode_like
from ..data.video import is_video
from ..support.errors import UserError
from ..support.fingerprints import file_digest
from ..support.outputs import open_folder
from ..support.progress import note
from .files import Darkener
from .labels import find_masks
from .rendering import Renderer

LIST_SUFFIXES = (".csv", ".data", ".json", ".txt", ".yaml", ".yml")  # files that may say where the photos are
SEARCHED_BYTES = 2**16  # of each


@dataclass(frozen=True)
class Mirror:
    """What each copy holds, and a message for each file that failed."""

    photos: int
    masks: list[Path]
    others: int
    failures: list[str]


def mirror_dataset(
    root: Path,
    out: Path,
    darkener: Darkener,
    *,
    copies: int = 1,
    keep: Collection[str] = (),
    workers: int | None = None,
    force: bool = False,
) -> Mirror:
    """Copy the tree to `out`, or to `out/copy1`, `out/copy2`, ... with other draws, darkening its photos and videos.

    Masks are copied as they are, and so is each image whose path below `root` matches a pattern in `keep`.
    """
    Renderer(darkener.camera)  # a bad curve is refused once, not once for each photo
    if not root.is_dir():
        raise UserError(f"{root} is not a folder: `mirror` takes the folder of a dataset")
    if root.resolve().is_relative_to(out.resolve()):
        raise UserError(f"{out} is or holds the input folder: choose a new folder for `out`")
    tree = dict(walk(root, every_link=True, without=out))
    files = [path for paths in tree.values() for path in paths]
    photos, masks = _photos_and_masks(root, files, keep)
    _note_leftovers(root, files, keep)
    trees = {out: darkener} if copies == 1 else {out / f"copy{n + 1}": replace(darkener, copy=n) for n in range(copies)}

    def mirror(path: Path) -> None:
        name = path.relative_to(root)
        for top, one in trees.items():
            if path not in photos:
                output.copy(path, top / name)
            elif is_video(path):
                one.write_video(output, path, name, top / name)
            elif not one.is_done(output, top / name, source := file_digest(path)):
                photo, result = one.photograph(path, name)
                output.write(top / name, encode_like(path, result["low"], photo), source, one.settings)

    targets = {top / path.relative_to(root): (path, one) for top, one in trees.items() for path in files}
    with open_folder(out, "darken", targets, inputs=files, force=force) as output:
        for target, (path, one) in targets.items():  # before anything is written, so that two runs never mix
            if path in photos:
                one.refuse_other_settings(output, target)
        for top in trees:
            for folder in tree:  # an empty one too may be a class, whose place numbers the others
                (top / folder.relative_to(root)).mkdir(parents=True, exist_ok=True)
        _, failures = for_each(mirror, files, "Darkening", workers)
    return Mirror(len(photos), masks, len(files) - len(photos) - len(masks), failures)


def _photos_and_masks(root: Path, files: list[Path], keep: Collection[str]) -> tuple[set[Path], list[Path]]:
    """What is to be darkened, and the images that are not."""
    pictures = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES or is_video(path)]
    for pattern in keep:
        if not any(_matches(root, path, [pattern]) for path in files):
            raise UserError(f"`keep` {pattern} matches no file: write a path below {root}, such as 'depth/*'")
    kept = {path for path in pictures if _matches(root, path, keep)}
    masks = [*sorted(kept), *find_masks(root, [path for path in pictures if path not in kept and not is_video(path)])]
    if not (photos := {*pictures} - {*masks}):
        found = "no photos, only masks" if masks else "no photos"
        raise UserError(f"{root} holds {found}: name the folder of the whole dataset")
    return photos, masks


def _matches(root: Path, path: Path, patterns: Collection[str]) -> bool:
    """A pattern may also name a folder."""
    name = path.relative_to(root).as_posix()
    return any(fnmatchcase(name, one) or fnmatchcase(name, f"{one.rstrip('/')}/*") for one in patterns)


def _note_leftovers(root: Path, files: list[Path], keep: Collection[str]) -> None:
    """What would bring daylight into a training on the copy."""
    if foreign := [p for p in files if p.suffix.lower() in UNSUPPORTED_SUFFIXES and not _matches(root, p, keep)]:
        note(f"{len(foreign)} pictures in unsupported formats are copied as they are, such as {foreign[0]}.")
    place = re.compile(re.escape(bytes(root.absolute())) + rb"(?![\w-])|^path: *[^.\s]|^path: *\.\.", re.MULTILINE)
    for path in (
        path for path in files if path.suffix.lower() in LIST_SUFFIXES and len(path.relative_to(root).parts) <= 2
    ):
        with path.open("rb") as file:
            if place.search(file.read(SEARCHED_BYTES)):
                note(f"{path} names the place of the original photos: change that in its copy before you train.")
                break
