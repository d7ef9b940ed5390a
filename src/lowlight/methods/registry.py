"""Every built-in method, by name. A method's code is imported on first use."""

from dataclasses import replace
from importlib.metadata import entry_points

from .baselines import BASELINES
from .method import Method

ENTRY_POINT_GROUP = "lowlight.enhancers"

NAI2_PAPER = "Liu, Gao, Fan and Liu, NAI2"
RETINEX_PAPER = "Wang et al. 2019, Progressive Retinex"

_NOISE = "lowlight.baselines.noise"
_MODELS = "lowlight.models"

# fmt: off
ESTIMATORS = {method.name: replace(method, tensors=True) for method in (
    Method("pyatykh", f"{_NOISE}.pyatykh:estimate", "Pyatykh, Hesser and Zheng 2013", float64=True, min_side=22),
    Method("liu", f"{_NOISE}.liu:estimate", "Liu, Tanaka and Okutomi 2013", float64=True, min_side=13),
    Method("chen", f"{_NOISE}.chen:estimate", "Chen, Zhu and Heng 2015", float64=True, min_side=45),
    Method("ivhc", f"{_NOISE}.ivhc:estimate", "Rakhshanfar and Amer 2016", float64=True, on_host="partly",
           min_side=128),
    Method("gradient1", f"{_MODELS}.gradient:first_order", NAI2_PAPER,
           note="NAI2's estimator, its Eq. 3, at order 1, which its network uses"),
    Method("gradient2", f"{_MODELS}.gradient:second_order", NAI2_PAPER, note="NAI2's Eq. 3 at order 2"),
    Method("gradient3", f"{_MODELS}.gradient:third_order", NAI2_PAPER, note="NAI2's Eq. 3 at order 3"),
    Method("nmnet", f"{_MODELS}.progretinex.estimator:load", RETINEX_PAPER, shipped="progretinex", min_side=32,
           note="Progressive Retinex's NM-Net, as in our progretinex"),
    Method("immerkaer", f"{_NOISE}.immerkaer:estimate", "Immerkær 1996"),
    Method("wavelet", f"{_NOISE}.wavelet:estimate", "Donoho and Johnstone 1994", on_host="wholly"),
    Method("adaptive", f"{_MODELS}.adaptive:estimate", "this project", min_side=16),
)}

ENHANCERS = {method.name: method for method in (
    Method("ii", f"{_MODELS}.nai2.interpolator:enhance_by_mean", NAI2_PAPER, tensors=True),
    Method("nai2", f"{_MODELS}.nai2.network:load", NAI2_PAPER, tensors=True, recipe=f"{_MODELS}.nai2.recipe:plan",
           as_published=False, note="tuned here, with a warm-up on synthetic pairs"),
    Method("nai2:paper", f"{_MODELS}.nai2.network:load", NAI2_PAPER, tensors=True,
           recipe=f"{_MODELS}.nai2.recipe:plan_as_printed", shipped="nai2-paper",
           note="the paper's losses on dark photos alone, with a narrower network"),
    Method("progretinex", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
           recipe=f"{_MODELS}.progretinex.recipe:plan", min_side=32, on_host="partly",
           as_published=False, note="tuned here, with wider smoothing and a gamma"),
    Method("progretinex:paper", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
           recipe=f"{_MODELS}.progretinex.recipe:plan_as_published", shipped="progretinex-paper", min_side=32,
           on_host="partly", options={"plain": True}, note="our reading, with the paper's loss and plain division"),
    Method("dawn", f"{_MODELS}.dawn.network:load", "this project", tensors=True, recipe=f"{_MODELS}.dawn.recipe:plan",
           trained_on=("lol", "mit", "sice"), supervised=True),
    *BASELINES,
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
