"""The data home, and the named things that live in it."""

import functools
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import platformdirs
import yaml

from ..support.errors import UserError, unknown_name
from ..support.progress import note
from .folders import LITTER_FOLDERS, list_images
from .formats import IMAGE_SUFFIXES

CATALOGUE_FILE = Path(__file__).parents[1] / "datasets.yaml"
SAMPLE = "sample"
SAMPLE_FILES = ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")
IMAGE_KINDS = ("paired", "unpaired", "clean")


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None = None
    name: str = ""  # its path in the entry's folder and on a mirror; by default the address's last part

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.url.rpartition("/")[2])


@dataclass(frozen=True)
class Entry:
    """One entry of datasets.yaml."""

    name: str
    kind: str  # one of IMAGE_KINDS, "table" or "weights"
    about: str
    credit: str
    terms: str
    address: str = ""
    layout: tuple[str, ...] = ("photos",)  # the rules in datasets/layouts that may load it, in order
    suffixes: Collection[str] = IMAGE_SUFFIXES
    within: str = ""  # the set whose folder it is a part of
    keep: str = ""  # a pattern for the paths of its files, where its archive holds more,
    skip: str = ""  # and one for those that are never its own
    count: int = 0  # photos or references in the whole set,
    test_count: int = 0  # and in its test split
    test_only: bool = False  # nothing may be trained on it
    test: str = ""  # a pattern for the names of its test images, where no folder sets them apart,
    validation: str = ""  # and for the training images that are held out, where every fifth would cut through scenes
    test_list: str = ""  # or the file that lists its test scenes' folders
    unused: tuple[str, ...] = ()  # training files that are left out, as showing or suspected of showing a test scene
    test_scenes_in: tuple[str, ...] = ()  # the sets whose training splits show its test scenes
    known_by: str = ""  # a pattern for all its test images' names: wherever they are loaded, its note is a warning
    any_of: tuple[str, ...] = ()  # a table is present if one of these files is,
    all_of: tuple[str, ...] = ()  # and weights that have no downloads if each of these patterns finds a file
    note: str = ""  # what a reader of its scores should know
    part: str = ""  # the one split of its archive that is this set
    darkened_by: str = ""  # the function that makes a synthetic set's dark photos
    manual: str = ""
    downloads: tuple[Download, ...] = ()

    @property
    def folder(self) -> Path:
        if self.kind == "weights":
            return data_home() / "weights" / self.name
        return data_home() / (self.within or self.name)

    def holds(self, member: str) -> bool:
        """Whether a path in its archive is that of one of its own files."""
        path = Path(member)
        if any(part.startswith(".") or part in LITTER_FOLDERS for part in path.parts):
            return False
        if self.kind == "table":
            return path.name in self.any_of
        skipped = self.skip and re.search(self.skip, member, re.IGNORECASE)
        return path.suffix.lower() in self.suffixes and bool(re.search(self.keep, member)) and not skipped

    def select(self, folder: Path, images: Iterable[Path]) -> list[Path]:
        """Its own images, of a whole archive that was unpacked in `folder` or of files that were picked from one."""
        paths = {path: "/".join(path.parts[len(folder.parts) :]) for path in images}
        for entry in self, replace(self, keep=""):
            if own := [path for path, member in paths.items() if entry.holds(member)]:
                return own
        return []

    def leaks_from(self, trained_on: Iterable[str]) -> list[str]:
        """Those of a method's training sets that show this set's test scenes.

        >>> get_entry("lolv2").leaks_from(["mit", "lol"])
        ['lol']
        """
        return [name for name in trained_on if name in self.test_scenes_in]

    def complete_in(self, folder: Path) -> bool:
        """Whether `folder` holds what this entry needs to be of use."""
        if self.kind == "weights":
            return all(any(folder.glob(name)) for name in self.all_of or (one.name for one in self.downloads))
        if self.kind == "table":
            return any((folder / name).is_file() for name in self.any_of)
        return bool(self.select(folder, list_images(folder, self.suffixes)))


def data_home() -> Path:
    """`$LOWLIGHT_DATA`, or the user's cache folder."""
    return Path(os.environ.get("LOWLIGHT_DATA") or platformdirs.user_cache_dir("lowlight")).expanduser()


@functools.cache
def entries() -> dict[str, Entry]:
    """The catalogue, by name."""
    found = {}
    for name, fields in yaml.load(CATALOGUE_FILE.read_bytes(), yaml.CSafeLoader).items():
        fields["downloads"] = [Download(**download) for download in fields.get("downloads", ())]
        found[name] = Entry(name, **{key: tuple(v) if isinstance(v, list) else v for key, v in fields.items()})  # type: ignore[arg-type]
    return found


def get_entry(name: str) -> Entry:
    """The catalogue's entry of this name."""
    if name not in entries():
        raise unknown_name("data", name, entries())
    return entries()[name]


def is_present(name: str) -> bool:
    """Whether the entry can be used without a download."""
    entry = get_entry(name)
    return name == SAMPLE or entry.complete_in(entry.folder)


def cure(name: str, *, brief: bool = False) -> str:
    """How to get an entry, for every hint: `fetch` is offered only where it can download. `brief` fits a table.

    >>> cure("lol"), cure("mit", brief=True)
    ('run `toolkit data fetch lol`', 'by hand, see toolkit data list mit')
    """
    entry = entries().get(name)
    if entry is None:
        return "get it from its authors"
    if entry.downloads:
        return f"toolkit data fetch {name}" if brief else f"run `toolkit data fetch {name}`"
    if brief:
        return f"by hand, see toolkit data list {name}"
    where = f"at {entry.address}, " if entry.address else ""
    return f"{where}{entry.manual}; put that in {entry.folder}"


def require(name: str) -> Path:
    """The entry's folder in the data home, or an error that says how to get it."""
    if not is_present(name):
        raise UserError(f"{name} is not in {data_home()}: {cure(name)}")
    return get_entry(name).folder


def checkpoint_path(name: str) -> Path:
    """An author's checkpoint, such as `sci/easy.pt` or `gladnet/*.index`, or an error that says how to get it.

    Of several files that fit a pattern, it is the last by name.
    """
    folder = data_home() / "weights"
    if not (found := sorted(folder.glob(name))):
        raise UserError(f"{folder / name} is missing: {cure(Path(name).parts[0])}")
    return found[-1]


def name_or_sample(name: str) -> str:
    """`name` if that set is present; otherwise `sample`, with a note on how to get the real thing."""
    if is_present(name):
        return name
    note(f"{name} is not in {data_home()}, so the built-in sample photos are used. To get it: {cure(name, brief=True)}")
    return SAMPLE


def sample_photos() -> list[Path]:
    """The everyday colour photos that scikit-image ships, found without importing it."""
    package = find_spec("skimage")
    assert package and package.origin
    return [Path(package.origin).parent / "data" / name for name in SAMPLE_FILES]
