"""The one registry: a name -> a noise estimator or an enhancer, whose code is imported on first use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from .data.catalogue import checkpoint_path
from .support.errors import UserError, unknown_name

ENTRY_POINT_GROUP = "lowlight.enhancers"
SHIPPED_WEIGHTS = Path(__file__).parent / "models" / "weights"

NAI2_PAPER = "Liu, Gao, Fan and Liu, NAI2"
RETINEX_PAPER = "Wang et al. 2019, Progressive Retinex"


@dataclass(frozen=True)
class Estimator:
    """`target` names a function from an N×C×H×W float tensor on 0..1 to N noise levels on the same scale."""

    name: str
    target: str
    paper: str
    note: str = ""

    def load(self) -> Callable[..., Any]:
        return resolve_name(self.target)


@dataclass(frozen=True)
class Enhancer:
    """`target` names a function from dark images to bright ones, which is also given `options` as keywords.

    A method with weights names a function from the weights' path (and `options`) to a torch module instead.
    """

    name: str
    target: str
    paper: str
    licence: str = "MIT"
    tensors: bool = False  # it takes N×3×H×W tensors; otherwise one H×W×3 float32 array. Both are on 0..1.
    checkpoint: str | None = None  # its authors' weights, below weights/ in the data home
    shipped: str | None = None  # our weights, inside the package
    multiple: int = 1  # the sides are padded to a multiple of this,
    min_side: int = 1  # and to at least this
    max_megapixels: int | None = None  # for a method that must hold many planes of the whole image at once
    options: Mapping[str, Any] = field(default_factory=dict)
    note: str = ""

    def weights(self) -> Path | None:
        """The default weights file, if the method has one. A missing checkpoint is an error with the cure."""
        if self.checkpoint:
            return checkpoint_path(self.checkpoint)
        return SHIPPED_WEIGHTS / self.shipped if self.shipped else None

    def readiness(self) -> str:
        """`yes`, or the command that supplies the missing weights."""
        try:
            path = self.weights()
        except UserError:
            return f"no: toolkit data fetch {Path(str(self.checkpoint)).parent}"
        return "yes" if path is None or path.is_file() else f"no: toolkit train {self.name.partition(':')[0]}"

    def check_size(self, height: int, width: int) -> None:
        """Refuse an image past the method's limit."""
        if self.max_megapixels and height * width > self.max_megapixels * 10**6:
            limit = f"{self.name}'s limit of {self.max_megapixels} megapixels"
            raise UserError(f"the image is {width}×{height}, over {limit}: reduce it, or use dawn")

    def load(self) -> Callable[..., Any]:
        return resolve_name(self.target)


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
    Estimator("pyatykh", f"{_NOISE}.pyatykh:estimate", "Pyatykh, Hesser and Zheng 2013"),
    Estimator("liu", f"{_NOISE}.liu:estimate", "Liu, Tanaka and Okutomi 2013"),
    Estimator("chen", f"{_NOISE}.chen:estimate", "Chen, Zhu and Heng 2015"),
    Estimator("ivhc", f"{_NOISE}.ivhc:estimate", "Rakhshanfar and Amer 2016"),
    Estimator("gradient1", f"{_MODELS}.gradient:first_order", NAI2_PAPER),
    Estimator("gradient2", f"{_MODELS}.gradient:second_order", NAI2_PAPER),
    Estimator("gradient3", f"{_MODELS}.gradient:third_order", NAI2_PAPER),
    Estimator("immerkaer", f"{_NOISE}.immerkaer:estimate", "Immerkær 1996"),
    Estimator("wavelet", f"{_NOISE}.wavelet:estimate", "Donoho and Johnstone 1994"),
    Estimator("adaptive", f"{_MODELS}.adaptive:estimate", "this project"),
)}

ENHANCERS = {method.name: method for method in (
    Enhancer("input", f"{_ENHANCE}.identity:enhance", "the dark image itself"),
    Enhancer("gamma", f"{_ENHANCE}.gamma:enhance", "the power 1/2.2"),
    Enhancer("clahe", f"{_ENHANCE}.clahe:enhance", "Zuiderveld 1994"),
    Enhancer("ii", f"{_MODELS}.nai2.interpolator:enhance_by_mean", NAI2_PAPER, tensors=True),
    Enhancer("nai2", f"{_MODELS}.nai2.network:load", NAI2_PAPER, tensors=True, shipped="nai2.safetensors"),
    Enhancer("progretinex", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
             shipped="progretinex.safetensors", min_side=32, note="our reading, with tuned smoothing and gamma"),
    Enhancer("progretinex:paper", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
             shipped="progretinex.safetensors", min_side=32, options={"plain": True},
             note="our reading, with the paper's plain division"),
    Enhancer("dawn", f"{_MODELS}.dawn.network:load", "this project", tensors=True, shipped="dawn.safetensors"),
    Enhancer("lime", f"{_ENHANCE}.lime:enhance", _LIME_PAPER, max_megapixels=_SOLVER_LIMIT,
             note="our reading, without denoising"),
    Enhancer("lime:denoised", f"{_ENHANCE}.lime:enhance", _LIME_PAPER, max_megapixels=_SOLVER_LIMIT,
             options={"denoised": True}, note="our reading, with BM3D on the luma"),
    Enhancer("srie", f"{_ENHANCE}.srie:enhance", "Fu et al. 2016", max_megapixels=_SOLVER_LIMIT, note="our reading"),
    Enhancer("jiep", f"{_ENHANCE}.jiep:enhance", "Cai et al. 2017", max_megapixels=_SOLVER_LIMIT),
    Enhancer("srrm", f"{_ENHANCE}.srrm:enhance", "Li et al. 2018", max_megapixels=_SOLVER_LIMIT, note="our reading"),
    Enhancer("srrm:rgb", f"{_ENHANCE}.srrm:enhance", "Li et al. 2018", max_megapixels=_SOLVER_LIMIT,
             options={"per_channel": True}, note="our reading, on each channel"),
    Enhancer("npe", f"{_ENHANCE}.npe:enhance", "Wang et al. 2013", note="our reading"),
    Enhancer("retinexdip", f"{_ENHANCE}.retinexdip:enhance", "Zhao et al. 2022", tensors=True,
             note="our reading; fitted to each image, so slow"),
    Enhancer("retinexdip:stretched", f"{_ENHANCE}.retinexdip:enhance", "Zhao et al. 2022", tensors=True,
             options={"stretched": True}, note="our reading, with the illumination stretched to 0..1"),
    Enhancer("zerodce", f"{_ENHANCE}.zerodce:load", "Guo et al. 2020", _NON_COMMERCIAL, tensors=True,
             checkpoint="zerodce/Epoch99.pth"),
    Enhancer("zerodcepp", f"{_ENHANCE}.zerodcepp:load", "Li, Guo and Loy 2021", _NON_COMMERCIAL, tensors=True,
             checkpoint="zerodcepp/Epoch99.pth", multiple=12),
    Enhancer("sci", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/medium.pt",
             note="the same as sci:medium"),
    Enhancer("sci:easy", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/easy.pt",
             note="trained mainly on MIT"),
    Enhancer("sci:medium", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/medium.pt",
             note="trained on LOL and LSRW"),
    Enhancer("sci:difficult", f"{_ENHANCE}.sci:load", _SCI_PAPER, tensors=True, checkpoint="sci/difficult.pt",
             note="trained on DARK FACE"),
    Enhancer("ruas", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/lol.pt",
             options={"denoised": True}, note="the same as ruas:lol"),
    Enhancer("ruas:lol", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/lol.pt",
             options={"denoised": True}, note="trained on LOL, with its denoiser"),
    Enhancer("ruas:upe", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/upe.pt",
             note="trained on MIT"),
    Enhancer("ruas:dark", f"{_ENHANCE}.ruas:load", _RUAS_PAPER, _UNLICENSED, tensors=True, checkpoint="ruas/dark.pt",
             note="trained on DARK FACE"),
    Enhancer("mbllen", f"{_ENHANCE}.mbllen:load", "Lv et al. 2018", "Apache-2.0", tensors=True,
             checkpoint="mbllen/Syn_img_lowlight_withnoise.h5", min_side=13, note="without its final contrast stretch"),
)}
# fmt: on


def enhancers() -> dict[str, Enhancer]:
    """The built-in enhancers, and those that installed packages declare as entry points."""
    declared = {
        point.name: Enhancer(point.name, f"{point.module}:{point.attr}", f"plug-in {point.module}", licence="its own")
        for point in entry_points(group=ENTRY_POINT_GROUP)
        if point.name not in ENHANCERS
    }
    return ENHANCERS | declared


def get_estimator(name: str) -> Estimator:
    """The estimator of this name."""
    if name not in ESTIMATORS:
        raise unknown_name("estimator", name, ESTIMATORS)
    return ESTIMATORS[name]


def get_enhancer(name: str) -> Enhancer:
    """The enhancer of this name."""
    known = ENHANCERS if name in ENHANCERS else enhancers()
    if name not in known:
        raise unknown_name("method", name, known)
    return known[name]
