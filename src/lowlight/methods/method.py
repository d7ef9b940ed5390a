"""What the package must know about a method to call, train, count and time it."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from ..data.catalogue import checkpoint_path, cure
from ..support.errors import UserError, explain
from ..support.fingerprints import is_ours

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "models" / "weights"
EXTRAS = {"models": "spandrel"}  # each with the package that it installs


@dataclass(frozen=True)
class Method:
    """An enhancer or a noise estimator. `target` is a function, or names one, which is also given `options`.

    An enhancer takes dark images to bright ones, and an estimator an N×C×H×W tensor to N levels, all on 0..1. For a
    method with weights, the function takes their path to a torch module instead.
    """

    name: str
    target: str | Callable[..., Any]
    paper: str = "the user's own"
    licence: str = "MIT"
    tensors: bool = False  # it takes N×3×H×W tensors, as any torch module does; otherwise one H×W×3 float32 array
    checkpoint: str = ""  # its authors' weights, below weights/ in the data home
    beside: str = ""  # a pattern for any further files of those weights, from their folder
    recipe: str = ""  # names the function that plans its training. With no `checkpoint`, its weights are shipped.
    network: str = ""  # names what builds it untrained. With no `recipe`, it is trained as a user's network is.
    shipped: str = ""  # the stem of its shipped weights, if they are not its family's
    extra: str = ""  # the optional part of this package that it needs
    multiple: int = 1  # the sides are padded to a multiple of this,
    min_side: int = 1  # and to at least this
    radius: int | None = None  # no output pixel depends on a further one, so a large image is cut into tiles
    max_megapixels: int | None = None  # for a method that must hold many planes of the whole image at once
    options: Mapping[str, Any] = field(default_factory=dict)
    on_host: Literal["", "partly", "wholly"] = ""  # its tensors leave the device. One that takes arrays always does.
    float64: bool = False  # it needs that type, so it runs on the host if the device lacks it
    note: str = ""
    supervised: bool = False  # its weights were trained against real references,
    trained_on: tuple[str, ...] = ()  # on these datasets, by their names in the catalogue where they have one
    as_published: bool = True  # so that its paper's figures may stand beside it
    # What a user adds:
    own_weights: Path | None = None
    outputs: Path | None = None  # a folder of finished results, in place of anything to call
    home: Path | None = None  # where `target` is imported from

    @property
    def family(self) -> str:
        """`sci` for `sci:easy`. It is empty for anything that is not built in."""
        return self.name.partition(":")[0] if is_ours(str(self.target)) and not self.home else ""

    @property
    def default_weights(self) -> Path:
        """A missing checkpoint is an error with the cure."""
        if self.checkpoint:
            return checkpoint_path(self.checkpoint)
        return SHIPPED_WEIGHTS / f"{self.shipped or self.family}.safetensors"

    @property
    def published_as(self) -> str:
        """Its name in the papers' tables. Our own tuning and a user's weights have none."""
        return self.family if self.as_published and not self.own_weights else ""

    def weights(self) -> Path | None:
        """The weights file that it runs with, if it has any."""
        return self.own_weights or (self.default_weights if self.checkpoint or self.recipe or self.shipped else None)

    def with_weights(self, path: str | os.PathLike[str] | None) -> "Method":
        if path is not None and self.family and not (self.checkpoint or self.recipe or self.network or self.shipped):
            raise UserError(f"{self.name} has no weights: leave {path} out")
        return self if path is None else replace(self, own_weights=Path(path).expanduser().absolute())

    def readiness(self) -> str:
        """`yes`, or the command that supplies what is missing."""
        if self.extra and not find_spec(EXTRAS[self.extra]):
            return f"no: pip install {EXTRAS[self.extra]}"
        try:
            path = self.weights()
        except UserError:
            return f"no: {cure(Path(self.checkpoint).parts[0], brief=True)}"
        return "yes" if path is None or path.is_file() else f"no: toolkit train {self.name}"

    def identity(self) -> Any:
        """For fingerprints. Only our own code can be vouched for."""
        if not self.family:
            return object()
        further = sorted(path.parent.glob(self.beside)) if (path := self.weights()) and self.beside else []
        return [self.target, self.options, self.multiple, self.min_side, self.radius, path, further]

    def check_size(self, height: int, width: int) -> None:
        """Refuse an image past the method's limit."""
        if self.max_megapixels and height * width > self.max_megapixels * 10**6:
            limit = f"{self.name}'s limit of {self.max_megapixels} megapixels"
            raise UserError(f"the image is {width}×{height}, over {limit}: reduce it, or use dawn")

    def load(self) -> Callable[..., Any]:
        try:
            with importable(self.home):
                return resolve_name(self.target) if isinstance(self.target, str) else self.target
        except (ImportError, AttributeError, SyntaxError) as error:
            if self.family:
                raise
            raise UserError(f"{self.target} cannot be loaded: {explain(error)}") from error


MethodLike = str | Method | Callable[..., Any]


@contextmanager
def importable(folder: Path | None) -> Iterator[None]:
    """Let the modules in `folder` be imported, for the length of the block."""
    added = folder is not None and str(folder) not in sys.path
    if added:
        sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        if added:
            sys.path.remove(str(folder))
