"""NAI2's two reference-free losses. Eq. 8 differs between the paper and its authors' program."""

import torch

from ...support.tensors import resident
from .network import noise_level

FLAT = 1e-4  # a slope that is far under a grey level, and gives the square root a gradient at zero
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def recovery_loss(s: torch.Tensor) -> torch.Tensor:
    """Eq. 7: Σ exp(max(0, |mean − η| − ρ)) − 1 over images and channels. It is 0 for any plausible brightness."""
    excess = (s.mean((2, 3)) - resident(IMAGENET_MEAN, s.device)).abs() - resident(IMAGENET_DEVIATION, s.device)
    return excess.relu().expm1().sum()


def total_variation_loss(u: torch.Tensor, x: torch.Tensor, *, weight: float) -> torch.Tensor:
    """Eq. 8 as it is printed: mean (u − x)² + λ·σ·TV(u), in grey levels. Unlike the quadratic form, it keeps edges."""
    slopes = u.diff(dim=2)[..., :-1].square() + u.diff(dim=3)[..., :-1, :].square()
    variation = (slopes + FLAT**2).sqrt().mean((1, 2, 3))
    return 255**2 * ((u - x).square().mean() + weight * (noise_level(x).flatten() * variation).mean())


def noise_removal_loss(
    u: torch.Tensor, x: torch.Tensor, *, k: float, level: torch.Tensor | None = None
) -> torch.Tensor:
    """The program's Eq. 8: mean (u − x)² + 2·(σ/k)²·(mean (Δv u)² + mean (Δh u)²), with σ in grey levels.

    A lower k smooths more. σ is `level` (on 0..1) if that is given, and otherwise is measured in x.
    """
    weight = 2 * (255 * (noise_level(x) if level is None else level).flatten() / k) ** 2
    roughness = u.diff(dim=2).square().mean((1, 2, 3)) + u.diff(dim=3).square().mean((1, 2, 3))
    return (u - x).square().mean() + (weight * roughness).mean()
