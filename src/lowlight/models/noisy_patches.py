"""The synthetic patches on which a denoiser for unknown cameras is trained."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..support.arrays import to_float
from ..synth.camera.presets import REDUCED
from ..training.batches import BatchSource, mixture, synthetic_patches

# The commonest case: a dark 8-bit frame with a few grey levels of noise.
DARK_FRAME = replace(
    REDUCED,
    exposure=(0.008, 0.12),
    sigma_s=(0.001, 0.011),
    sigma_c=(0.00006, 0.0008),
    noise_follows_exposure=0.2,
    channel_correlation=(0.1, 0.9),
    jpeg_share=0.15,
    jpeg_quality=(88, 98),
)
# From this a network learns to leave a clean photo's texture alone.
GOOD_LIGHT = replace(DARK_FRAME, exposure=(0.05, 1), sigma_s=(0.0002, 0.006), sigma_c=(0.00002, 0.0005), jpeg_share=0.4)


def many_cameras(photos: Sequence[np.ndarray], size: int) -> BatchSource:
    """Reduced photos, half of them dark frames."""
    wide = replace(
        REDUCED, exposure=(0.015, 0.7), sigma_s=(0.001, 0.05), sigma_c=(0.0001, 0.006), jpeg_quality=(75, 98)
    )
    cameras, sources = (wide, DARK_FRAME, DARK_FRAME, wide, DARK_FRAME, GOOD_LIGHT), varied_photos(photos, size)
    return mixture(*(synthetic_patches(sources, camera, size) for camera in cameras))


def varied_photos(photos: Sequence[np.ndarray], size: int) -> list[np.ndarray]:
    """The photos, with copies at other scales and with black shadows. None of the copies is smaller than `size`."""
    scaled = [rescale(np.rot90(photo, n), scale) for n, photo in enumerate(photos) for scale in (0.6, 1.8)]
    # Night skies and backdrops, which must stay black however noisy they are.
    crushed = [(np.maximum(photo, level := int(np.median(photo))) - level) for photo in photos[::3]]
    return [*photos, *crushed, *(photo for photo in scaled if min(photo.shape[:2]) >= size)]


def with_noise_free(pairs: BatchSource) -> BatchSource:
    """Batches that have `dark`. If the source lacks it, it is `clean` under the curve that fits `low` best."""

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        batch = pairs(rng, count)
        return batch if "dark" in batch else batch | {"dark": noise_free(batch["low"], batch["clean"])}

    return draw


def noise_free(low: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """N×H×W×3 pairs -> each channel of `clean` under the cubic that brings it nearest to `low`."""
    y, x = (to_float(images, np.float64).reshape(len(images), -1, 3).transpose(0, 2, 1) for images in (low, clean))
    x = x - x.mean(2, keepdims=True)
    powers = np.stack([np.ones_like(x), x, x * x, x * x * x], 3)
    fitted = powers @ np.linalg.solve(powers.mT @ powers + 1e-3 * np.eye(4), powers.mT @ y[..., None])
    return fitted[..., 0].transpose(0, 2, 1).reshape(low.shape).clip(0, 1).astype(np.float32)


def rescale(photo: np.ndarray, scale: float) -> np.ndarray:
    """Smaller copies are sharper and free of JPEG blocks; larger ones are as smooth as rooms and full-size photos."""
    if scale < 1:
        return cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    height, width = photo.shape[:2]
    middle = photo[height // 6 : -(height // 6), width // 6 : -(width // 6)]
    return cv2.resize(cv2.bilateralFilter(middle, 5, 12, 2), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
