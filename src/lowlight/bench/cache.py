"""Finished work, kept so that a rerun or a resumed run does not repeat it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .. import __version__
from ..support.files import write_text


@dataclass(frozen=True)
class Cache:
    """JSON values under keys, one file each. A key is any JSON that names all that the value depends on.

    The package's version is added to every key. It can be sent to workers that share the file system.
    """

    folder: Path

    def get(self, key: Any) -> Any:
        """The stored value, or None."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: Any, value: Any) -> None:
        write_text(self._path(key), json.dumps(value))

    def remember(self, key: Any, compute: Callable[[], Any]) -> Any:
        """The stored value, which is computed and stored first if need be."""
        value = self.get(key)
        if value is None:
            self.put(key, value := compute())
        return value

    def _path(self, key: Any) -> Path:
        return self.folder / f"{digest([__version__, key])[:32]}.json"


def digest(value: Any) -> str:
    """A hash of anything that JSON or `str` can spell."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def source_digest(target: str) -> str:
    """A hash of the Python files beside the module of `module:function`, so that editing a method ends its reuse."""
    module = find_spec(target.partition(":")[0])
    files = sorted(Path(module.origin).parent.glob("*.py")) if module and module.origin else []
    return hashlib.sha256(b"".join(path.read_bytes() for path in files if path.is_file())).hexdigest()
