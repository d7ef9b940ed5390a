"""Batches of patches in memory, as many as a training run wants."""

import os
from collections.abc import Collection, Iterable

import numpy as np

from ..data.images import read_scene
from ..datasets import Dataset, Source, clean_photos
from ..support.arrays import check_image, convert
from ..support.errors import UserError
from .camera import Camera
from .camera.drawing import draw_captures, place_lamps
from .profiles import CameraLike, load_camera
from .rendering import Renderer

MAX_PATCH = 2048
Photo = str | os.PathLike[str] | np.ndarray


def check_patch(patch: int) -> None:
    """Refuse a patch size outside the limits."""
    if not 2 <= patch <= MAX_PATCH:
        raise UserError(f"the patch size is {patch}: it must be from 2 to {MAX_PATCH}")


def read_source(path: str | os.PathLike[str], camera: Camera) -> np.ndarray:
    """Eq. 8 darkens a photo as it is displayed, so it has no use for a RAW file's highlights."""
    return read_scene(path, raw_as_light=not camera.is_eq8)


def load_photo(photo: Photo, patch: int, camera: Camera) -> np.ndarray:
    """A source photo as H×W×3, large enough for the patch: uint8, or float32 for a file of linear light."""
    if isinstance(photo, np.ndarray):
        check_image(image := photo)
    else:
        image = read_source(photo, camera)
    if min(image.shape[:2]) < patch:
        name, size = "a photo" if image is photo else photo, f"{image.shape[1]}×{image.shape[0]}"
        raise UserError(f"{name} is {size}, smaller than the {patch}×{patch} patch: remove it or lower `patch`")
    if image is photo or image.dtype.kind != "f":
        image = convert(image, np.uint8)
    return np.require(np.dstack([image] * 3) if image.ndim == 2 else image, requirements=["C", "W"])


def _window(photo: np.ndarray, patch: int, most: int, rng: np.random.Generator) -> tuple[np.ndarray, tuple[int, int]]:
    """A part of the photo of at most this many bytes, and its corner."""
    if photo.nbytes <= most:
        return photo, (0, 0)
    height, width = (max(patch, int(size * (most / photo.nbytes) ** 0.5)) for size in photo.shape[:2])
    y, x = rng.integers(np.subtract(photo.shape[:2], (height, width)) + 1)
    return photo[y : y + height, x : x + width].copy(), (y, x)


class PatchSampler:
    """Synthesises batches from photos that it holds in memory. A batch depends only on the seed and its index.

    `photos` is a dataset, its name or folder, or a list of paths or arrays. A photo that is larger than its share of
    `memory` (bytes) is held as a random window.

    >>> sampler = PatchSampler([np.full((80, 80, 3), 128, np.uint8)], "generic", patch=64)
    >>> sampler.batch(index=0, size=16)["low"].shape
    (16, 64, 64, 3)
    """

    def __init__(
        self,
        photos: Source | Iterable[Photo],
        camera: CameraLike = "generic",
        *,
        patch: int = 64,
        seed: int = 0,
        also: Collection[str] = ("dark",),
        memory: int = 4_000_000_000,
    ) -> None:
        check_patch(patch)
        self.renderer, self.patch, self.seed = Renderer(load_camera(camera), also), patch, seed
        found = clean_photos(photos).files if isinstance(photos, str | os.PathLike | Dataset) else list(photos)
        if not found:
            raise UserError("there are no photos to cut patches from: give at least one")
        rng, share = np.random.default_rng(seed), memory // len(found)
        loaded = (load_photo(one, patch, self.renderer.camera) for one in found)
        self.photos, corners = zip(*(_window(photo, patch, share, rng) for photo in loaded), strict=True)
        self._corners = np.array(corners)
        self._sizes = np.array([photo.shape[:2] for photo in self.photos])

    def batch(self, index: int, size: int) -> dict[str, np.ndarray]:
        """The columns of a patch set for `size` new patches, but with `dark` as float32 on 0..1."""
        rng, patch = np.random.default_rng([self.seed, index]), self.patch
        sources = rng.integers(len(self.photos), size=size)
        heights, widths = self._sizes[sources].T
        ys, xs = rng.integers(heights - patch + 1), rng.integers(widths - patch + 1)
        captures = draw_captures(self.renderer.camera, rng, size)
        place_lamps(captures, ys, xs, heights, widths)
        cut = self.renderer.cut
        tiles = [
            cut(self.photos[source], ys[n : n + 1], xs[n : n + 1], patch, patch) for n, source in enumerate(sources)
        ]
        places = {"source": sources, "y": ys + self._corners[sources, 0], "x": xs + self._corners[sources, 1]}
        return self._render(tiles, captures) | self.renderer.describe(captures) | places

    def _render(self, tiles: list[np.ndarray], captures: np.ndarray) -> dict[str, np.ndarray]:
        """The engine takes linear and displayed tiles apart."""
        linear = np.array([tile.dtype.kind == "f" for tile in tiles])
        groups = [rows for rows in map(np.flatnonzero, (linear, ~linear)) if len(rows)]
        parts = [self.renderer.render(np.concatenate([tiles[n] for n in rows]), captures[rows]) for rows in groups]
        if len(parts) == 1:
            return parts[0]
        order = np.argsort(np.concatenate(groups))
        return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
