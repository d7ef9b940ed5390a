"""Running any enhancer on any image: one wrapper converts, pads, calls, clamps and crops for all."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from .methods import Method, MethodLike, get_enhancer, importable
from .methods.loading import load_method, takes_tensors, working_device
from .ops.networks import call_padded, check_size, first_output
from .ops.tiles import pad_to_multiple, tiled, within_memory
from .support.arrays import FAR_PAST_WHITE, LUMA, check_image, from_float
from .support.devices import pick_device
from .support.errors import UserError
from .support.tensors import check_batch, evaluating, to_array, to_tensor

Image = TypeVar("Image", np.ndarray, torch.Tensor)

MAX_STRENGTH = 2.0
TILE = 384  # pixels: its features stay near a processor's cache


def enhance(
    image: Image,
    method: MethodLike = "dawn",
    *,
    weights: str | os.PathLike[str] | None = None,
    strength: float | None = None,
    device: str | torch.device = "auto",
) -> Image:
    """Brighten a dark image. The result has the input's shape, dtype and kind.

    `image` is an H×W or H×W×3 RGB array (uint8, uint16, or floats on 0..1), which is processed on `device`, or an
    N×C×H×W float tensor on 0..1, which stays where it is. `method` is a name from `toolkit methods`, a function of
    an H×W×3 float32 array, or a torch module. It may also be `module:Class@weights`. `weights` replaces the
    method's own. `strength`, for `dawn`, runs from 0 (no brightening) through 1 (the default) to 2.

    >>> enhance(np.full((4, 4, 3), 20, np.uint8), "ii")[0, 0].tolist()
    [133, 133, 133]
    """
    enhancer = get_enhancer(method).with_weights(weights)
    if isinstance(image, torch.Tensor):
        check_batch(image)
        enhancer.check_size(*image.shape[2:])
        return _run(enhancer, image.float(), image.device, strength).to(image.device, image.dtype)
    return enhance_arrays([image], enhancer, pick_device(device), strength)[0]


def enhance_arrays(
    images: Sequence[np.ndarray], enhancer: Method, device: torch.device, strength: float | None = None
) -> list[np.ndarray]:
    """`enhance` for arrays of one shape, which go to the device as one batch."""
    for image in images:
        check_image(image)
        enhancer.check_size(*image.shape[:2])
    batch = to_tensor(images[0]) if len(images) == 1 else torch.cat([to_tensor(image) for image in images])
    bright = _run(enhancer, batch, device, strength).cpu()
    return [
        np.ascontiguousarray(from_float(to_array(result), image.dtype)).reshape(image.shape)
        for image, result in zip(images, bright.split(1), strict=True)
    ]


def load_enhancer(enhancer: Method, device: torch.device, strength: float | None = None) -> Callable[..., Any]:
    """The method's bare function or network, ready to call. Call it early to learn that something is missing."""
    function = load_method(enhancer, device)
    if strength is None:
        return function
    if "strength" not in inspect.signature(getattr(function, "forward", function)).parameters:
        raise UserError(f"{enhancer.name} has no strength to set: leave `strength` out, or use dawn")
    if not 0 <= strength <= MAX_STRENGTH:
        raise UserError(f"the strength must be from 0 to {MAX_STRENGTH:g}, not {strength:g}")
    return functools.partial(function, strength=strength)


@torch.no_grad()
def _run(enhancer: Method, batch: torch.Tensor, device: torch.device, strength: float | None) -> torch.Tensor:
    place = working_device(enhancer, device)
    function = load_enhancer(enhancer, place, strength)
    _, channels, height, width = batch.shape
    dark = batch.to(place)
    lowest, highest = dark.permute(0, 2, 3, 1).aminmax()
    dark = (dark if lowest >= 0 and highest <= 1 else dark.clamp(0, 1)).expand(-1, 3, -1, -1)
    dark = pad_to_multiple(dark, enhancer.multiple, at_least=enhancer.min_side)
    with importable(enhancer.home), evaluating(function):
        bright = within_memory(functools.partial(_call, enhancer, function), dark)
    if (mean := bright.mean()).isnan():
        raise UserError(f"{enhancer.name} returned NaN for this image: check its weights, or use another method")
    if mean > FAR_PAST_WHITE and not enhancer.family:
        raise UserError(f"{enhancer.name} returned floats with a mean of {mean:.0f}: they must be on 0..1")
    bright = bright[..., :height, :width].clamp(0, 1)
    return bright if channels == 3 else (bright * bright.new_tensor(LUMA).view(1, 3, 1, 1)).sum(1, True).clamp_(0, 1)


def _call(enhancer: Method, function: Callable[..., Any], dark: torch.Tensor) -> torch.Tensor:
    """Other people's code gets a copy, so that working in place cannot change the caller's image."""
    if enhancer.radius is not None:
        bright = tiled(function, dark, tile=TILE, margin=enhancer.radius)
    elif not takes_tensors(enhancer):
        bright = torch.cat([to_tensor(first_output(function(to_array(one).copy()))) for one in dark.split(1)])
    else:
        bright = function(dark) if enhancer.family else call_padded(function, dark).float()
    check_size(bright, dark, enhancer.name)
    return bright
