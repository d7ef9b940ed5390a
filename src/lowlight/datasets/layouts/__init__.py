"""The ways in which a split's files are arranged.

A layout is a function of the folder and of each image's path within its split. It returns the items, or None if the
files are not arranged in its way. Files that are nearly so are an error.
"""

from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name

from ...support.errors import UserError
from ..dataset import Item
from ..splits import Files

# In the order in which they are tried: each one's function, and what it looks like.
LAYOUTS = {
    "folders": ("sides:by_folder", "{low,high}/NAME"),
    "parts": ("sides:by_parts", "PART/{low,high}/NAME"),  # a user's folder gets no further than `folders` with these
    "sequences": ("sides:by_sequence", "SCENE/FRAME and Label/SCENE"),
    "names": ("sides:by_file_name", "NAME_{noisy,gt}"),
    "photos": ("photos:unpaired", "a folder of photos"),
}


def arrange(folder: Path, files: Files, layouts: Iterable[str]) -> list[Item]:
    """The items under the first of these layouts that fits, sorted by their dark photos' paths."""
    for name in layouts:
        if items := resolve_name(f"{__name__}.{LAYOUTS[name][0]}")(folder, files):
            return sorted(items, key=lambda item: item.low)
    raise UserError(f"{folder} is not arranged as {describe(layouts)}: arrange it so, or describe it in a pairs.csv")


def describe(layouts: Iterable[str]) -> str:
    return ", or as ".join(LAYOUTS[name][1] for name in layouts)
