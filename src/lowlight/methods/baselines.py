"""The registry's entries for other people's enhancers."""

from dataclasses import replace
from functools import partial
from typing import Any

from .method import Method

_ENHANCE = "lowlight.baselines.enhance"
_SPANDREL = f"{_ENHANCE}.from_spandrel"
_MODELS = "lowlight.models"

_NON_COMMERCIAL = "CC BY-NC 4.0"
_UNLICENSED = "none stated"
_SOLVER_LIMIT = 64  # this and the networks' limits keep an image within about 13 GB
_UNCHECKED = "unchecked against real weights"


def _network(name: str, paper: str, licence: str, checkpoint: str, network: str = "", **fields: Any) -> Method:
    """A method whose module has a `load` for its authors' checkpoint. Naming its class makes it trainable."""
    module = f"{_ENHANCE}.{name}"
    network = network and f"{module}:{network}"
    return Method(name, f"{module}:load", paper, licence, True, checkpoint, network=network, **fields)


def _small(method: Method) -> Method:
    """The same network, with the weights that we trained."""
    return replace(
        method, name=f"{method.name}:small", licence="MIT", checkpoint="", shipped=f"{method.name}-small",
        trained_on=("lol",), as_published=False, note="trained here for a few CPU-minutes, on 58 pairs",
    )  # fmt: skip


_supervised = partial(_network, supervised=True)
_from_spandrel = partial(Method, tensors=True, supervised=True, trained_on=("lol",), extra="models", multiple=8)

# fmt: off
_WITHOUT_WEIGHTS = (
    Method("input", f"{_ENHANCE}.identity:enhance", "the dark image itself"),
    Method("gamma", f"{_ENHANCE}.gamma:enhance", "the power 1/2.2"),
    Method("clahe", f"{_ENHANCE}.clahe:enhance", "Zuiderveld 1994"),
    _lime := Method("lime", f"{_ENHANCE}.lime:enhance", "Guo, Li and Ling 2017", max_megapixels=_SOLVER_LIMIT,
                    note="our reading, without denoising"),
    replace(_lime, name="lime:denoised", options={"denoised": True}, note="our reading, with BM3D on the luma"),
    Method("srie", f"{_ENHANCE}.srie:enhance", "Fu et al. 2016", max_megapixels=_SOLVER_LIMIT, note="our reading"),
    Method("jiep", f"{_ENHANCE}.jiep:enhance", "Cai et al. 2017", max_megapixels=_SOLVER_LIMIT),
    _srrm := Method("srrm", f"{_ENHANCE}.srrm:enhance", "Li et al. 2018", max_megapixels=_SOLVER_LIMIT,
                    options={"per_channel": True}, note="our reading, on each channel"),
    replace(_srrm, name="srrm:rgb", note="the same as srrm"),
    replace(_srrm, name="srrm:v", options={}, as_published=False, note="our reading, on HSV's V alone"),
    _npe := Method("npe", f"{_ENHANCE}.npe:enhance", "Wang et al. 2013",
                   note="our reading, with the target histogram that scores nearest its published figure"),
    replace(_npe, name="npe:literal", options={"offset": 1}, as_published=False,
            note="our reading, with that histogram on 0..255"),
    Method("hqec", f"{_ENHANCE}.hqec:enhance", "Zhang et al. 2018", max_megapixels=_SOLVER_LIMIT,
           note="our reading, with low confidence, and without its constraints on edges"),
    _dip := Method("retinexdip", f"{_ENHANCE}.retinexdip:enhance", "Zhao et al. 2022", tensors=True,
                   note="our reading; fitted to each image, so slow"),
    replace(_dip, name="retinexdip:quick", options={"side": 128}, as_published=False,
            note="our reading, fitted at 128×128 in place of 512×512"),
    replace(_dip, name="retinexdip:stretched", options={"stretched": True}, as_published=False,
            note="our reading, with the illumination stretched to 0..1"),
)

_UNSUPERVISED = (
    _network("zerodce", "Guo et al. 2020", _NON_COMMERCIAL, "zerodce/Epoch99.pth", trained_on=("sice",), radius=7),
    _network("zerodcepp", "Li, Guo and Loy 2021", _NON_COMMERCIAL, "zerodcepp/Epoch99.pth", trained_on=("sice",),
             multiple=12),
    _sci := _network("sci", "Ma et al. 2022", "MIT", "sci/medium.pt", trained_on=("lol", "lsrw"), radius=3,
                     note="the same as sci:medium"),
    replace(_sci, name="sci:easy", checkpoint="sci/easy.pt", trained_on=("mit",), note=""),
    replace(_sci, name="sci:medium", note=""),
    replace(_sci, name="sci:difficult", checkpoint="sci/difficult.pt", trained_on=("DARK FACE",), note=""),
    _ruas := _network("ruas", "Liu et al. 2021", _UNLICENSED, "ruas/lol.pt", trained_on=("lol",), radius=17,
                      options={"denoised": True}, note="the same as ruas:lol"),
    replace(_ruas, name="ruas:lol", note="with its denoiser"),
    replace(_ruas, name="ruas:upe", checkpoint="ruas/upe.pt", trained_on=("mit",), options={}, note=""),
    replace(_ruas, name="ruas:dark", checkpoint="ruas/dark.pt", trained_on=("DARK FACE",), options={}, note=""),
    _network("enlightengan", "Jiang et al. 2021", "BSD-style", "enlightengan/200_net_G_A.pth", "EnlightenGAN",
             recipe=f"{_MODELS}.enlightengan:plan", trained_on=("lol", "sice", "RAISE", "Kalantari's HDR"),
             min_side=32, max_megapixels=50, note=_UNCHECKED),
    _pairlie := _network("pairlie", "Fu et al. 2023", _UNLICENSED, "pairlie/PairLIE.pth", trained_on=("lol", "sice"),
                         min_side=2, radius=10),
    replace(_pairlie, name="pairlie:lol", options={"power": 0.14}, note="brighter, as its authors set it for LOL"),
    _network("zeroig", "Shi et al. 2024", _UNLICENSED, "zeroig/LOL.pt", trained_on=("lol",), radius=9,
             note="its authors' released model, not fitted to each image"),
)

_SUPERVISED = (
    _supervised("ldse", "Cai, Gu and Zhang 2018", _UNLICENSED, "ldse/model2.caffemodel", "LDSE", trained_on=("sice",),
                max_megapixels=13, on_host="partly", note="also called SICE; Model 2"),
    _supervised("mbllen", "Lv et al. 2018", "Apache-2.0", "mbllen/Syn_img_lowlight_withnoise.h5", "MBLLEN",
                trained_on=("darkened PASCAL VOC",), min_side=13, radius=23, note="without its final contrast stretch"),
    _retinexnet := _supervised("retinexnet", "Wei et al. 2018", "MIT", "retinexnet/Relight/*.index", "RetinexNet",
                               recipe=f"{_MODELS}.retinexnet:plan", trained_on=("lol", "lolv2-syn"), multiple=8,
                               radius=40, beside="../Decom/*", note=_UNCHECKED),
    replace(_retinexnet, name="retinexnet:port", target=f"{_ENHANCE}.retinexnet:load_port", licence=_UNLICENSED,
            checkpoint="retinexnet-port/Relight/9200.tar", network=f"{_ENHANCE}.retinexnet:Port",
            recipe=f"{_MODELS}.retinexnet:plan_port", as_published=False,
            note="a third party's port: another network, trained again"),
    _small(_retinexnet),
    _gladnet := _supervised("gladnet", "Wang et al. 2018", _UNLICENSED, "gladnet/*.index", "GLADNet",
                            recipe=f"{_MODELS}.gladnet:plan", trained_on=("darkened RAISE",), max_megapixels=13,
                            note=_UNCHECKED),
    _small(_gladnet),
    _supervised("drbn", "Yang et al. 2020", _UNLICENSED, "drbn/model_s1.pt", "DRBN", trained_on=("lolv2",), multiple=4,
                max_megapixels=18, note="its first stage"),
    _supervised("uretinex", "Wu et al. 2022", "MIT, but non-commercial", "uretinex/L_adjust.pth", "URetinex",
                trained_on=("lol",), max_megapixels=24, note="with a fixed ratio, not the reference's"),
    _supervised("iat", "Cui et al. 2022", "Apache-2.0", "iat/best_Epoch_lol_v1.pth", "IAT", trained_on=("lol",),
                max_megapixels=17),
    _from_spandrel("retinexformer", f"{_SPANDREL}:load_retinexformer", "Cai et al. 2023",
                   checkpoint="retinexformer/LOL_v1.pth", network=f"{_SPANDREL}:retinexformer", multiple=4,
                   max_megapixels=4, note=_UNCHECKED),
    _supervised("lytnet", "Brateanu et al. 2024", "MIT", "lytnet/lyt_net_lolv1_320x240.onnx", "LYTNet",
                trained_on=("lol",), multiple=8, max_megapixels=13),
    _cidnet := _from_spandrel("cidnet", f"{_SPANDREL}:load_cidnet", "Yan et al. 2025",
                              checkpoint="cidnet/model.safetensors", network=f"{_SPANDREL}:cidnet", max_megapixels=9,
                              options={"saturated": True}, note=f"with its saturation gain for LOL; {_UNCHECKED}"),
    replace(_cidnet, name="cidnet:plain", options={}, as_published=False, note=f"without that gain; {_UNCHECKED}"),
    _supervised("flol", "Benito et al. 2025", "MIT", "flol/flolv2_all_111439.pt", "FLOL", trained_on=("lolv2",),
                max_megapixels=36),
    _supervised("multinex", "Brateanu et al. 2026", "PolyForm Noncommercial", "multinex/Multinex_LOL-v1.pth",
                "Multinex", trained_on=("lol",), max_megapixels=16),
)
# fmt: on

BASELINES = (*_WITHOUT_WEIGHTS, *_UNSUPERVISED, *_SUPERVISED)
