"""The noise in the flattest parts of a photo, by brightness, colour and spatial frequency.

A photo is cut into 16×16 units of four 8×8 DCT blocks. Half of the coefficients choose the flat units and the other
half measure them. Noise is nearly independent between coefficients, so the choice does not bias the measurement.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

UNIT = 16
MOST_UNITS = 2000
AT_ONCE = 32  # squares, which then stay in the cache
FLAT_SHARE = 0.08
FEWEST_FLAT, MOST_FLAT = 4, 200
AS_FLAT = 1.3  # times the texture of the flattest units
SAME_COLOUR = 0.25  # in the log of each channel's level
BRIGHTNESS_EDGES = (1.5, 3, 6, 12, 24, 48, 96, 160)  # grey levels
NEARLY_BURNT = 235  # a unit as bright as this is clipped, and says nothing about noise
# In grey levels, or their squares. These keep ratios and logarithms steady where there is almost nothing to measure.
POWER_OFFSET, DETAIL_OFFSET, COLOUR_OFFSET = 0.1, 0.05, 4

_k = np.arange(8)
_COSINES = fft.dct(np.eye(8), axis=0, norm="ortho")
DCT = np.kron(_COSINES, _COSINES).astype(np.float32)
_FREQUENCY = (_k[:, None] + _k).ravel()
_CHOOSING = DCT[np.isin(_FREQUENCY, (2, 4, 6))]
_BANDS = np.array([np.isin(_FREQUENCY, band) for band in ((1, 3), (5,), (7,), (9, 11, 13))])
_BAND_MEANS = (_BANDS / _BANDS.sum(1, keepdims=True)).T.astype(np.float32)
_FINE = DCT[_FREQUENCY >= 7].T @ DCT[_FREQUENCY >= 7]
# R, G, B, then luma and two chroma axes. Detail goes mostly to luma.
_COLOURS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32)
_COLOURS /= np.linalg.norm(_COLOURS, axis=1, keepdims=True)
LUMA_AXIS, CHROMA_AXES = 3, slice(4, 6)


@dataclass(frozen=True)
class Cells:
    """Groups of flat units, each from one photo and one band of brightness. Everything is in 8-bit grey levels."""

    photo: np.ndarray  # N
    mean: np.ndarray  # N×3
    power: np.ndarray  # N×6×5: the variance of white noise that would give this colour axis and frequency band
    peakedness: np.ndarray  # N: the RMS of the finest detail over its mean magnitude

    def __getitem__(self, index: np.ndarray) -> "Cells":
        return Cells(self.photo[index], self.mean[index], self.power[index], self.peakedness[index])

    @property
    def scene(self) -> np.ndarray:
        """N: coarse luma over coarse chroma, which rises where even the flattest units show the scene."""
        luma, chroma = self.power[:, LUMA_AXIS, :2].mean(1), self.power[:, CHROMA_AXES, :2].mean((1, 2))
        return (luma + POWER_OFFSET) / (chroma + POWER_OFFSET)

    @property
    def deviation(self) -> np.ndarray:
        """N×3: each channel's noise, without the lowest band, where scenes leak in."""
        return np.sqrt(np.average(self.power[:, :3, 1:4], axis=2, weights=_BANDS[1:].sum(1)))


def cut_units(photo: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Up to MOST_UNITS of the usable units from all over an H×W×3 photo, as N×16×16×3."""
    (rows, columns), places = usable.shape, np.flatnonzero(usable)
    grid = photo[: rows * UNIT, : columns * UNIT].reshape(rows, UNIT, columns, UNIT, 3)
    chosen = np.random.default_rng(0).choice(places, min(len(places), MOST_UNITS), replace=False)
    return grid[chosen // columns, :, chosen % columns]


def to_blocks(squares: np.ndarray) -> np.ndarray:
    """N×S×S×3 -> N×3×blocks×64, with each unit's four blocks together."""
    count, across = len(squares), squares.shape[1] // UNIT
    grid = squares.reshape(count, across, 2, 8, across, 2, 8, 3).transpose(0, 7, 1, 4, 2, 5, 3, 6)
    return grid.reshape(count, 3, -1, 64).astype(np.float32)


def measure(squares: np.ndarray, photo: np.ndarray) -> Cells:
    """A cell for each of N×S×S×3 squares."""
    parts = (slice(start, start + AT_ONCE) for start in range(0, len(squares), AT_ONCE))
    return join([_measure_blocks(to_blocks(squares[part]), photo[part]) for part in parts])


def _measure_blocks(blocks: np.ndarray, photo: np.ndarray) -> Cells:
    count, flat = len(blocks), blocks.reshape(-1, 64)
    axes = _COLOURS @ (flat @ DCT.T).reshape(count, 3, -1)
    power = (np.square(axes).reshape(-1, 64) @ _BAND_MEANS).reshape(count, 6, -1, 4).mean(2)
    # JPEG leaves little colour noise within a block, so the differences between a unit's blocks are one more band.
    between = axes[..., ::64].reshape(count, 6, -1, 4).var(3, ddof=1).mean(2)
    power = np.dstack([power, between])
    # By unit, as a mixture of levels is peaked too.
    fine = np.abs(flat @ _FINE).reshape(count, -1, UNIT**2) + DETAIL_OFFSET
    peakedness = (np.sqrt(np.square(fine).mean(2)) / fine.mean(2)).mean(1)
    return Cells(photo, blocks.mean((2, 3)), power, peakedness)


def flat_cells(units: np.ndarray, scene: np.ndarray | None = None) -> list[Cells]:
    """The flattest units of each brightness in one photo, less the `scene` in them if that is known."""
    blocks = to_blocks(units)
    shown = blocks if scene is None else to_blocks(scene)
    texture = np.square(shown.sum(1).reshape(-1, 64) @ _CHOOSING.T).reshape(len(units), -1).sum(1)
    if scene is not None:
        blocks -= shown - shown.mean((2, 3), keepdims=True)
    usable = blocks.mean((2, 3)).max(1) < NEARLY_BURNT
    band = np.digitize(blocks.mean((1, 2, 3)), BRIGHTNESS_EDGES)
    cells = []
    for members in (np.flatnonzero(usable & (band == value)) for value in np.unique(band)):
        if len(members) >= 3 * FEWEST_FLAT:
            # Taking every unit that could be pure noise, and not just the quietest, keeps chance out of the choice.
            alike = (texture[members] <= AS_FLAT * np.quantile(texture[members], FLAT_SHARE / 2)).sum()
            count = min(max(FEWEST_FLAT, int(FLAT_SHARE * len(members)), alike), MOST_FLAT)
            flattest = members[np.argsort(texture[members])[: max(count, alike)]]
            flattest = flattest[np.linspace(0, len(flattest) - 1, count).astype(int)]
            # A cell is imitated by one colour, so it keeps the units that are nearest to one of its own.
            colours = np.log(blocks[flattest].mean((2, 3)) + COLOUR_OFFSET)
            distances = np.abs(colours[:, None] - colours).max(2)
            flattest = flattest[distances[(distances < SAME_COLOUR).sum(1).argmax()] < SAME_COLOUR]
            cells.append(_measure_blocks(np.concatenate(blocks[flattest], axis=1)[None], np.array([0])))
    return cells


def join(cells: list[Cells]) -> Cells:
    """One table of these."""
    if not cells:
        return measure(np.zeros((1, UNIT, UNIT, 3)), np.array([0]))
    return Cells(*(np.concatenate([getattr(cell, name) for cell in cells]) for name in Cells.__dataclass_fields__))
