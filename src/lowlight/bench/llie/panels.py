"""The comparison figure's drawing. Pixels are only ever repeated or passed over: smoothing would hide the noise."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ...support.errors import UserError
from ...support.plots import quiet_glyphs, render
from ..escaping import escape_plot

PAGE_INCHES = 7.0  # both columns of a page
WIDEST_PANEL_INCHES = 1.75
MOST_COLUMNS = 5
PANEL_PIXELS = 400, 800  # the narrowest and the widest that is aimed at
MAX_MEGAPIXELS = 150
NARROWEST_CROP = 24  # pixels
NOISE_SCALE = 1.5  # pixels: a blur of this deviation keeps noise from passing for detail
TITLE_POINTS, CAPTION_POINTS, LINE_POINTS = 8.5, 7, 9.5
BOX_COLOUR = "#ff2a1a"
STYLE = {"font.family": ["STIXGeneral", "DejaVu Sans"], "pdf.fonttype": 42}  # like Times; publishers refuse Type 3


class Crop(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def __str__(self) -> str:
        return ",".join(map(str, self))


class Panel(NamedTuple):
    title: str
    caption: str
    read: Callable[[], np.ndarray]  # so that one large photo is in memory at a time


def most_detailed(image: np.ndarray) -> Crop:
    """The 3:2 window with the strongest edges, a quarter as wide as the image or as its panel."""
    width = min(max(min(image.shape[1], PANEL_PIXELS[1]) // 4, NARROWEST_CROP), image.shape[1])
    height = min(max(width * 2 // 3, 1), image.shape[0])
    grey = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32), (0, 0), NOISE_SCALE)
    edges = cv2.boxFilter(np.abs(cv2.Laplacian(grey, -1)), -1, (width, height), anchor=(0, 0))
    x, y = cv2.minMaxLoc(edges[: len(edges) - height + 1, : edges.shape[1] - width + 1])[3]
    return Crop(x, y, width, height)


def draw_panels(panels: Sequence[Panel], size: tuple[int, int], crop: Crop, columns: int | None, kind: str) -> bytes:
    """A "png" or "pdf" of images of this width and height: each whole, its crop beneath it, and then its words."""
    columns = min(columns or math.ceil(len(panels) / math.ceil(len(panels) / MOST_COLUMNS)), len(panels))
    # Lengths are in the PNG's pixels, of which a whole number go to each of the crop's.
    aim = int(np.clip(size[0], *PANEL_PIXELS))
    zoom = max(1, round(min(aim / crop.width, 1.5 * aim / crop.height)))
    width = max(zoom * crop.width, aim * 2 // 3)
    scale = min(width / size[0], 2 * width / size[1])
    whole = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    gap = width // 36
    across = columns * (width + gap) + gap
    dpi = across / min(PAGE_INCHES, columns * WIDEST_PANEL_INCHES)
    line = round(LINE_POINTS * dpi / 72)
    height = whole[1] + gap + zoom * crop.height + (1 + any(panel.caption for panel in panels)) * line + gap
    down = math.ceil(len(panels) / columns) * height + gap
    if across * down > MAX_MEGAPIXELS * 10**6:
        raise UserError(
            f"the figure would have over {MAX_MEGAPIXELS} megapixels: give a smaller `crop` or fewer `methods`"
        )

    with matplotlib.style.context(["default", STYLE]), quiet_glyphs():
        # Half a pixel more, as the canvas rounds down.
        figure = Figure(((across + 0.5) / dpi, (down + 0.5) / dpi), dpi)
        FigureCanvasAgg(figure)
        axes = figure.add_axes((0, 0, across / (across + 0.5), down / (down + 0.5)))

        def paste(pixels: np.ndarray, left: int, top: int, wide: int, high: int) -> None:
            axes.imshow(pixels, extent=(left, left + wide, top + high, top), interpolation="none", aspect="auto")

        def outline(left: float, top: float, wide: float, high: float, zorder: int = 1) -> None:
            """Just outside, so that it hides none of the crop."""
            pen = gap / 4
            corner, points = (left - pen / 2, top - pen / 2), pen * 72 / dpi
            axes.add_patch(
                Rectangle(corner, wide + pen, high + pen, fill=False, color=BOX_COLOUR, lw=points, zorder=zorder)
            )

        def write(words: str, middle: float, baseline: float, points: float) -> None:
            text = axes.text(middle, baseline, escape_plot(words), size=points, ha="center", va="baseline")
            text.set_fontsize(points * min(1, 0.97 * width / max(text.get_window_extent().width, 1)))

        for place, panel in enumerate(panels):
            image, left, top = panel.read(), gap + place % columns * (width + gap), gap + place // columns * height
            step, x = max(1, int(1 / scale)), left + (width - whole[0]) // 2
            paste(image[::step, ::step].copy(), x, top, *whole)
            outline(x + crop.x * scale, top + crop.y * scale, crop.width * scale, crop.height * scale)
            x, top = left + (width - zoom * crop.width) // 2, top + whole[1] + gap
            # Enlarged here, as a PDF reader would smooth it.
            part = image[crop.y : crop.y + crop.height, crop.x : crop.x + crop.width].repeat(zoom, 0).repeat(zoom, 1)
            paste(part, x, top, zoom * crop.width, zoom * crop.height)
            outline(x, top, zoom * crop.width, zoom * crop.height, zorder=-1)
            top += zoom * crop.height
            write(panel.title, left + width / 2, top + line, TITLE_POINTS)
            write(panel.caption, left + width / 2, top + 1.9 * line, CAPTION_POINTS)
        axes.set(xlim=(0, across), ylim=(down, 0))
        axes.set_axis_off()
        options = {"metadata": {"CreationDate": None}} if kind == "pdf" else {"pil_kwargs": {"compress_level": 3}}
        return render(figure, kind, dpi=dpi, **options)
