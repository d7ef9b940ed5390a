"""Noise that has been through a camera's noise reduction and JPEG.

Flat areas are then smoother than the rest. A small network reads the level from how each band's energy is spread over
the blocks. It reads low where a photo has no plain surfaces, and the formula in `surviving` where much noise was
smoothed, so the larger counts. Both were fitted on synthetic cameras alone, by scripts/fit_processed_noise.py.
"""

import functools
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch.nn import functional

from ...baselines.noise.planes import sort
from .spectra import GREY_LEVELS, Spectra, ramp
from .surviving import find_plateau, surviving_variance

WEIGHTS = Path(__file__).parents[1] / "weights" / "adaptive.safetensors"
QUANTILES = (0.03, 0.12, 0.3, 0.5, 0.7, 0.9)
FLOOR = 0.02  # grey levels squared, which is well under rounding's 1/12
OFFSET = 0.3  # grey levels. The network gives the log of the level plus this, so that a clean photo has a value.
FEATURE_SCALE = 4  # brings the logarithms near ±1
SURE = -1, 1  # the ramp of the logit


def describe(spectra: Spectra) -> torch.Tensor:
    """N × 104 features: each band's log energy at the quantiles, and in the flattest blocks."""
    energy = spectra.energy * (GREY_LEVELS * spectra.span).square()[:, None, None, None]
    if energy.shape[1] == 1:  # as if it were saved in RGB
        energy = torch.cat([3 * energy, torch.zeros_like(energy)], 1)
    logs = (energy + FLOOR).log_()
    texture = spectra.around(logs[:, 0, 1:4].mean(1))
    rows = torch.cat([logs.flatten(1, 2), texture[:, None]], 1)
    places = (spectra.live.sum(1, keepdim=True) * rows.new_tensor(QUANTILES)).long()
    ranked = sort(rows.where(spectra.live[:, None], torch.inf))
    quantiles = ranked.gather(2, places[:, None].expand(-1, rows.shape[1], -1))
    flat = (spectra.live & (texture <= quantiles[:, -1, 1:2])).to(rows.dtype)
    in_flat = (rows[:, :-1] @ flat[..., None])[..., 0] / flat.sum(1, keepdim=True).clamp(min=1)
    return torch.cat([quantiles.flatten(1), in_flat], 1).nan_to_num(posinf=0) / FEATURE_SCALE


def predict(features: torch.Tensor, weights: dict[str, torch.Tensor]) -> torch.Tensor:
    """N × (the log level, the logit of its having been processed)."""
    for layer in "12":
        features = functional.silu(functional.linear(features, weights[f"weight{layer}"], weights[f"bias{layer}"]))
    return functional.linear(features, weights["weight3"], weights["bias3"])


def processed_variance(spectra: Spectra) -> tuple[torch.Tensor, torch.Tensor]:
    """Each image's variance on its spectra's scale, and from 0 to 1 whether it was processed like this."""
    weights = _weights(spectra.energy.device)
    log_level, logit = predict(describe(spectra), weights).unbind(1)
    learned = ((log_level.exp() - OFFSET).clamp(min=0) / (GREY_LEVELS * spectra.span)).square()
    plateau, emptied = find_plateau(spectra)
    surviving = emptied * surviving_variance(spectra.energy, plateau * weights["multiple"])
    return learned.maximum(surviving), ramp(logit, *SURE)


@functools.cache
def _weights(device: torch.device) -> dict[str, torch.Tensor]:
    return {name: tensor.to(device) for name, tensor in load_file(WEIGHTS).items()}
