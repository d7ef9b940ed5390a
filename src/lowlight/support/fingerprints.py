"""Whether stored work is still valid. It is reused only if all that it depends on is provably the same."""

import dataclasses
import functools
import hashlib
import json
import time
import uuid
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from . import IMPORTED_AT
from .arrays import convert
from .errors import UserError

PACKAGE = Path(__file__).parents[1]
LIBRARIES = (
    "numpy", "scipy", "torch", "numba", "scikit-image", "pywavelets", "colour-demosaicing", "pyiqa",
    "opencv-python-headless", "imagecodecs", "tifffile", "pi-heif", "rawpy", "pillow", "openimageio",
)  # fmt: skip


def fingerprint(*parts: Any) -> str | None:
    """A digest of these inputs and of the code that works on them, or None where sameness cannot be proved."""
    return digest(code_digest(), *parts)


def digest(*parts: Any) -> str | None:
    """A digest of JSON values, dataclasses, files (by content), and this package's functions and their partials.

    An object with an `identity()` stands for what that returns. Anything else gives None: a user's code, above all,
    may read files that we cannot see.
    """
    try:
        return hashlib.sha256(json.dumps(parts, default=_as_json).encode()).hexdigest()
    except (TypeError, UserError):
        return None


def _as_json(value: Any) -> Any:
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if hasattr(value, "__qualname__"):
        name = f"{getattr(value, '__module__', '')}.{value.__qualname__}"
        if is_ours(name) and "<" not in name:  # a <lambda> or a function among <locals> may hold anything
            return name
    if is_ours(type(value).__module__) and dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return value.identity() if hasattr(value, "identity") else fields
    raise TypeError


def is_ours(name: str) -> bool:
    """Whether this dotted name lies in the package, so that `code_digest` vouches for it."""
    return name.startswith(f"{PACKAGE.name}.")


@functools.cache
def code_digest() -> str:
    """A digest of all the package's source, its shipped weights and its libraries' versions."""
    files = sorted(path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".yaml", ".safetensors"))
    if any(IMPORTED_AT < path.stat().st_mtime <= time.time() for path in files):
        return uuid.uuid4().hex
    return hashlib.sha256(b"\0".join([*map(Path.read_bytes, files), repr(library_versions()).encode()])).hexdigest()


def library_versions() -> dict[str, str]:
    """Of the installed libraries that results depend on."""
    return {name: found.version for name in LIBRARIES if (found := next(iter(distributions(name=name)), None))}


def file_digest(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None


def pixel_digest(image: np.ndarray) -> str:
    """The same for every lossless copy of a picture, whatever its format, depth or metadata."""
    return hashlib.sha256(np.ascontiguousarray(convert(image, np.uint8)).data).hexdigest()
