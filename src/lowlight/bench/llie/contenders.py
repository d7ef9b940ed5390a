"""What `--methods` can name: our methods, other weights for them, a user's function, or a folder of outputs."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from ...methods import ENHANCERS, Enhancer, enhancers, get_enhancer
from ...support.errors import UserError

_TARGET = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
FORMS = "NAME=DIR, NAME=module:function or NAME=method@weights"


@dataclass(frozen=True)
class Contender:
    """A row of the table: an enhancer with the weights that replace its own, if any, or a folder of outputs."""

    name: str
    enhancer: Enhancer | None = None
    weights: Path | None = None
    folder: Path | None = None
    home: Path | None = None  # where a user's module is imported from
    error: str = ""  # why it cannot run at all

    @property
    def family(self) -> str:
        """`sci` for `sci:easy`. It is empty for anything that is not built in."""
        built_in = self.enhancer and not self.home and self.enhancer.name in ENHANCERS
        return self.enhancer.name.partition(":")[0] if self.enhancer and built_in else ""

    def ready_enhancer(self, device: torch.device) -> Enhancer:
        """The enhancer, with its module importable in this process. A user's torch module is given tensors."""
        assert self.enhancer
        if self.family:
            return self.enhancer
        _make_importable(self.home)
        loaded: Callable[..., Any] = self.enhancer.load()
        if isinstance(loaded, torch.nn.Module):
            loaded.to(device).eval()
            return replace(self.enhancer, tensors=True)
        return self.enhancer


def parse_methods(specs: Sequence[str]) -> list[Contender]:
    """One contender for each entry of `--methods`."""
    contenders = [_parse(spec) for spec in specs]
    names = [contender.name for contender in contenders]
    for name in names:
        if names.count(name) > 1:
            raise UserError(f"two methods are called {name!r}: give each its own name, as in other={name}")
    return contenders


def _parse(spec: str) -> Contender:
    if built_in := _registered(spec, spec):
        return built_in
    # Both a name and a path may hold "=", so each is tried as the divider.
    divisions = [(spec[: sign.start()].strip(), spec[sign.end() :].strip()) for sign in re.finditer("=", spec)]
    for name, source in divisions:
        if name and source and (contender := _interpret(name, source)):
            return contender
    if not divisions:
        if Path(spec).is_dir() or _is_importable(spec):
            raise UserError(f"give {spec} a name for the table: write mine={spec}")
        get_enhancer(spec.partition("@")[0])  # raises, with the list of names
    what = divisions[-1][1] if divisions else spec
    raise UserError(f"--methods {spec}: {what!r} is no folder, method or module that imports from here; use {FORMS}")


def _interpret(name: str, source: str) -> Contender | None:
    folder, built_in = Path(source).expanduser(), _registered(name, source)
    if built_in and folder.is_dir():
        raise UserError(f"{source} names both a method and a folder: write ./{source} for the folder, or rename it")
    if folder.is_dir():
        return Contender(name, folder=folder.resolve())
    if not built_in and _is_importable(source):
        return Contender(name, Enhancer(name, source, "the user's own"), home=Path.cwd())
    return built_in


def _registered(name: str, source: str) -> Contender | None:
    method, _, weights = source.partition("@")
    enhancer = ENHANCERS.get(method) or enhancers().get(method)
    if enhancer is None:
        return None
    if weights and not (enhancer.checkpoint or enhancer.shipped):
        raise UserError(f"{method} has no weights: leave @{weights} out")
    return Contender(name, enhancer, Path(weights).expanduser().resolve() if weights else None)


def _is_importable(target: str) -> bool:
    """Whether this is `module:function` and the module's top package exists. None of its code is run."""
    if not _TARGET.fullmatch(target):
        return False
    _make_importable(Path.cwd())
    return find_spec(re.split("[.:]", target)[0]) is not None


def _make_importable(folder: Path | None) -> None:
    if folder and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
