"""The image as a grid of 8×8 blocks, each reduced to its means and its energy in a few frequency bands.

The transform (a DCT, and a rotation of RGB to one luma and two chroma axes) is orthonormal. So white noise has the same
variance in every band, the bands' noise is independent, and their weighted mean is the noise variance per sample.
"""

import functools
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional

from ...baselines.noise.planes import argsort, chunk_length

SIDE = 8
_DOWN, _ACROSS = np.mgrid[:SIDE, :SIDE]
_BAND = np.minimum((_DOWN + _ACROSS + 1) // 2, 6)  # two diagonals each; 0 is the block's mean, 6 the far corner
SIZES = np.bincount(_BAND.ravel()).tolist()  # coefficients in each band
FREQUENCIES = (np.bincount(_BAND.ravel(), (_DOWN**2 + _ACROSS**2).ravel()) / SIZES).tolist()  # mean u² + v²
TINY = 1e-12  # of the squared range: below any real noise, and above what single precision leaves in a constant block
NO_NOISE, CONSTANT = 10 * TINY, 100 * TINY  # up to these, a variance is none, and a block's summed energy is
COARSEST, MIDDLE, FINEST = 1, 3, -1  # bands
GREY_LEVELS = 255
LEAST_STRATUM = 32  # blocks
DRAWING = 10  # an image is a drawing if under one block in so many is live
BUMP_GAIN = 4 + 4**2  # the variance of four neighbours less four times the centre, under unit noise
SAMPLED_ROWS, LEAST_STEP, TWO_LEVELS = 8, 1e-6, 0.75  # to find the step between levels, as a share of the span


@dataclass(frozen=True)
class Spectra:
    """N images of B blocks, rescaled so that each image's values span 0..1."""

    energy: torch.Tensor  # N × (luma, chroma) × band × B: mean squared coefficients. Grey images have no chroma.
    means: torch.Tensor  # N × C × B
    live: torch.Tensor  # N × B: false for blocks in or beside padding, captions and burnt-out areas
    span: torch.Tensor  # N: what 1 is in the image's units
    rounding: torch.Tensor  # N × 1: the variance that comes from the steps between the image's levels
    grid: tuple[int, int]

    def around(self, values: torch.Tensor) -> torch.Tensor:
        """The mean of N×B values over each block's eight neighbours."""
        return (_box_sum(values.unflatten(-1, self.grid)).flatten(-2) - values) / 8

    def strata(self, key: torch.Tensor, most: int) -> torch.Tensor:
        """N × strata × size indices: the live blocks in rising order of `key`, in equal groups."""
        blocks = key.shape[1]
        count = max(1, min(most, blocks // LEAST_STRATUM))
        places = torch.arange(blocks // count * count, device=key.device)
        places = places * self.live.sum(1, keepdim=True) // len(places)
        return argsort(key.where(self.live, torch.inf)).gather(1, places).unflatten(1, (count, -1))

    def means_of(self, strata: torch.Tensor) -> torch.Tensor:
        """N × strata × (C · size): every channel's mean in each stratum's blocks."""
        return take(self.means, strata).transpose(1, 2).flatten(2)


def take(values: torch.Tensor, strata: torch.Tensor) -> torch.Tensor:
    """N×…×B values as N × … × strata × size."""
    rows = values.reshape(len(values), -1, values.shape[-1])
    return rows.gather(2, strata.flatten(1)[:, None].expand(-1, rows.shape[1], -1)).view(
        *values.shape[:-1], *strata.shape[1:]
    )


def per_sample(variance: torch.Tensor) -> torch.Tensor:
    """N × (luma, chroma) × … variances as the mean variance of the image's channels."""
    return variance[:, 0] if variance.shape[1] == 1 else variance[:, 0].lerp(variance[:, 1], 2 / 3)


def whole(spectrum: torch.Tensor) -> torch.Tensor:
    """The variance that an N × group × band × … spectrum adds up to."""
    return spectrum.movedim(2, -1) @ spectrum.new_tensor(SIZES) / SIDE**2


def deviation(variance: torch.Tensor, span: torch.Tensor) -> torch.Tensor:
    """A variance on the spectra's scale as a deviation in the image's units: exactly 0 where there is no noise."""
    return (variance > NO_NOISE) * variance.sqrt() * span


def ramp(evidence: torch.Tensor, none: float, full: float) -> torch.Tensor:
    """A decision that rises from 0 to 1 between two values, so that the estimate never jumps."""
    return (evidence - none).div_(full - none).clamp_(0, 1)


def measure(batch: torch.Tensor) -> Spectra:
    """Transform N×C×H×W images, leaving out the rows and columns that do not fill a block."""
    count, channels, height, width = batch.shape
    grid = height // SIDE, width // SIDE
    pixels = batch[:, :, : grid[0] * SIDE, : grid[1] * SIDE].permute(0, 2, 3, 1)
    step = SIDE * chunk_length(batch, 4 * pixels[:, 0].numel())
    energies, averages = zip(*map(_transform, pixels.split(step, 1)), strict=True)
    energy, coarse = torch.cat(energies, -1), torch.cat(averages, -1)
    low, high = batch.amin((1, 2, 3)).float(), batch.amax((1, 2, 3)).float()
    span = (high - low).clamp(min=1e-15)

    # The noise in a block's mean shows in its difference from the four beside it, in which shading cancels.
    padded = functional.pad(coarse.unflatten(-1, grid), (1, 1, 1, 1), "reflect")
    beside = padded[..., 2:, 1:-1] + padded[..., :-2, 1:-1] + padded[..., 1:-1, 2:] + padded[..., 1:-1, :-2]
    bumps = (beside.flatten(-2) - 4 * coarse).square() / BUMP_GAIN
    bumps = bumps if channels == 1 else torch.stack([bumps[:, 0], (bumps[:, 1] + bumps[:, 2]) / 2], 1)

    constant = energy.sum((1, 2)) <= CONSTANT * torch.maximum(-low, high).square()[:, None]
    live = _box_sum(constant.float().view(count, *grid)).flatten(1) == 0
    # A drawing has little else than constant blocks, and they are the evidence that it is clean.
    drawing = live.sum(1, keepdim=True) < live.shape[1] / DRAWING
    energy = torch.cat([bumps[:, :, None], energy], 2).mul_((~constant / span[:, None] ** 2)[:, None, None]).add_(TINY)
    means = (_matrices(channels, batch.device)[0].T @ coarse / SIDE - low[:, None, None]) / span[:, None, None]
    gaps = batch[:, :1, :: max(1, height // SAMPLED_ROWS)].float().diff().abs().flatten(1) / span[:, None]
    step_between_levels = gaps.where(gaps > LEAST_STEP, torch.inf).amin(1, keepdim=True).nan_to_num(posinf=0)
    # Two levels, as in a dithered picture, say nothing of what lay beyond them, so all their noise counts as rounding.
    rounding = (step_between_levels.square() / 12).masked_fill(step_between_levels > TWO_LEVELS, 1)
    return Spectra(energy, means.clamp_(0, 1), live | drawing, span, rounding, grid)


def _transform(pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The bands' energies, and the coefficients of frequency zero, for whole rows of blocks in N×H×W×C."""
    count, _, width, channels = pixels.shape
    _, down, across, pool = _matrices(channels, pixels.device)
    rows = pixels.float().reshape(count, -1, SIDE, width * channels).transpose(1, 2).reshape(count, SIDE, -1)
    coefficients = across @ (down @ rows).view(count, SIDE, -1, SIDE * channels).mT  # N × v × (u, colour) × block
    coarse = coefficients[:, 0, :channels].clone()
    return (pool @ coefficients.square_().flatten(1, 2)).unflatten(1, (-1, len(SIZES) - 1)), coarse


@functools.cache
def _matrices(channels: int, device: torch.device) -> tuple[torch.Tensor, ...]:
    cosines = np.cos(np.pi * _DOWN * (2 * _ACROSS + 1) / (2 * SIDE))
    colours = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]] if channels == 3 else [[1]])
    cosines, colours = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (cosines, colours))
    groups = np.array([[1, 0, 0], [0, 0.5, 0.5]] if channels == 3 else [[1]])
    bands = [(band == _BAND).ravel() / size for band, size in enumerate(SIZES)][1:]
    pool = np.array([np.kron(band, group) for group in groups for band in bands])
    matrices = (colours, cosines, np.kron(cosines, colours), pool)
    return tuple(torch.tensor(matrix, dtype=torch.float32, device=device) for matrix in matrices)


def _box_sum(values: torch.Tensor) -> torch.Tensor:
    padded = functional.pad(values, (1, 1, 1, 1), "reflect")
    rows = padded[:, 2:] + padded[:, 1:-1] + padded[:, :-2]
    return rows[..., 2:] + rows[..., 1:-1] + rows[..., :-2]
