"""Finding the photos that a user named, naming what is made from them, and the one loop over them."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from ..support.errors import UserError, explain, out_of_memory
from ..support.executors import open_executor, ordered_map
from ..support.files import absolute
from ..support.outputs import read_stamp
from ..support.progress import note, progress
from .formats import IMAGE_SUFFIXES, UNSUPPORTED_SUFFIXES

Photo = TypeVar("Photo")
Result = TypeVar("Result")

LITTER_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "__pycache__"})
USERS_OWN, DARKENED, ENHANCED, PLOT = range(4)  # from the most likely to be meant as an input


class _NoMemory(UserError):
    """A photo did not fit in memory. Unlike the error that said so, this keeps none of its arrays alive."""


def walk(folder: Path, *, every_link: bool = False, without: Path | None = None) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder from here down, with its files, but no hidden ones and no system litter.

    A folder that several links lead to is met once, unless `every_link` is set. `without` is one to pass over.
    """
    barred = {without.resolve()} if without else set()
    seen = set(barred)
    for parent, folders, names in os.walk(folder, onerror=_note_unreadable, followlinks=True):
        here = Path(parent)
        if every_link:
            seen = barred | {above.resolve() for above in here.parents}
        seen.add(here.resolve())  # a link back to a parent would otherwise be followed for ever
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and name not in LITTER_FOLDERS and (here / name).resolve() not in seen
        )
        yield here, [here / name for name in sorted(names) if not name.startswith(".")]


def list_images(folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[Path]:
    """Every image below `folder`, sorted by path, without hidden files and system litter."""
    return sorted(path for _, files in walk(folder) for path in files if path.suffix.lower() in suffixes)


def _note_unreadable(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        note(f"Passed over the folder {error.filename}: {error.strerror}.")


def find_inputs(folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES, *, also: Collection[str] = ()) -> list[Path]:
    """The images that naming `folder` means: those that we wrote count only where there is nothing else.

    Darkened pairs then come before enhanced photos, and those before plots. The commands in `also` always count.
    """
    pictures = list_images(folder, {*suffixes, *UNSUPPORTED_SUFFIXES})
    if foreign := [path for path in pictures if path.suffix.lower() not in suffixes]:
        note(f"Passed over {len(foreign)} pictures in unsupported formats in {folder}, such as {foreign[0]}.")
    ranks = {path: _rank_as_input(path, also) for path in pictures if path.suffix.lower() in suffixes}
    if not ranks:
        raise UserError(f"{folder} holds no images: name a folder of PNG, JPEG, TIFF, WebP, BMP, HEIC or RAW files")
    first = min(ranks.values())
    if passed := [path for path, rank in ranks.items() if rank > first]:
        note(f"Passed over {len(passed)} of this toolkit's own results in {folder}, such as {passed[0]}.")
    return [path for path, rank in ranks.items() if rank == first]


def _rank_as_input(path: Path, also: Collection[str]) -> int:
    stamp = read_stamp(path)
    if stamp is None or stamp.command in also:
        return USERS_OWN
    if stamp.command in ("darken", ""):
        return DARKENED
    return ENHANCED if stamp.command == "enhance" or stamp.source else PLOT


def gather_images(
    inputs: Iterable[Path],
    find: Callable[[Path], Iterable[tuple[Path, Path]]] | None = None,
    out: Path | None = None,
    suffixes: Collection[str] = IMAGE_SUFFIXES,
) -> dict[Path, Path]:
    """Map each photo in these files and folders to its path below the folder that named it.

    `find` gives those two paths for an input that is not a file, where not all of a folder's photos are meant.
    Where the command's `out` lies inside an input folder, nothing in it is an input.
    """
    found: dict[Path, tuple[Path, Path]] = {}
    for given in inputs:
        if given.is_file():
            named: Iterable[tuple[Path, Path]] = [(given, Path(given.name))]
        elif find:
            named = find(given)
        elif given.is_dir():
            named = [(path, path.relative_to(given)) for path in find_inputs(given, suffixes)]
        else:
            raise UserError(f"{given} does not exist: check the path")
        if out and given.resolve() in out.resolve().parents:
            named = [(path, relative) for path, relative in named if out.resolve() not in path.resolve().parents]
        for path, relative in named:
            found.setdefault(absolute(path), (path, relative))
    if not found:
        raise UserError("there are no images to work on: name some, outside `out`")
    return dict(found.values())


def for_each(
    work: Callable[[Photo], Result], photos: Collection[Photo], title: str, workers: int | None = None
) -> tuple[list[Result], list[str]]:
    """`work(photo)` for each, on threads and in order: the results, and a line for each photo that failed."""

    def attempt(photo: Photo) -> Result | UserError:
        try:
            return work(photo)
        except Exception as error:
            if out_of_memory(error):
                return _NoMemory(f"{photo}: {explain(error)}")
            if not isinstance(error, UserError):
                raise
            return UserError(f"{photo}: {error}" if isinstance(photo, Path) and str(photo) not in str(error) else error)

    outcomes = []
    with open_executor(workers) as (executor, slots), progress(title, len(photos)) as advance:
        for outcome in ordered_map(executor, attempt, photos, ahead=2 * slots):
            outcomes.append(outcome)
            advance(1)
    if min(slots, len(photos)) > 1:  # another thread's photo may have held the memory, so each gets a turn alone
        outcomes = [
            attempt(one) if isinstance(got, _NoMemory) else got for one, got in zip(photos, outcomes, strict=True)
        ]
    failures = [str(outcome) for outcome in outcomes if isinstance(outcome, UserError)]
    return [outcome for outcome in outcomes if not isinstance(outcome, UserError)], failures


def output_names(images: dict[Path, Path], suffix: Callable[[Path], str] = lambda _: ".png") -> dict[Path, Path]:
    """A distinct relative path for each result of `gather_images`, with its `suffix`.

    It is `<stem>.png`. Photos that would share that keep their extension (`a.jpg.png`), and those that still clash
    go under the names of the folders that they came from. Case is ignored, as on Windows and macOS.
    """
    names = {path: relative.with_suffix(suffix(path)) for path, relative in images.items()}
    full = {path: absolute(path).parts[1:] for path in images}
    for depth in range(max(map(len, full.values()), default=0) + 1):
        counts = Counter(str(name).casefold() for name in names.values())
        clashing = [path for path, name in names.items() if counts[str(name).casefold()] > 1]
        if not clashing:
            return names
        for path in clashing:
            kept = Path(*full[path][-(len(images[path].parts) + depth) :])
            names[path] = kept.with_name(f"{kept.name}{suffix(path)}")
    raise UserError(f"{clashing[0]} and {clashing[1]} differ only in case: rename one")
