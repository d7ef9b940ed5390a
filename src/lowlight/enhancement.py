"""Running any enhancer on any image: one wrapper converts, pads, calls, clamps and crops for all."""

import functools
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import torch

from .methods import Method, MethodLike, get_enhancer, importable
from .methods.loading import load_method, takes_tensors, working_device
from .ops.networks import call_padded, check_size, first_output
from .ops.tiles import pad_to_multiple, tiled, within_memory
from .support.arrays import FAR_PAST_WHITE, LUMA, check_image
from .support.devices import CPU, pick_device
from .support.errors import UserError
from .support.tensors import (
    check_batch,
    evaluating,
    repeatable_convolutions,
    share_pixels,
    to_array,
    to_image,
    to_tensor,
)

Image = TypeVar("Image", np.ndarray, torch.Tensor)

MOST = 2.0  # of `strength` and of `shadows`
TILE = 512  # pixels: its features stay near a processor's cache, and a 600×400 photo is not cut


def enhance(
    image: Image,
    method: MethodLike = "dawn",
    *,
    weights: str | os.PathLike[str] | None = None,
    strength: float | None = None,
    shadows: float | None = None,
    device: str | torch.device = "auto",
) -> Image:
    """Brighten a dark image.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1, or an N×C×H×W float tensor on 0..1 with
            one or three channels.
        method: A name from `toolkit methods`, a function of an H×W×3 float32 array, a torch module, or
            `module:Class@weights`.
        weights: A file that replaces the method's own weights.
        strength: How far `dawn` brightens, from 0, which only denoises, through 1, the default, to 2.
        shadows: How far `dawn` opens the shadows. With 0 the whole photo has one curve, with 1, the default, backlit
            photos are opened, and from there to 2 any photo is.
        device: Where an array is processed: "auto", "cpu", "cuda", "cuda:N" or "mps". A tensor stays where it is.

    Returns:
        The bright image, with the input's shape, dtype and kind.

    Raises:
        UserError: If the image is not one of those, or the method is unknown or lacks a setting that was given.

    Examples:
        >>> enhance(np.full((4, 4, 3), 20, np.uint8), "ii")[0, 0].tolist()
        [133, 133, 133]
    """
    enhancer, settings = get_enhancer(method).with_weights(weights), {"strength": strength, "shadows": shadows}
    if isinstance(image, torch.Tensor):
        check_batch(image)
        enhancer.check_size(*image.shape[2:])
        return _run(enhancer, image.float(), image.device, settings).to(image.device, image.dtype)
    return enhance_arrays([image], enhancer, pick_device(device), **settings)[0]


def enhance_arrays(
    images: Sequence[np.ndarray], enhancer: Method, device: torch.device, **settings: float | None
) -> list[np.ndarray]:
    """`enhance` for arrays of one shape, which go to the device as one batch."""
    for image in images:
        check_image(image)
        enhancer.check_size(*image.shape[:2])
    place, own = working_device(enhancer, device), images[0].dtype
    # As floats, a large photo takes more memory than all the rest of the work.
    lean = place == CPU and getattr(load_method(enhancer, CPU), "takes_integers", False)
    lean = lean and own.kind == "u" and all(image.dtype == own and image.ndim == 3 for image in images)
    tensors = [share_pixels(image) if lean else to_tensor(image, place) for image in images]
    bright = _run(enhancer, torch.cat(tensors) if len(images) > 1 else tensors[0], device, settings)
    return [to_image(one, image.dtype).reshape(image.shape) for image, one in zip(images, bright.split(1), strict=True)]


def load_enhancer(enhancer: Method, device: torch.device, **settings: float | None) -> Callable[..., Any]:
    """The method's bare function or network, ready to call. Call it early to learn that something is missing."""
    function = load_method(enhancer, device)
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        if name not in inspect.signature(getattr(function, "forward", function)).parameters:
            raise UserError(f"{enhancer.name} has no {name} to set: leave `{name}` out, or use dawn as it is shipped")
        if not 0 <= value <= MOST:
            raise UserError(f"the {name} must be from 0 to {MOST:g}, not {value:g}")
    return functools.partial(function, **given) if given else function


@torch.no_grad()
def _run(
    enhancer: Method, batch: torch.Tensor, device: torch.device, settings: Mapping[str, float | None]
) -> torch.Tensor:
    place = working_device(enhancer, device)
    function = load_enhancer(enhancer, place, **settings)
    _, channels, height, width = batch.shape
    dark = batch.to(place)
    if not dark.is_floating_point():
        return within_memory(function, dark)
    lowest, highest = dark.permute(0, 2, 3, 1).aminmax()
    dark = (dark if lowest >= 0 and highest <= 1 else dark.clamp(0, 1)).expand(-1, 3, -1, -1)
    dark = pad_to_multiple(dark, enhancer.multiple, at_least=enhancer.min_side)
    with importable(enhancer.home), evaluating(function), repeatable_convolutions():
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
