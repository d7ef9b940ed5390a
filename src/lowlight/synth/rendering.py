"""The Python face of the kernel: curve tables, output arrays, and the two stages that other libraries do."""

import warnings
from collections.abc import Collection
from functools import cache

import cv2
import numpy as np
from numpy.typing import DTypeLike

from ..data.images import encode_image
from ..support.arrays import convert, from_float, to_float
from ..support.errors import unknown_name
from .camera import FURTHER_STAGES, Camera
from .curves import dorf_number, load_curve

EXTRAS = ("dark", "mosaic")
# The 16-bit Bayer frame has room for noise below black and above white, as a RAW file has.
MOSAIC_BLACK, MOSAIC_WHITE = 16384, 49152


class Renderer:
    """A camera with its curves tabulated, for images of one integer type. It can be pickled and shared by threads."""

    def __init__(self, camera: Camera, also: Collection[str] = (), dtype: DTypeLike = np.uint8) -> None:
        for name in also:
            if name not in EXTRAS:
                raise unknown_name("extra", name, EXTRAS)
        self.camera, self.also = camera, tuple(name for name in EXTRAS if name in also)
        self.fuller = not camera.is_eq8
        self.margin = 8 if camera.demosaic == "menon" else 2
        if camera.demosaic == "menon":
            _colour_demosaicing()  # now, since silencing its import is not safe among threads
        self.settings = ("t", "sigma_s", "sigma_c", *((*FURTHER_STAGES, "jpeg_quality") if self.fuller else ()))
        self.curve_numbers = np.array([dorf_number(name) or -k for k, name in enumerate(camera.crf, 1)], np.int32)
        # Both tables are read at the nearest entry, so they are finer than the image's levels.
        levels, roots = (255 * 32, 2**13) if np.dtype(dtype) == np.uint8 else (65535, 2**18)
        light, brightness = np.linspace(0, 1, roots + 1) ** 2, np.linspace(0, 1, levels + 1)
        tables = {name: load_curve(name)(light) for name in dict.fromkeys(camera.crf)}
        inverses = np.array([np.interp(brightness, tables[name], light) for name in camera.crf], np.float32)
        responses = np.array([tables[name] for name in camera.crf], np.float32)
        self.curves = inverses, responses, from_float(responses, dtype)

    def cut(self, photo: np.ndarray, ys: np.ndarray, xs: np.ndarray, height: int, width: int) -> np.ndarray:
        """The patches at these corners, each with its margin, as `render` takes them."""
        from .kernel import cut_tiles

        tiles = np.empty((len(ys), height + 2 * self.margin, 3 * (width + 2 * self.margin)), photo.dtype)
        rows = np.require(photo, requirements=["C", "W"]).reshape(len(photo), -1)
        cut_tiles(rows, ys.astype(np.int64) - self.margin, xs.astype(np.int64) - self.margin, tiles)
        return tiles

    def render(self, tiles: np.ndarray, shots: np.ndarray) -> dict[str, np.ndarray]:
        """`low`, `clean`, `sigma` and the extras for these tiles. `dark` is float32 on 0..1."""
        from .kernel import expose_tiles

        count, rows, stride = len(tiles), tiles.shape[1], tiles.shape[2] // 3
        margin, menon, compressed = self.margin, self.camera.demosaic == "menon", np.flatnonzero(shots["jpeg_quality"])
        height, width = rows - 2 * margin, stride - 2 * margin

        def floats(wanted: object, *shape: int) -> np.ndarray:
            return np.empty((count if wanted else 0, *shape), np.float32)

        low, clean = np.empty((2, count, height, 3 * width), tiles.dtype)
        sigma, dark = floats(True), floats("dark" in self.also or len(compressed), height, 3 * width)
        raw, frames = floats("mosaic" in self.also, rows * stride), floats(menon, rows * stride)
        sites, outputs = _sites(self.camera.pattern, rows, stride), (low, clean, sigma, dark, raw, frames)
        arguments = tiles, shots, self.curves, sites, self.fuller, float(self.camera.demosaic == "malvar")
        expose_tiles(*arguments, floats(False, 3, 0), outputs)
        if menon:  # the noise depends only on the shot, so a second pass finishes the same patches
            expose_tiles(*arguments, _menon(frames.reshape(count, rows, stride), self.camera.pattern), outputs)

        low, clean, dark = (array.reshape(-1, height, width, 3) for array in (low, clean, dark))
        for n in compressed:
            low[n] = _through_jpeg(low[n], int(shots["jpeg_quality"][n]))
        if len(compressed):
            sigma[compressed] = np.sqrt(np.square(to_float(low[compressed]) - dark[compressed]).mean((1, 2, 3)))
        result = {"low": low, "clean": clean, "sigma": sigma}
        if "dark" in self.also:
            result["dark"] = dark
        if "mosaic" in self.also:
            frame = raw.reshape(count, rows, stride)[:, margin:-margin, margin:-margin]
            result["mosaic"] = np.rint(frame * (MOSAIC_WHITE - MOSAIC_BLACK) + MOSAIC_BLACK).clip(0, 65535).astype("u2")
        return result

    def describe(self, shots: np.ndarray) -> dict[str, np.ndarray]:
        """The drawn settings as columns. `crf` is the DoRF number, or −k for the camera's k-th curve."""
        return {name: shots[name].copy() for name in self.settings} | {"crf": self.curve_numbers[shots["curve"]]}


def _sites(pattern: str, rows: int, stride: int) -> np.ndarray:
    """The kernel's code for each site of a tile. Margins are even, so the pattern starts at the patch's corner."""
    y, x = divmod(pattern.index("R"), 2)
    return (2 * ((np.arange(rows)[:, None] + y) % 2) + (np.arange(stride) + x) % 2).astype(np.uint8).ravel()


def _through_jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    content = encode_image(convert(image, np.uint8), ".jpg", (cv2.IMWRITE_JPEG_QUALITY, quality))
    return convert(np.asarray(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)), image.dtype)


@cache
def _colour_demosaicing():  # type: ignore[no-untyped-def]
    with np.printoptions(), warnings.catch_warnings(action="ignore"):  # importing it changes both
        import colour_demosaicing
    return colour_demosaicing


def _menon(frames: np.ndarray, pattern: str) -> np.ndarray:
    """N×H×W frames -> N×3×HW. They go as one tall frame, since their margins keep them apart."""
    count, rows, stride = frames.shape
    tall = np.pad(frames, ((0, 0), (0, rows % 2), (0, 0))).reshape(-1, stride)
    rgb = _colour_demosaicing().demosaicing_CFA_Bayer_Menon2007(tall, pattern).reshape(count, -1, stride, 3)[:, :rows]
    return np.ascontiguousarray(rgb.transpose(0, 3, 1, 2), np.float32).reshape(count, 3, -1)
