"""Running any enhancer on any image: one wrapper converts, pads, calls, clamps and crops for all."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from .methods import ENHANCERS, Enhancer, get_enhancer
from .support.arrays import LUMA, check_image, from_float
from .support.errors import UserError
from .support.tensors import check_batch, pick_device, to_array, to_tensor
from .support.tiles import pad_to_multiple

Image = TypeVar("Image", np.ndarray, torch.Tensor)

MAX_STRENGTH = 2.0
FAR_PAST_WHITE = 4.0  # more than noise adds to 0..1: such floats are on another scale


def enhance(
    image: Image,
    method: str | Enhancer = "dawn",
    *,
    weights: str | os.PathLike[str] | None = None,
    strength: float | None = None,
    device: str | torch.device = "auto",
) -> Image:
    """Brighten a dark image. The result has the input's shape, dtype and kind.

    `image` is an H×W or H×W×3 RGB array (uint8, uint16, or floats on 0..1), which is processed on `device`, or an
    N×C×H×W float tensor on 0..1, which stays where it is. `weights` replaces the method's own. `strength`, for `dawn`,
    runs from 0 (no brightening) through 1 (the default) to 2.

    >>> enhance(np.full((4, 4, 3), 20, np.uint8), "ii")[0, 0].tolist()
    [133, 133, 133]
    """
    enhancer = get_enhancer(method) if isinstance(method, str) else method
    if isinstance(image, torch.Tensor):
        check_batch(image)
        enhancer.check_size(*image.shape[2:])
        function = load_enhancer(enhancer, weights, image.device, strength)
        return _run(enhancer, function, image.float()).to(image.dtype)
    check_image(image)
    enhancer.check_size(*image.shape[:2])
    place = pick_device(device)
    function = load_enhancer(enhancer, weights, place, strength)
    bright = _run(enhancer, function, to_tensor(image, place if enhancer.tensors else "cpu"))
    return np.ascontiguousarray(from_float(to_array(bright), image.dtype)).reshape(image.shape)


def load_enhancer(
    enhancer: Enhancer, weights: str | os.PathLike[str] | None, device: torch.device, strength: float | None = None
) -> Callable[..., Any]:
    """The method's bare function or network, ready to call. Call it early to learn that something is missing."""
    if weights is not None and not (enhancer.checkpoint or enhancer.shipped):
        raise UserError(f"{enhancer.name} has no weights: leave --weights out")
    path = enhancer.weights() if weights is None else Path(weights)
    function: Callable[..., Any]
    if path is None:
        function = functools.partial(enhancer.load(), **enhancer.options)
    elif not path.is_file():
        raise UserError(f"the weights {path} are not a file: check the path")
    else:
        options = tuple(enhancer.options.items())
        function = _load_network(enhancer.load(), path.resolve(), path.stat().st_mtime_ns, options, device)
    if strength is None:
        return function
    if "strength" not in inspect.signature(getattr(function, "forward", function)).parameters:
        raise UserError(f"{enhancer.name} has no strength to set: leave --strength out, or use dawn")
    if not 0 <= strength <= MAX_STRENGTH:
        raise UserError(f"the strength must be from 0 to {MAX_STRENGTH:g}, not {strength:g}")
    return functools.partial(function, strength=strength)


@functools.lru_cache(maxsize=8)
def _load_network(
    load: Callable[..., torch.nn.Module], path: Path, _modified: int, options: tuple, device: torch.device
) -> torch.nn.Module:
    return load(path, **dict(options)).to(device).eval().requires_grad_(False)


@torch.no_grad()
def _run(enhancer: Enhancer, function: Callable[..., Any], batch: torch.Tensor) -> torch.Tensor:
    lowest, highest = batch.permute(0, 2, 3, 1).aminmax()
    if not (lowest.isfinite() and highest.isfinite()):
        raise UserError("the image holds NaN or infinity: replace those values first")
    if highest > FAR_PAST_WHITE:
        raise UserError(
            f"a float image must be on 0..1, but this one reaches {highest:g}: divide it by its white level"
        )
    _, channels, height, width = batch.shape
    dark = (batch if lowest >= 0 and highest <= 1 else batch.clamp(0, 1)).expand(-1, 3, -1, -1)
    dark = pad_to_multiple(dark, enhancer.multiple, at_least=enhancer.min_side)
    if enhancer.tensors:
        bright = function(dark)
    else:
        # A copy, so that a function which works in place cannot change the caller's image.
        results = [function(to_array(one[None]).copy()) for one in dark]
        bright = torch.cat([to_tensor(result, batch.device) for result in results])
    if bright.shape != dark.shape:
        got, wanted = ("×".join(map(str, x.permute(0, 2, 3, 1).shape[1:])) for x in (bright, dark))
        raise UserError(f"{enhancer.name} returned a {got} image for a {wanted} one: it must keep the size")
    if (mean := bright.mean()).isnan():
        raise UserError(f"{enhancer.name} returned NaN for this image: check its weights, or use another method")
    if mean > FAR_PAST_WHITE and enhancer.name not in ENHANCERS:
        raise UserError(f"{enhancer.name} returned floats with a mean of {mean:.0f}: they must be on 0..1")
    bright = bright[..., :height, :width].clamp(0, 1)
    return bright if channels == 3 else (bright * bright.new_tensor(LUMA).view(1, 3, 1, 1)).sum(1, True).clamp_(0, 1)
