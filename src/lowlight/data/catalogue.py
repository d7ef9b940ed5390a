"""The data home, and the named things that live in it."""

import functools
import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import platformdirs
import yaml

from ..support.errors import UserError, unknown_name
from ..support.progress import note
from .folders import list_images
from .layouts import Item, find_items

CATALOGUE_FILE = Path(__file__).parents[1] / "datasets.yaml"
SAMPLE = "sample"
SAMPLE_FILES = ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")
IMAGE_KINDS = ("paired", "unpaired", "clean")


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None = None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Entry:
    """One entry of datasets.yaml."""

    name: str
    kind: str  # one of IMAGE_KINDS, "table" or "weights"
    about: str
    credit: str
    terms: str
    address: str = ""
    layout: str = "images"
    count: int | None = None  # photos or pairs in the whole set,
    test_count: int | None = None  # and in its test split
    test_only: bool = False  # nothing may be trained on it,
    validation_prefix: str | None = None  # though files that start with this are set aside for development
    unused: tuple[str, ...] = ()  # training files that are left out, as showing or suspected of showing a test scene
    any_of: tuple[str, ...] = ()  # a table is present if one of these files is
    note: str = ""  # what a reader of its scores should know
    manual: str = ""
    downloads: tuple[Download, ...] = ()

    @property
    def folder(self) -> Path:
        return data_home() / "weights" / self.name if self.kind == "weights" else data_home() / self.name

    def complete_in(self, folder: Path) -> bool:
        """Whether `folder` holds what this entry needs to be of use."""
        if self.kind == "weights":
            return all((folder / download.name).is_file() for download in self.downloads)
        if self.kind == "table":
            return any((folder / name).is_file() for name in self.any_of)
        return bool(list_images(folder))

    def status(self) -> str:
        """How much of it is here, in a few words."""
        if self.name == SAMPLE:
            return "built in"
        if not self.complete_in(self.folder):
            return "absent" if self.downloads else "absent (manual step)"
        if self.kind not in IMAGE_KINDS:
            return "present"
        try:
            count = len(self.items("all"))
        except UserError:
            return f"faulty: run toolkit data audit {self.name}"
        return f"present ({count} of {self.count})" if self.count else f"present ({count})"

    def items(self, split: str) -> list[Item]:
        """One split of this set, or "all" of it."""
        folder = require(self.name)
        if self.kind not in IMAGE_KINDS:
            raise UserError(f"{self.name} is not a set of images: see `toolkit data list`")
        if split == "all" or not self.test_only:
            unused = self.unused if split in ("train", "validation") else ()
            return [item for item in find_items(folder, split) if item.name not in unused]
        prefix = self.validation_prefix
        items = find_items(folder, "all")
        aside = [item for item in items if prefix and item.name.startswith(prefix)]
        chosen = {"test": [item for item in items if item not in aside], "validation": aside}.get(split)
        if not chosen:
            raise UserError(f"{self.name} has no {split} images, as it is kept for testing: use another dataset")
        return chosen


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


def require(name: str) -> Path:
    """The entry's folder in the data home, or an error with the line that fetches it."""
    if not is_present(name):
        raise UserError(f"{name} is not in {data_home()}: run `toolkit data fetch {name}`")
    return get_entry(name).folder


def checkpoint_path(name: str) -> Path:
    """An author's checkpoint, such as `sci/easy.pt`, or an error with the line that fetches it."""
    path = data_home() / "weights" / name
    if not path.is_file():
        raise UserError(f"{path} is missing: run `toolkit data fetch {Path(name).parent}`")
    return path


def name_or_sample(name: str) -> str:
    """`name` if that set is present; otherwise `sample`, with a note on how to get the real thing."""
    if is_present(name):
        return name
    note(
        f"{name} is not in {data_home()}, so the built-in sample photos are used. To get it: toolkit data fetch {name}"
    )
    return SAMPLE


def sample_photos() -> list[Path]:
    """The everyday colour photos that scikit-image ships, found without importing it."""
    package = find_spec("skimage")
    assert package and package.origin
    return [Path(package.origin).parent / "data" / name for name in SAMPLE_FILES]


def locate(name_or_folder: str | os.PathLike[str]) -> Entry | Path:
    """The entry or the folder that a user means. A `Path`, or text such as `./lol`, is never taken for a name."""
    folder = Path(name_or_folder).expanduser()
    if isinstance(name_or_folder, str) and name_or_folder in entries():
        entry = entries()[name_or_folder]
        if folder.resolve() == entry.folder.resolve() or not list_images(folder):
            return entry
        if is_present(entry.name):
            cure = f"write ./{entry.name} for the folder, or run from elsewhere for the dataset"
            raise UserError(f"{entry.name} names both a dataset and a folder here: {cure}")
    if folder.is_file():
        raise UserError(f"{folder} is a file: name the folder that holds the images")
    if not folder.is_dir():
        names = ", ".join(name for name, known in entries().items() if known.kind in IMAGE_KINDS)
        raise UserError(f"{folder} is neither a folder nor a dataset: check the path, or choose from {names}")
    # A set in the data home keeps its rules, such as "test only", when it is named by its path.
    known = entries().get(folder.name)
    return known if known and known.name != SAMPLE and known.folder.resolve() == folder.resolve() else folder


def find_photos(name_or_folder: str | os.PathLike[str]) -> list[Path]:
    """Clean photos to synthesise from. Of a paired set, only the training references."""
    source = locate(name_or_folder)
    if isinstance(source, Path):
        items = find_items(source, "development")
        return [item.high or item.low for item in (find_items(source, "train") if items[0].high else items)]
    if source.name == SAMPLE:
        return sample_photos()
    if source.kind == "clean":
        return [item.low for item in find_items(require(source.name), "development")]
    return [item.high or item.low for item in source.items("train")]
