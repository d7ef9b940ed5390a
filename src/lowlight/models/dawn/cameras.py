"""The synthetic patches on which `dawn`'s denoiser is trained: `generic`, and what a folder of photos adds to it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...support.arrays import from_float, to_float
from ...synth.camera import modes
from ...synth.camera.presets import GENERIC, REDUCED
from ...training.batches import BatchSource, mixture, synthetic_patches
from ..noisy_patches import DARK_FRAME, GOOD_LIGHT, rescale, varied_photos

FULL_SIZE = 1.8  # how much a reduced photo is enlarged to stand for one at its full size
ZOOM = (1.2, 2.5)
GRAIN_LEVELS, GRAIN_SIZES = (0.7, 6), (0.3, 1.3)  # deviations: in grey levels, and of its blur in pixels
STUCK_SHARE, MOST_STUCK = 0.1, 4  # of the patches, and pixels in each

# A camera's own JPEG: soft, with coarse noise that its noise reduction has left.
_JPEG = replace(
    REDUCED,
    exposure=(0.15, 1),
    highlights=(1, 8),
    softness=(0.5, 2.4),
    colour_matrix=(1.2, 2),
    sigma_s=(0.008, 0.06),
    sigma_c=(0.0002, 0.006),
    black_red=(0, 0),
    black_green=(0, 0),
    black_blue=(0, 0),
    aliasing=(1, 1),
    reduction=(0, 0.1),
    luma_denoise=(0, 2.2),
    chroma_denoise=(0, 7),
    sharpening=(0, 1),
    jpeg_share=0.85,
    jpeg_quality=(78, 99),
)
_DARK_JPEG = replace(
    _JPEG,
    exposure=(0.005, 0.15),
    softness=(0.5, 3.5),
    sigma_s=(0.003, 0.03),
    sigma_c=(0.0002, 0.004),
    hot_pixels=(0, 0.0003),
    reduction=(0, 0.6),
    blotches=(0, 2),
    jpeg_share=0.7,
    jpeg_quality=(60, 98),
)
_FINISHED = modes.mixture([_DARK_JPEG, DARK_FRAME, GOOD_LIGHT], [1, 2.5, 1.5])


def any_camera(photos: Sequence[np.ndarray], size: int) -> BatchSource:
    """Batches of `low` and `dark`, from well-exposed photos."""
    varied = varied_photos(photos, size)
    smooth = [*(rescale(photo, FULL_SIZE) for photo in photos), *photos[::2]]
    generic, finished = (synthetic_patches(varied, camera, size) for camera in (GENERIC, _FINISHED))
    jpeg, zoomed = synthetic_patches(smooth, _JPEG, size), _zoomed(synthetic_patches(varied, _DARK_JPEG, size))
    grainy = _with_any_grain(synthetic_patches(smooth, DARK_FRAME, size))
    return _with_stuck_pixels(mixture(*[generic] * 10, *[finished] * 10, *[jpeg] * 7, *[grainy] * 4, zoomed))


def _zoomed(patches: BatchSource) -> BatchSource:
    """Digital zoom enlarges the noise too, until it looks like texture."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        batch = patches(rng, count)
        for row, zoom in enumerate(rng.uniform(*ZOOM, count)):
            for images in batch["low"], batch["dark"]:
                size = images.shape[1]
                part = to_float(images[row, : round(size / zoom), : round(size / zoom)])
                enlarged = cv2.resize(part, (size, size), interpolation=cv2.INTER_CUBIC)
                images[row] = from_float(enlarged.clip(0, 1), images.dtype)
        return {name: batch[name] for name in ("low", "dark")}

    return draw


def _with_any_grain(patches: BatchSource) -> BatchSource:
    """Noise of a random spectrum, for processing that no camera here models and that would pass for texture."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        dark = patches(rng, count)["dark"]
        grain = np.empty_like(dark)
        for one in grain:
            luma, chroma = (_grain(rng, (*dark.shape[1:3], channels)) for channels in (1, 3))
            level = np.exp(rng.uniform(*np.log(GRAIN_LEVELS))) / 255
            one[:] = level * (rng.uniform(0.3, 1) * luma + rng.uniform(0, 0.9) * chroma)
        return {"low": from_float(dark + grain, np.uint8), "dark": dark}

    return draw


def _grain(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Fine and coarse noise in any proportion, with a deviation of 1. Less than none of the coarse is sharpening."""
    white = rng.standard_normal((2, *shape), np.float32)
    white *= 1 + rng.uniform(0, 0.3) * white**2
    across, down = rng.uniform(*GRAIN_SIZES) * np.exp(rng.normal(0, 0.15, 2))
    fine = cv2.GaussianBlur(white[0], (0, 0), across, sigmaY=down)
    coarse = cv2.GaussianBlur(fine, (0, 0), rng.uniform(1, 4))
    grain = fine + rng.uniform(-0.8, 2.5) * coarse + rng.uniform(0, 0.2) * fine.std() * white[1].squeeze()
    return grain.reshape(shape) / grain.std()


def _with_stuck_pixels(patches: BatchSource) -> BatchSource:
    """Hot pixels that no demosaic has spread. Each has one colour, so that a star or a glint is not taken for one."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        batch = patches(rng, count)
        low = batch["low"]
        rows = np.flatnonzero(rng.random(count) < STUCK_SHARE).repeat(MOST_STUCK)
        places = (rows, *(rng.integers(side, size=len(rows)) for side in low.shape[1:]))
        low[places] = np.maximum(low[places], from_float(rng.uniform(0.2, 1.5, len(rows)), low.dtype))
        return batch

    return draw
