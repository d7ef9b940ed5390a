"""Running any enhancer on any image: one wrapper converts, pads, calls, clamps and crops for all."""

import functools
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar

import numpy as np
import torch

from .methods import Method, MethodLike, get_enhancer, importable
from .ops.tiles import pad_to_multiple, tiled
from .support.arrays import FAR_PAST_WHITE, LUMA, check_image, from_float
from .support.errors import UserError
from .support.tensors import check_batch, pick_device, seeded, to_array, to_tensor
from .training.weights import is_ours, restore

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
    an H×W×3 float32 array, or a torch module. `weights` replaces the method's own. `strength`, for `dawn`,
    runs from 0 (no brightening) through 1 (the default) to 2.

    >>> enhance(np.full((4, 4, 3), 20, np.uint8), "ii")[0, 0].tolist()
    [133, 133, 133]
    """
    enhancer = get_enhancer(method).with_weights(weights)
    if isinstance(image, torch.Tensor):
        check_batch(image)
        enhancer.check_size(*image.shape[2:])
        return _run(enhancer, image.float(), image.device, strength).to(image.dtype)
    check_image(image)
    enhancer.check_size(*image.shape[:2])
    bright = _run(enhancer, to_tensor(image), pick_device(device), strength)
    return np.ascontiguousarray(from_float(to_array(bright), image.dtype)).reshape(image.shape)


def load_enhancer(enhancer: Method, device: torch.device, strength: float | None = None) -> Callable[..., Any]:
    """The method's bare function or network, ready to call. Call it early to learn that something is missing."""
    function, path = enhancer.load(), enhancer.weights()
    if isinstance(function, torch.nn.Module):
        function.to(device)
    elif path is None:
        function = functools.partial(function, **enhancer.options)
    elif not path.is_file():
        raise UserError(f"the weights {path} are not a file: check the path")
    else:
        version = (status := path.stat()).st_ino, status.st_ctime_ns, status.st_mtime_ns
        options = tuple(enhancer.options.items())
        if enhancer.network and is_ours(path):
            function, options = restore, (("method", enhancer.family), ("build", resolve_name(enhancer.network)))
        function = _load_network(function, path.resolve(), version, options, device)
    if strength is None:
        return function
    if "strength" not in inspect.signature(getattr(function, "forward", function)).parameters:
        raise UserError(f"{enhancer.name} has no strength to set: leave `strength` out, or use dawn")
    if not 0 <= strength <= MAX_STRENGTH:
        raise UserError(f"the strength must be from 0 to {MAX_STRENGTH:g}, not {strength:g}")
    return functools.partial(function, strength=strength)


@functools.lru_cache(maxsize=8)
def _load_network(
    load: Callable[..., torch.nn.Module], path: Path, _version: tuple, options: tuple, device: torch.device
) -> torch.nn.Module:
    with seeded(0):  # building a network draws its first weights
        return load(path, **dict(options)).to(device).eval().requires_grad_(False)


@contextmanager
def _evaluating(function: Callable[..., Any]) -> Iterator[None]:
    """A user's network may be in the middle of its training, so it gets its mode back."""
    training = [part for part in function.modules() if part.training] if isinstance(function, torch.nn.Module) else []
    for part in training:
        part.training = False
    try:
        yield
    finally:
        for part in training:
            part.training = True


@torch.no_grad()
def _run(enhancer: Method, batch: torch.Tensor, device: torch.device, strength: float | None) -> torch.Tensor:
    function = load_enhancer(enhancer, device, strength)
    tensors = enhancer.tensors or isinstance(function, torch.nn.Module)
    _, channels, height, width = batch.shape
    dark = batch.to(device) if tensors else batch
    lowest, highest = dark.permute(0, 2, 3, 1).aminmax()
    dark = (dark if lowest >= 0 and highest <= 1 else dark.clamp(0, 1)).expand(-1, 3, -1, -1)
    dark = pad_to_multiple(dark, enhancer.multiple, at_least=enhancer.min_side)
    # Other people's code gets a copy, so that working in place cannot change the caller's image.
    with importable(enhancer.home), _evaluating(function):
        if enhancer.radius is not None:
            bright = tiled(function, dark, tile=TILE, margin=enhancer.radius)
        elif tensors:
            bright = function(dark if enhancer.family else dark.clone(memory_format=torch.contiguous_format))
        else:
            bright = torch.cat([to_tensor(function(to_array(one[None]).copy()), batch.device) for one in dark])
    if bright.shape != dark.shape:
        got, wanted = ("×".join(map(str, x.permute(0, 2, 3, 1).shape[1:])) for x in (bright, dark))
        raise UserError(f"{enhancer.name} returned a {got} image for a {wanted} one: it must keep the size")
    if (mean := bright.mean()).isnan():
        raise UserError(f"{enhancer.name} returned NaN for this image: check its weights, or use another method")
    if mean > FAR_PAST_WHITE and not enhancer.family:
        raise UserError(f"{enhancer.name} returned floats with a mean of {mean:.0f}: they must be on 0..1")
    bright = bright[..., :height, :width].clamp(0, 1)
    return bright if channels == 3 else (bright * bright.new_tensor(LUMA).view(1, 3, 1, 1)).sum(1, True).clamp_(0, 1)
