"""Batches of patches in memory, as many as a training run wants."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..data import images
from ..data.transparency import fill_hidden, visible_corners
from ..datasets import Dataset, Source, clean_photos
from ..support.arrays import check_image, convert
from ..support.errors import UserError
from ..support.wording import size_of
from .camera import Camera
from .camera.drawing import draw_captures, place_lamps
from .profiles import CameraLike, load_camera
from .rendering import Renderer

MAX_PATCH = 2048
MOST_CORNERS = 2**18
Photo = str | os.PathLike[str] | np.ndarray


def check_patch(patch: int) -> None:
    """Refuse a patch size outside the limits."""
    if not 2 <= patch <= MAX_PATCH:
        raise UserError(f"the patch size is {patch}: it must be from 2 to {MAX_PATCH}")


def list_photos(photos: Source | Iterable[Photo], bits: int | None) -> tuple[list[Any], int | None]:
    """The paths or arrays that patches are cut from, and their `bits`, which a Dataset may already state."""
    found = clean_photos(photos).files if isinstance(photos, str | os.PathLike | Dataset) else list(photos)
    if not found:
        raise UserError("there are no photos to cut patches from: give at least one")
    return found, bits or (photos.items[0].bits if isinstance(photos, Dataset) else None)


def read_source(
    path: str | os.PathLike[str], camera: Camera, bits: int | None = None, *, metered: bool = True
) -> images.Photo:
    """A clean photo, with nothing under its transparent parts that the camera could spread into the rest.

    Unless it is `metered`, a file of linear light is taken as it is displayed.
    """
    # Eq. 8 darkens a photo as it is displayed, so it has no use for a RAW file's highlights.
    read = partial(images.open_scene, raw_as_light=not camera.is_eq8) if metered else images.open_photo
    photo = read(path, bits=bits)
    images.check_peak(f"{path} is", photo.peak)
    return replace(photo, pixels=fill_hidden(photo.pixels, photo.alpha))


@dataclass(frozen=True)
class Scene:
    """A photo that patches are cut from."""

    pixels: np.ndarray  # H×W×3: uint8, or float32 for a file of linear light
    corners: np.ndarray | None = None  # N × (y, x): where a patch may start, if parts are transparent
    origin: tuple[int, int] = (0, 0)  # in the photo, if this is a window of it

    def window(self, patch: int, most: int, rng: np.random.Generator) -> "Scene":
        """A part of at most this many bytes."""
        photo = self.pixels
        if photo.nbytes <= most:
            return self
        size = np.array([max(patch, int(side * (most / photo.nbytes) ** 0.5)) for side in photo.shape[:2]])
        room, corners = photo.shape[:2] - size, self.corners
        if corners is None:
            y, x = rng.integers(room + 1)
        else:  # around a place where a patch fits
            y, x = (rng.choice(corners) - (size - patch) // 2).clip(0, room)
            corners = corners - np.array([y, x])
            corners = corners[((corners >= 0) & (corners <= size - patch)).all(1)]
        return Scene(photo[y : y + size[0], x : x + size[1]].copy(), corners, (y, x))


def load_photo(photo: Photo, patch: int, camera: Camera, bits: int | None = None) -> Scene:
    """A source photo that is large enough for the patch."""
    alpha = corners = None
    if isinstance(photo, np.ndarray):
        check_image(image := photo)
    else:
        source = read_source(photo, camera, bits)
        image, alpha = source.pixels, source.alpha
    if min(image.shape[:2]) < patch:
        name, size = ("a photo" if image is photo else photo), size_of(image.shape)
        raise UserError(f"{name} is {size}, smaller than the {patch}×{patch} patch: remove it or lower `patch`")
    if alpha is not None:
        places = np.flatnonzero(visible := visible_corners(alpha, patch))
        if not len(places):
            raise UserError(f"{photo} has no {patch}×{patch} patch without transparency: remove it or lower `patch`")
        some = places[np.linspace(0, len(places) - 1, min(len(places), MOST_CORNERS)).astype(np.intp)]
        corners = np.column_stack(np.unravel_index(some, visible.shape)).astype(np.int32)
    if image is photo or image.dtype.kind != "f":
        image = convert(image, np.uint8)
    return Scene(np.require(np.dstack([image] * 3) if image.ndim == 2 else image, requirements=["C", "W"]), corners)


class PatchSampler:
    """Batches of new patches as NumPy arrays, from photos that it holds in memory.

    Args:
        photos: Well-exposed photos: a `Dataset`, its name or its folder, or a list of paths or of H×W×3 arrays. Of a
            dataset, only the training photos or references are used.
        camera: "generic", "eq8", a profile's path or a `Camera`.
        patch: The side of a patch, from 2 to 2048 pixels.
        seed: A batch depends only on this and on its index.
        also: Any of "dark" (the patch without its noise) and "mosaic" (the Bayer frame, with and without noise).
        memory: The bytes that the photos may take. One that is larger than its share is held as a random window.
        bits: The depth of samples that lie unscaled in 16-bit files: see `read_image`.

    Raises:
        UserError: There are no photos, or one is unreadable or smaller than the patch.

    Examples:
        >>> import numpy as np
        >>> from lowlight.synth import PatchSampler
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
        bits: int | None = None,
    ) -> None:
        check_patch(patch)
        self.renderer, self.patch, self.seed = Renderer(load_camera(camera), also), patch, seed
        found, bits = list_photos(photos, bits)
        rng, share = np.random.default_rng(seed), memory // len(found)
        scenes = [load_photo(one, patch, self.renderer.camera, bits).window(patch, share, rng) for one in found]
        self.photos = [scene.pixels for scene in scenes]
        self._origins = np.array([scene.origin for scene in scenes])
        self._corners = {n: scene.corners for n, scene in enumerate(scenes) if scene.corners is not None}
        self._sizes = np.array([photo.shape[:2] for photo in self.photos])

    def batch(self, index: int, size: int) -> dict[str, np.ndarray]:
        """Synthesise one batch.

        Args:
            index: Which batch, from 0 up. The same index and size give the same arrays.
            size: N, the number of patches.

        Returns:
            The columns of a patch set. `low` and `clean` are N×P×P×3 uint8, `dark` is N×P×P×3 float32 on 0..1, and
                `sigma`, each drawn setting, `source`, `y` and `x` have N values.
        """
        rng, patch = np.random.default_rng([self.seed, index]), self.patch
        sources = rng.integers(len(self.photos), size=size)
        heights, widths = self._sizes[sources].T
        ys, xs = rng.integers(heights - patch + 1), rng.integers(widths - patch + 1)
        for n in np.flatnonzero(np.isin(sources, list(self._corners))) if self._corners else ():
            ys[n], xs[n] = rng.choice(self._corners[sources[n]])
        captures = draw_captures(self.renderer.camera, rng, size)
        place_lamps(captures, ys, xs, heights, widths)
        cut = self.renderer.cut
        tiles = [
            cut(self.photos[source], ys[n : n + 1], xs[n : n + 1], patch, patch) for n, source in enumerate(sources)
        ]
        places = {"source": sources, "y": ys + self._origins[sources, 0], "x": xs + self._origins[sources, 1]}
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
