"""The data home, and the named things that live in it."""

import os
from pathlib import Path

import platformdirs

from ..support.errors import UserError


def data_home() -> Path:
    """`$LOWLIGHT_DATA`, or the user's cache folder."""
    return Path(os.environ.get("LOWLIGHT_DATA") or platformdirs.user_cache_dir("lowlight")).expanduser()


def checkpoint_path(name: str) -> Path:
    """An author's checkpoint, such as `sci/easy.pt`, or an error with the line that fetches it."""
    path = data_home() / "weights" / name
    if not path.is_file():
        raise UserError(f"{path} is missing: run `toolkit data fetch {Path(name).parent}`")
    return path
