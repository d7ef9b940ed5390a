"""NAI2's two reference-free losses, in the form that its authors' program uses."""

import torch

from .network import noise_level

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


def recovery_loss(s: torch.Tensor) -> torch.Tensor:
    """Eq. 7: Σ exp(max(0, |mean − η| − ρ)) − 1 over images and channels. It is 0 for any plausible brightness."""
    excess = (s.mean((2, 3)) - s.new_tensor(IMAGENET_MEAN)).abs() - s.new_tensor(IMAGENET_DEVIATION)
    return excess.relu().expm1().sum()


def noise_removal_loss(
    u: torch.Tensor, x: torch.Tensor, *, k: float, level: torch.Tensor | None = None
) -> torch.Tensor:
    """Eq. 8: mean (u − x)² + 2·(σ/k)²·(mean (Δv u)² + mean (Δh u)²), with σ in grey levels. A lower k smooths more.

    σ is `level` (on 0..1) if that is given, and otherwise is measured in x.
    """
    weight = 2 * (255 * (noise_level(x) if level is None else level).flatten() / k) ** 2
    roughness = u.diff(dim=2).square().mean((1, 2, 3)) + u.diff(dim=3).square().mean((1, 2, 3))
    return (u - x).square().mean() + (weight * roughness).mean()
