"""The registry's entries for other people's enhancers."""

from .method import Method

_ENHANCE = "lowlight.baselines.enhance"

_LIME_PAPER = "Guo, Li and Ling 2017"
_SCI_PAPER = "Ma et al. 2022"
_RUAS_PAPER = "Liu et al. 2021"
_NON_COMMERCIAL = "CC BY-NC 4.0"
_UNLICENSED = "none stated"
_SOLVER_LIMIT = 64

# fmt: off
BASELINES = (
    Method("input", f"{_ENHANCE}.identity:enhance", "the dark image itself"),
    Method("gamma", f"{_ENHANCE}.gamma:enhance", "the power 1/2.2"),
    Method("clahe", f"{_ENHANCE}.clahe:enhance", "Zuiderveld 1994"),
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
)
# fmt: on
