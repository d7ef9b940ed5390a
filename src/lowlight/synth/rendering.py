"""The Python face of the engine: curve tables, output arrays, and the one demosaic that another library does."""

import sys
import warnings
from collections.abc import Collection
from functools import cache, lru_cache

import numpy as np
from numpy.typing import DTypeLike

from ..data.linear import to_display
from ..support.arrays import from_float
from ..support.errors import check_names
from .camera import PATTERNS, Camera
from .camera.margins import DEMOSAIC_RADIUS, MENON_RADIUS, PROCESSING_RADIUS, radii
from .camera.settings import BLACKS, PROCESSING
from .curves import Curve, dorf_number, load_curve

MOSAICS = ("mosaic", "dark_mosaic")  # with and without noise: either brings the other
EXTRAS = ("dark", *MOSAICS)
# The 16-bit Bayer frame has room for noise below black and above white, as a RAW file has.
MOSAIC_BLACK, MOSAIC_WHITE = 16384, 49152


class Renderer:
    """A camera with its curves tabulated, for images of one integer type. It can be pickled and shared by threads."""

    def __init__(self, camera: Camera, also: Collection[str] = (), dtype: DTypeLike = np.uint8) -> None:
        check_names("extra", also, EXTRAS)
        wanted = {*also, *MOSAICS} if any(name in also for name in MOSAICS) else also
        self.also = tuple(name for name in EXTRAS if name in wanted)
        self.camera, self.dtype = camera, np.dtype(dtype)
        self.is_eq8, self.menon = camera.is_eq8, camera.demosaic == "menon"
        # The sensor's margin without and with processing. Menon's frames are stacked, so they have one size.
        least = MENON_RADIUS if self.menon else DEMOSAIC_RADIUS
        processed = any(getattr(camera, name)[1] for name in PROCESSING)
        most = least + PROCESSING_RADIUS if processed else least
        self.sensor_margins = (most, most) if self.menon else (least, most)
        widest = (getattr(camera, name)[1] for name in ("softness", "motion_blur", "glare", "glare_radius"))
        self.margin = most + sum(radii(*(float(np.float32(end)) for end in widest)))
        if self.menon:
            _colour_demosaicing()  # now, since silencing its import is not safe among threads
        self.settings = camera.drawn
        self.curve_numbers = np.array([dorf_number(name) or -k for k, name in enumerate(camera.crf, 1)], np.int32)
        tables = {name: _tabulate(load_curve(name), self.dtype) for name in dict.fromkeys(camera.crf)}
        self.curves = tuple(map(np.array, zip(*(tables[name] for name in camera.crf), strict=True)))

    def cut(self, photo: np.ndarray, ys: np.ndarray, xs: np.ndarray, height: int, width: int) -> np.ndarray:
        """The patches at these corners, each with its margin, as `render` takes them."""
        from .camera.tiles import cut_tiles

        tiles = np.empty((len(ys), height + 2 * self.margin, 3 * (width + 2 * self.margin)), photo.dtype)
        rows = np.require(photo, requirements=["C", "W"]).reshape(len(photo), -1)
        cut_tiles(rows, ys.astype(np.int64) - self.margin, xs.astype(np.int64) - self.margin, tiles)
        return tiles

    def render(self, tiles: np.ndarray, captures: np.ndarray) -> dict[str, np.ndarray]:
        """`low`, `clean`, `sigma` and the extras for these tiles. `dark` is float32 on 0..1.

        Float tiles are linear light, and `clean` shows them in sRGB.
        """
        from .camera import engine, jpeg
        from .camera.tiles import lay_out

        headroom = np.empty((1, 0, 0), np.float32)
        if tiles.dtype.kind == "f":
            headroom, tiles = np.maximum(tiles, 1), to_display(tiles, self.dtype)
        count, height, width = len(tiles), tiles.shape[1] - 2 * self.margin, tiles.shape[2] // 3 - 2 * self.margin
        layouts = tuple(lay_out(height, width, margin, self.sensor_margins[0]) for margin in self.sensor_margins)
        frame_shape = height + 2 * self.sensor_margins[1], width + 2 * self.sensor_margins[1]

        def floats(wanted: bool, *shape: int) -> np.ndarray:
            return np.empty((count if wanted else 0, *shape), np.float32)

        low, clean = np.empty((2, count, height, 3 * width), tiles.dtype)
        sigma, dark = floats(True), floats("dark" in self.also, height, 3 * width)
        raw, correction = floats("mosaic" in self.also, 2, height, width), float(self.camera.demosaic == "malvar")

        def run(demosaiced: np.ndarray, frames: np.ndarray) -> None:
            rest = correction, demosaiced, (low, clean, sigma, dark, raw, frames)
            if self.is_eq8:
                engine.eq8_camera(tiles, captures, self.curves, layouts[0], *rest)
            else:
                blocks = jpeg.lay_out_blocks(*((height, width) if self.camera.jpeg_share else (1, 1)))
                engine.full_camera(tiles, headroom, captures, self.curves, layouts, blocks, *rest)

        frames = floats(self.menon, *frame_shape)
        run(floats(False, 3, 0), frames)
        if self.menon:  # the noise depends only on the capture, so a second pass finishes the same patches
            run(_menon(frames, captures["pattern"]), frames[:0])

        result = {
            "low": low.reshape(count, height, width, 3),
            "clean": clean.reshape(count, height, width, 3),
            "sigma": sigma,
        }
        if "dark" in self.also:
            result["dark"] = dark.reshape(count, height, width, 3)
        if "mosaic" in self.also:
            levels = np.rint(raw * (MOSAIC_WHITE - MOSAIC_BLACK) + MOSAIC_BLACK).clip(0, 65535)
            result |= {name: levels[:, k].astype("u2") for k, name in enumerate(MOSAICS)}
        return result

    def describe(self, captures: np.ndarray) -> dict[str, np.ndarray]:
        """The drawn settings as columns, with black levels in linear light.

        `crf` is the DoRF number, or −k for the camera's k-th curve. `pattern` is a place in PATTERNS.
        """
        columns = {name: captures[name] * (captures["sigma_c"] if name in BLACKS else 1) for name in self.settings}
        pattern = {} if self.is_eq8 else {"pattern": captures["pattern"].copy()}
        return columns | pattern | {"crf": self.curve_numbers[captures["curve"]]}


@lru_cache(32)
def _tabulate(curve: Curve, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The inverse, and the response as floats and as levels. They are read at the nearest entry, so they are fine."""
    levels, roots = (255 * 32, 2**13) if dtype == np.uint8 else (65535, 2**18)
    light, brightness = np.linspace(0, 1, roots + 1) ** 2, np.linspace(0, 1, levels + 1)
    response = curve(light)
    rounded = response.astype(np.float32)
    return np.interp(brightness, response, light).astype(np.float32), rounded, from_float(rounded, dtype)


@cache
def _colour_demosaicing():  # type: ignore[no-untyped-def]
    # It would import OpenImageIO and keep some of its objects, which that then prints as leaks at exit.
    hidden = sys.modules.setdefault("OpenImageIO", None) is None  # type: ignore[arg-type]
    with np.printoptions(), warnings.catch_warnings(action="ignore"):  # importing it changes both
        import colour_demosaicing
    if hidden:
        del sys.modules["OpenImageIO"]
    return colour_demosaicing


def _menon(frames: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """N×H×W frames -> N×3×HW. Those of one pattern go as one tall frame, since their margins keep them apart."""
    count, rows, stride = frames.shape
    planes = np.empty((count, 3, rows, stride), np.float32)
    for pattern in np.unique(patterns):
        tall = np.pad(frames[patterns == pattern], ((0, 0), (0, rows % 2), (0, 0))).reshape(-1, stride)
        rgb = _colour_demosaicing().demosaicing_CFA_Bayer_Menon2007(tall, PATTERNS[pattern])
        planes[patterns == pattern] = rgb.reshape(-1, rows + rows % 2, stride, 3)[:, :rows].transpose(0, 3, 1, 2)
    return planes.reshape(count, 3, -1)
