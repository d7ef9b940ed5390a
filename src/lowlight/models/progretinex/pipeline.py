"""Progressive Retinex on a whole image: estimate both maps, smooth the illumination, divide, and denoise."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...baselines.denoise.block_matching.tiles import denoise
from ...ops.guided import guided_filter
from ...ops.tiles import pad_to_multiple
from ...support.tensors import to_array, to_tensor
from ...training import weights
from .network import PATCH, ProgressiveNet, estimate_cells

DARKEST = 0.01  # the least illumination that is divided by
WELL_LIT = 0.4


@dataclass(frozen=True)
class Finish:
    """What is done with the two maps."""

    radius: float  # the guided filter's, as a share of the short side
    eps: float
    power: float  # of the illumination that is divided by
    gamma: float  # of the output, for the darkest photo; it rises to 1 as the mean illumination reaches WELL_LIT
    noise_gain: float  # BM3D assumes white noise, and demosaiced noise is not


PLAIN = Finish(radius=1.0, eps=1e-3, power=1.0, gamma=1.0, noise_gain=1.1)
TUNED = Finish(radius=1.0, eps=1e-2, power=0.82, gamma=0.35, noise_gain=1.1)


def estimate_maps(network: ProgressiveNet, image: torch.Tensor) -> tuple[np.ndarray, np.ndarray]:
    """1×3×H×W -> the last round's illumination and noise level, each H×W: a value per 32×32 cell, enlarged."""
    height, width = image.shape[2:]
    coarse = estimate_cells(network, pad_to_multiple(image, PATCH))
    t, sigma = functional.interpolate(coarse, scale_factor=PATCH, mode="bilinear")[0, :, :height, :width].cpu().numpy()
    return t, sigma


def smooth_illumination(dark: np.ndarray, t: np.ndarray, finish: Finish) -> np.ndarray:
    radius = max(1, round(finish.radius * min(t.shape)))
    guide = cv2.cvtColor(dark, cv2.COLOR_RGB2GRAY)
    return guided_filter(guide, np.ascontiguousarray(t), radius=radius, eps=finish.eps).clip(DARKEST, 1)


def restore(dark: np.ndarray, t: np.ndarray, sigma: np.ndarray, finish: Finish) -> np.ndarray:
    """H×W×3 floats and their two maps -> the enhanced image."""
    t = smooth_illumination(dark, t, finish)
    gamma = float(np.interp(t.mean(), (0, WELL_LIT), (finish.gamma, 1)))
    t **= finish.power
    # Dividing scales the noise as much as the picture.
    clean = denoise(dark / t[..., None], finish.noise_gain * sigma.clip(0) / t)
    return clean.clip(0, 1) ** gamma


class ProgressiveRetinex(nn.Module):
    """N×3×H×W -> the same, enhanced. The networks run on the images' device, and BM3D on the CPU."""

    def __init__(self, network: ProgressiveNet, finish: Finish) -> None:
        super().__init__()
        self.network, self.finish = network, finish

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        results = (
            restore(np.ascontiguousarray(to_array(image)), *estimate_maps(self.network, image), self.finish)
            for image in batch.split(1)
        )
        return torch.cat([to_tensor(result, batch.device) for result in results])


def load(path: Path, *, plain: bool = False) -> ProgressiveRetinex:
    return ProgressiveRetinex(weights.restore(path, "progretinex", ProgressiveNet), PLAIN if plain else TUNED)
