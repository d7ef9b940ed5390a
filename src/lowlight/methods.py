"""The one registry, and how a name, a spec or an object becomes a Method. Its code is imported on first use."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from .data.catalogue import checkpoint_path
from .support.errors import UserError, unknown_name
from .support.fingerprints import is_ours

ENTRY_POINT_GROUP = "lowlight.enhancers"
SHIPPED_WEIGHTS = Path(__file__).parent / "models" / "weights"

NAI2_PAPER = "Liu, Gao, Fan and Liu, NAI2"
RETINEX_PAPER = "Wang et al. 2019, Progressive Retinex"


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
    recipe: str = ""  # names the function that plans its training. Its weights are then inside the package.
    multiple: int = 1  # the sides are padded to a multiple of this,
    min_side: int = 1  # and to at least this
    max_megapixels: int | None = None  # for a method that must hold many planes of the whole image at once
    options: Mapping[str, Any] = field(default_factory=dict)
    note: str = ""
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
        return checkpoint_path(self.checkpoint) if self.checkpoint else SHIPPED_WEIGHTS / f"{self.family}.safetensors"

    def weights(self) -> Path | None:
        """The weights file that it runs with, if it has any."""
        return self.own_weights or (self.default_weights if self.checkpoint or self.recipe else None)

    def with_weights(self, path: str | os.PathLike[str] | None) -> "Method":
        if path is not None and not (self.checkpoint or self.recipe):
            raise UserError(f"{self.name} has no weights: leave {path} out")
        return self if path is None else replace(self, own_weights=Path(path).expanduser().absolute())

    def readiness(self) -> str:
        """`yes`, or the command that supplies the missing weights."""
        try:
            path = self.weights()
        except UserError:
            return f"no: toolkit data fetch {Path(self.checkpoint).parent}"
        return "yes" if path is None or path.is_file() else f"no: toolkit train {self.family}"

    def identity(self) -> Any:
        """For fingerprints. Only our own code can be vouched for."""
        return [self.target, self.options, self.multiple, self.min_side, self.weights()] if self.family else object()

    def check_size(self, height: int, width: int) -> None:
        """Refuse an image past the method's limit."""
        if self.max_megapixels and height * width > self.max_megapixels * 10**6:
            limit = f"{self.name}'s limit of {self.max_megapixels} megapixels"
            raise UserError(f"the image is {width}×{height}, over {limit}: reduce it, or use dawn")

    def load(self) -> Callable[..., Any]:
        with importable(self.home):
            return resolve_name(self.target) if isinstance(self.target, str) else self.target


MethodLike = str | Method | Callable[..., Any]

_NOISE = "lowlight.baselines.noise"
_ENHANCE = "lowlight.baselines.enhance"
_MODELS = "lowlight.models"

_LIME_PAPER = "Guo, Li and Ling 2017"
_SCI_PAPER = "Ma et al. 2022"
_RUAS_PAPER = "Liu et al. 2021"
_NON_COMMERCIAL = "CC BY-NC 4.0"
_UNLICENSED = "none stated"
_SOLVER_LIMIT = 64

# fmt: off
ESTIMATORS = {method.name: method for method in (
    Method("pyatykh", f"{_NOISE}.pyatykh:estimate", "Pyatykh, Hesser and Zheng 2013"),
    Method("liu", f"{_NOISE}.liu:estimate", "Liu, Tanaka and Okutomi 2013"),
    Method("chen", f"{_NOISE}.chen:estimate", "Chen, Zhu and Heng 2015"),
    Method("ivhc", f"{_NOISE}.ivhc:estimate", "Rakhshanfar and Amer 2016"),
    Method("gradient1", f"{_MODELS}.gradient:first_order", NAI2_PAPER),
    Method("gradient2", f"{_MODELS}.gradient:second_order", NAI2_PAPER),
    Method("gradient3", f"{_MODELS}.gradient:third_order", NAI2_PAPER),
    Method("immerkaer", f"{_NOISE}.immerkaer:estimate", "Immerkær 1996"),
    Method("wavelet", f"{_NOISE}.wavelet:estimate", "Donoho and Johnstone 1994"),
    Method("adaptive", f"{_MODELS}.adaptive:estimate", "this project"),
)}

ENHANCERS = {method.name: method for method in (
    Method("input", f"{_ENHANCE}.identity:enhance", "the dark image itself"),
    Method("gamma", f"{_ENHANCE}.gamma:enhance", "the power 1/2.2"),
    Method("clahe", f"{_ENHANCE}.clahe:enhance", "Zuiderveld 1994"),
    Method("ii", f"{_MODELS}.nai2.interpolator:enhance_by_mean", NAI2_PAPER, tensors=True),
    Method("nai2", f"{_MODELS}.nai2.network:load", NAI2_PAPER, tensors=True, recipe=f"{_MODELS}.nai2.recipe:plan"),
    Method("progretinex", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
           recipe=f"{_MODELS}.progretinex.recipe:plan", min_side=32,
           note="our reading, with tuned smoothing and gamma"),
    Method("progretinex:paper", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
           recipe=f"{_MODELS}.progretinex.recipe:plan", min_side=32, options={"plain": True},
           note="our reading, with the paper's plain division"),
    Method("dawn", f"{_MODELS}.dawn.network:load", "this project", tensors=True, recipe=f"{_MODELS}.dawn.recipe:plan"),
    Method("lime", f"{_ENHANCE}.lime:enhance", _LIME_PAPER, max_megapixels=_SOLVER_LIMIT,
           note="our reading, without denoising"),
    Method("lime:denoised", f"{_ENHANCE}.lime:enhance", _LIME_PAPER, max_megapixels=_SOLVER_LIMIT,
           options={"denoised": True}, note="our reading, with BM3D on the luma"),
    Method("srie", f"{_ENHANCE}.srie:enhance", "Fu et al. 2016", max_megapixels=_SOLVER_LIMIT, note="our reading"),
    Method("jiep", f"{_ENHANCE}.jiep:enhance", "Cai et al. 2017", max_megapixels=_SOLVER_LIMIT),
    Method("srrm", f"{_ENHANCE}.srrm:enhance", "Li et al. 2018", max_megapixels=_SOLVER_LIMIT, note="our reading"),
    Method("srrm:rgb", f"{_ENHANCE}.srrm:enhance", "Li et al. 2018", max_megapixels=_SOLVER_LIMIT,
           options={"per_channel": True}, note="our reading, on each channel"),
    Method("npe", f"{_ENHANCE}.npe:enhance", "Wang et al. 2013", note="our reading"),
    Method("retinexdip", f"{_ENHANCE}.retinexdip:enhance", "Zhao et al. 2022", tensors=True,
           note="our reading; fitted to each image, so slow"),
    Method("retinexdip:stretched", f"{_ENHANCE}.retinexdip:enhance", "Zhao et al. 2022", tensors=True,
           options={"stretched": True}, note="our reading, with the illumination stretched to 0..1"),
    Method("zerodce", f"{_ENHANCE}.zerodce:load", "Guo et al. 2020", _NON_COMMERCIAL, tensors=True,
           checkpoint="zerodce/Epoch99.pth"),
    Method("zerodcepp", f"{_ENHANCE}.zerodcepp:load", "Li, Guo and Loy 2021", _NON_COMMERCIAL, tensors=True,
           checkpoint="zerodcepp/Epoch99.pth", multiple=12),
    Method("sci", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/medium.pt",
           note="the same as sci:medium"),
    Method("sci:easy", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/easy.pt",
           note="trained mainly on MIT"),
    Method("sci:medium", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/medium.pt",
           note="trained on LOL and LSRW"),
    Method("sci:difficult", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/difficult.pt",
           note="trained on DARK FACE"),
    Method("ruas", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/lol.pt",
           options={"denoised": True}, note="the same as ruas:lol"),
    Method("ruas:lol", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/lol.pt",
           options={"denoised": True}, note="trained on LOL, with its denoiser"),
    Method("ruas:upe", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/upe.pt",
           note="trained on MIT"),
    Method("ruas:dark", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/dark.pt",
           note="trained on DARK FACE"),
    Method("mbllen", f"{_ENHANCE}.mbllen:load", "Lv et al. 2018", "Apache-2.0", tensors=True,
           checkpoint="mbllen/Syn_img_lowlight_withnoise.h5", min_side=13, note="without its final contrast stretch"),
)}
# fmt: on


def enhancers() -> dict[str, Method]:
    """The built-in enhancers, and those that installed packages declare as entry points."""
    declared = {
        point.name: Method(point.name, f"{point.module}:{point.attr}", f"plug-in {point.module}", licence="its own")
        for point in entry_points(group=ENTRY_POINT_GROUP)
        if point.name not in ENHANCERS
    }
    return ENHANCERS | declared


def get_estimator(name: str) -> Method:
    """The estimator of this name."""
    if name not in ESTIMATORS:
        raise unknown_name("estimator", name, ESTIMATORS)
    return ESTIMATORS[name]


def get_enhancer(method: MethodLike) -> Method:
    """The enhancer of this name, or one that calls this function or torch module."""
    if isinstance(method, Method):
        return method
    if callable(method):
        return Method(getattr(method, "__name__", type(method).__name__), method)
    known = ENHANCERS if method in ENHANCERS else enhancers()
    if method not in known:
        raise unknown_name("method", str(method), known)
    return known[method]


def label_methods(methods: MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike | Path]) -> dict[str, Method]:
    """Each method under its label in a table. Text is a name, or LABEL= and then a folder, `module:function` or
    `name@weights`. In a dict, the key is the label."""
    found: dict[str, Method] = {}
    if isinstance(methods, Mapping):
        pairs = [(label, _interpret(label, source) or _refuse(source)) for label, source in methods.items()]
    else:
        alone = isinstance(methods, str | Method) or callable(methods)
        pairs = [_parse(spec) for spec in ([methods] if alone else methods)]  # type: ignore[arg-type, union-attr]
    for label, method in pairs:
        if label in found:
            raise UserError(f"two methods are called {label!r}: give each its own name, as in other={label}")
        found[label] = method
    if not found:
        raise UserError("there is no method to run: give at least one")
    return found


def _parse(spec: MethodLike) -> tuple[str, Method]:
    if not isinstance(spec, str):
        return (method := get_enhancer(spec)).name, method
    if registered := _registered(spec):
        return spec, registered
    # Both a label and a path may hold "=", so each is tried as the divider.
    divisions = [(spec[: sign.start()].strip(), spec[sign.end() :].strip()) for sign in re.finditer("=", spec)]
    for label, source in divisions:
        if label and source and (found := _interpret(label, source)):
            return label, found
    if not divisions:
        if _interpret(spec, spec):
            raise UserError(f"give {spec} a name for the table: write mine={spec}")
        get_enhancer(spec.partition("@")[0])  # raises, with the list of names
    return spec, _refuse(divisions[-1][1])


def _refuse(source: object) -> Method:
    forms = "NAME=DIR, NAME=module:function or NAME=method@weights"
    raise UserError(f"{str(source)!r} is no folder, method or module that imports from here: use {forms}")


def _interpret(label: str, source: MethodLike | Path) -> Method | None:
    if not isinstance(source, str | Path):
        return replace(method, name=label) if not (method := get_enhancer(source)).family else method
    folder, registered = Path(source).expanduser(), _registered(source) if isinstance(source, str) else None
    if registered and folder.is_dir():
        raise UserError(f"{source} names both a method and a folder: write ./{source} for the folder, or rename it")
    if folder.is_dir():
        return Method(label, "", outputs=folder.resolve(), note="finished outputs, so not timed")
    if not registered and re.fullmatch(r"[^\W\d][\w.]*:[^\W\d][\w.]*", str(source)):
        with importable(Path.cwd()):  # only its top package is looked for, so none of its code is run
            return Method(label, str(source), home=Path.cwd()) if find_spec(re.split("[.:]", str(source))[0]) else None
    return registered


def _registered(source: str) -> Method | None:
    name, _, weights = source.partition("@")
    method = ENHANCERS.get(name) or enhancers().get(name)
    return method and method.with_weights(weights or None)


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
