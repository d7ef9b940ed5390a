"""What `dawn` looks at before it changes a photo: a grid of cells, without frames, captions and clocks."""

from dataclasses import dataclass, replace

import torch
from torch.nn import functional

from ...support.tensors import as_floats, resident
from ..curves import MID_GREY, lift, odds

CELLS, SAMPLES = 40, 6  # on each side of the photo, and of a cell
MOST_GAIN = 128.0  # it takes one grey level to a third of white
# A line of cells is part of a frame if this share of it has one colour, to within a share of that colour and a floor.
FRAME_SHARE, FRAME_TOLERANCE, FRAME_FLOOR = 0.7, 0.012, 0.1 / 255
FRAME_GRAIN = 0.025  # within a cell, as a share of its level: a plain wall has more
# Lettering has hard edges within a cell, and is many times as bright as the scene between these two quantiles.
LETTERING_CONTRAST, LETTERING_RATIO, LIGHT_PARTS = (0.55, 0.7), (2.2, 3.2), (0.75, 0.9)
LETTERING_BAND = 0.2  # of the height, at the top and the bottom. Between them, a bright shape is the subject.
LEAST_WEIGHT = 1e-4  # so that a photo that is all frame still has a mean


@dataclass(frozen=True)
class Scene:
    """N×3×H×W `colours` on 0..1, and N×1×H×W `weights`, which sum to 1 for each photo."""

    colours: torch.Tensor
    weights: torch.Tensor
    lines: torch.Tensor | None = None  # N×1×H×W: each cell's brightest row or column, as its mean hides a thin light

    @classmethod
    def whole(cls, colours: torch.Tensor) -> "Scene":
        """A scene in which every cell counts."""
        return cls(colours.contiguous(), torch.full_like(colours[:, :1], 1 / colours[0, 0].numel()))

    def sparse(self) -> "Scene":
        """A quarter of the cells."""
        return _weigh(self.colours[..., ::2, ::2].contiguous(), self.weights[..., ::2, ::2])

    def top(self, share: float) -> "Scene":
        """Only the top rows, which hold this share of the weight."""
        rows = self.weights.sum(3, keepdim=True)
        return _weigh(self.colours, self.weights * (rows.cumsum(2) - rows < share))

    def mean(self, planes: torch.Tensor) -> torch.Tensor:
        """N×1×1×1: the mean of N×C×H×W values, one for each cell and channel."""
        return (planes * self.weights).sum((1, 2, 3), keepdim=True) / planes.shape[1]

    def bands(self, planes: torch.Tensor, edges: tuple[float, ...]) -> torch.Tensor:
        """N×C×B: each plane's mean between these quantiles of the first plane."""
        order = planes[:, :1].flatten(2).argsort(2)
        weights, bounds = self.weights.flatten(2).gather(2, order), resident(edges, planes.device)[:, None]
        above = weights.cumsum(2)
        inside = (above.minimum(bounds[1:]) - (above - weights).maximum(bounds[:-1])).clamp_(min=0)
        return planes.flatten(2).gather(2, order.expand(-1, planes.shape[1], -1)) @ (inside / bounds.diff(dim=0)).mT

    def meter(self) -> torch.Tensor:
        """N×1×1×1: the gain after which the mean is mid grey. Unlike the mean before it, lamps hardly move that."""
        gain = torch.ones_like(self.weights[..., :1, :1])
        for _ in range(4):
            gain = (gain * odds(MID_GREY) / odds(self.mean(lift(self.colours, gain)))).clamp(1, MOST_GAIN)
        return gain


def survey(photos: torch.Tensor) -> Scene:
    """N×3×H×W photos of any image type. It reads as many pixels of a large one as of a small one."""
    side = CELLS * SAMPLES
    rows, columns = ((2 * torch.arange(side, device=photos.device) + 1) * n // (2 * side) for n in photos.shape[2:])
    pixels = as_floats(photos.permute(0, 2, 3, 1)[:, rows[:, None], columns])
    samples = pixels.view(-1, CELLS, SAMPLES, CELLS, SAMPLES, 3).permute(0, 2, 4, 5, 1, 3).flatten(1, 2).contiguous()
    colours, brightest = samples.mean(1), samples.amax(2, keepdim=True)
    highest, lowest = brightest.amax(1), brightest.amin(1)
    frame = _frame(colours, highest - lowest <= FRAME_GRAIN * highest)
    light = _without(colours, frame).bands(colours.amax(1, keepdim=True), LIGHT_PARTS)[..., None]
    lettering = ramp(highest - lowest, *LETTERING_CONTRAST) * ramp(highest / light.clamp(min=1e-3), *LETTERING_RATIO)
    from_middle = (torch.arange(CELLS, device=photos.device)[:, None] - (CELLS - 1) / 2).abs() / CELLS
    scene = _without(colours, frame.maximum(lettering * (from_middle > 0.5 - LETTERING_BAND)))
    grey = samples.mean(2, keepdim=True).unflatten(1, (SAMPLES, SAMPLES))
    return replace(scene, lines=grey.mean(1).maximum(grey.mean(2)).amax(1))


def ramp(x: torch.Tensor, start: float, end: float) -> torch.Tensor:
    """0 at `start` and before it, 1 at `end` and after it."""
    return ((x - start) / (end - start)).clamp(0, 1)


def _without(colours: torch.Tensor, drawn: torch.Tensor) -> Scene:
    """The cells beside a drawn one go too, since they may hold a part of it."""
    return _weigh(colours, 1 + LEAST_WEIGHT - functional.max_pool2d(drawn, 3, 1, 1))


def _weigh(colours: torch.Tensor, weights: torch.Tensor) -> Scene:
    return Scene(colours, weights / weights.sum((2, 3), keepdim=True))


def _frame(colours: torch.Tensor, smooth: torch.Tensor) -> torch.Tensor:
    """N×1×H×W: 1 on smooth lines of one colour that run in from an edge."""
    sides, smooth = (torch.stack([x, x.flip(2), x.mT, x.mT.flip(2)]) for x in (colours, smooth))
    corner = sides[..., :1, :1]
    alike = ((sides - corner).abs() <= FRAME_TOLERANCE * corner + FRAME_FLOOR).all(2, keepdim=True) & smooth
    other = (alike.float().mean(4, keepdim=True) < FRAME_SHARE).float()
    top, bottom, left, right = (other.cumsum(3) == 0).float()
    top = top * bottom[:, :, :1]  # alone, it is the sky
    return top.maximum(bottom.flip(2)).maximum(left.maximum(right.flip(2)).mT)
