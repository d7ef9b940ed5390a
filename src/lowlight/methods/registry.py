"""Every built-in method, by name. A method's code is imported on first use."""

from importlib.metadata import entry_points

from .baselines import BASELINES
from .method import Method

ENTRY_POINT_GROUP = "lowlight.enhancers"

NAI2_PAPER = "Liu, Gao, Fan and Liu, NAI2"
RETINEX_PAPER = "Wang et al. 2019, Progressive Retinex"

_NOISE = "lowlight.baselines.noise"
_MODELS = "lowlight.models"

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
    Method("ii", f"{_MODELS}.nai2.interpolator:enhance_by_mean", NAI2_PAPER, tensors=True),
    Method("nai2", f"{_MODELS}.nai2.network:load", NAI2_PAPER, tensors=True, recipe=f"{_MODELS}.nai2.recipe:plan",
           as_published=False, note="tuned here, with a warm-up on synthetic pairs"),
    Method("progretinex", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
           recipe=f"{_MODELS}.progretinex.recipe:plan", min_side=32,
           as_published=False, note="tuned here, with wider smoothing and a gamma"),
    Method("progretinex:paper", f"{_MODELS}.progretinex.pipeline:load", RETINEX_PAPER, tensors=True,
           recipe=f"{_MODELS}.progretinex.recipe:plan", min_side=32, options={"plain": True},
           note="our reading, with the paper's plain division"),
    Method("dawn", f"{_MODELS}.dawn.network:load", "this project", tensors=True, recipe=f"{_MODELS}.dawn.recipe:plan"),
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
