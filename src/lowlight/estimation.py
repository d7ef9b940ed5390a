"""Running any noise estimator on any image: one wrapper checks, converts and tiles for all."""

import math
from collections.abc import Callable, Iterator
from typing import overload

import numpy as np
import torch

from .methods import Method, get_estimator
from .methods.loading import load_method, working_device
from .models.adaptive.curve import noise_curve
from .support.arrays import check_image, white_level
from .support.devices import has_float64, pick_device
from .support.tensors import check_batch, to_tensor

MAX_SIDE = 3840  # IVHC's own limit. Larger images are measured in tiles, which bounds every method's memory.
STRIPE = 128  # the curve of a larger image comes from evenly spaced stripes of this many rows
GRID = 16  # JPEG's largest block: every tile meets it as the first does
RUN, ROW_STRIDE = 16, 4  # a tile's area that is not constant is counted in runs of pixels, in every so many rows


@overload
def estimate_noise(image: np.ndarray, method: str | Method = ..., *, device: str | torch.device = ...) -> float: ...
@overload
def estimate_noise(
    image: torch.Tensor, method: str | Method = ..., *, device: str | torch.device = ...
) -> torch.Tensor: ...
def estimate_noise(
    image: np.ndarray | torch.Tensor, method: str | Method = "adaptive", *, device: str | torch.device = "auto"
) -> float | torch.Tensor:
    """The standard deviation of an image's noise, in the image's own units.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1, or an N×C×H×W float tensor on 0..1 with
            one or three channels. An image with a side over 3840 pixels is measured in tiles.
        method: An estimator's name from `toolkit methods`. `adaptive` allows for noise that is clipped, correlated or
            dependent on brightness, and needs 16×16 pixels. The published methods assume unclipped white noise.
        device: Where an array is measured: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. A tensor stays on its own.

    Returns:
        For an array, a float: on 0..255 for uint8, 0..65535 for uint16 and 0..1 for floats. For a tensor, N levels of
            its type and on its device.

    Raises:
        UserError: If the method is unknown, or the image is too small for it, has another layout or holds NaN.

    Examples:
        Noise of level 10 on a nearly black image, of which clipping hides a part from `chen`:

        >>> import numpy as np
        >>> from lowlight import estimate_noise
        >>> noisy = np.random.default_rng(0).normal(5, 10, (400, 600, 3)).clip(0, 255).round().astype(np.uint8)
        >>> round(estimate_noise(noisy)), round(estimate_noise(noisy, "chen"))
        (10, 7)
    """
    estimator = get_estimator(method)
    place = working_device(estimator, image.device if isinstance(image, torch.Tensor) else pick_device(device))
    estimate = load_method(estimator, place)
    if isinstance(image, torch.Tensor):
        check_batch(image)
        precise = torch.promote_types(image.dtype, torch.float32)
        parts = (image[:, :, rows, columns].detach().to(place, precise) for rows, columns in _tiles(*image.shape[2:]))
        return _pool(estimate, parts, max(image.shape[2:]) > MAX_SIDE).to(image.device, image.dtype)
    check_image(image)
    dtype = np.float64 if image.dtype == np.float64 and has_float64(place) else np.float32
    parts = (to_tensor(image[tile], place, dtype) for tile in _tiles(*image.shape[:2]))
    return _pool(estimate, parts, max(image.shape[:2]) > MAX_SIDE).item() * white_level(image.dtype)


def estimate_noise_curve(image: np.ndarray, *, device: str | torch.device = "auto") -> np.ndarray:
    """Each channel's noise level against its brightness, as it is seen: after any clipping.

    Args:
        image: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1, of at least 16×16 pixels.
        device: Where it is measured: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.

    Returns:
        A C × points × 2 array of a brightness and a standard deviation, both in the image's own units. There are up to
            12 points, from dark to bright, and each stands for an equal share of the picture.

    Raises:
        UserError: If the image is too small, has another layout or holds NaN.

    Examples:
        Noise that is a tenth of the brightness:

        >>> import numpy as np
        >>> from lowlight import estimate_noise_curve
        >>> ramp = np.tile(np.linspace(0.2, 0.8, 512), (512, 1))
        >>> brightness, level = estimate_noise_curve(np.random.default_rng(0).normal(ramp, ramp / 10))[0].T
        >>> bool(np.allclose(level, brightness / 10, rtol=0.1))
        True
    """
    check_image(image)
    stride = math.ceil(image.shape[0] * image.shape[1] / MAX_SIDE**2)
    rows = np.arange(len(image)) // STRIPE % stride == 0
    batch = to_tensor(image[rows], pick_device(device))
    return noise_curve(batch[0]).cpu().double().numpy() * white_level(image.dtype)


def _tiles(height: int, width: int) -> list[tuple[slice, slice]]:
    def cuts(length: int) -> list[slice]:
        step = math.ceil(length / math.ceil(length / MAX_SIDE) / GRID) * GRID
        return [slice(start, start + step) for start in range(0, length, step)]

    return [(rows, columns) for rows in cuts(height) for columns in cuts(width)]


def _pool(estimate: Callable[[torch.Tensor], torch.Tensor], parts: Iterator[torch.Tensor], tiled: bool) -> torch.Tensor:
    """The root mean square of the tiles' levels, each counting as much as it has area that is not constant."""
    levels, areas = [], []
    for part in parts:
        areas.append(_live_area(part) if tiled else part.new_ones(len(part)))
        with torch.autocast(part.device.type, enabled=False):
            levels.append(areas[-1] if tiled and not areas[-1].any() else estimate(part))
    weights = torch.stack(areas)
    return ((torch.stack(levels).square() * weights).sum(0) / weights.sum(0).clamp(min=1)).sqrt()


def _live_area(batch: torch.Tensor) -> torch.Tensor:
    """For each image, how many runs of pixels vary."""
    runs = batch[:, :, ::ROW_STRIDE].unfold(3, *[min(RUN, batch.shape[3])] * 2)
    return (runs != runs[..., :1]).any(4).any(1).sum((1, 2)).to(batch.dtype)
