"""Losses that more than one model uses."""

import torch
from torch.nn import functional


def log_error(output: torch.Tensor, target: torch.Tensor, floor: float) -> torch.Tensor:
    """log(1 + MSE / floor) for each image. As in a mean of PSNRs, hard images do not drown out easy ones."""
    return ((output - target).square().mean((1, 2, 3)) / floor).log1p()


def structure_loss(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """1 − SSIM's contrast and structure term, over plain 8×8 blocks. It keeps texture that MSE would smooth away."""
    error = output - target
    size = min(8, *output.shape[2:])

    def variance(x: torch.Tensor) -> torch.Tensor:
        return functional.avg_pool2d(x * x, size) - functional.avg_pool2d(x, size).square()

    return (variance(error) / (variance(output) + variance(target) + 0.03**2)).mean()


def denoising_loss(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return log_error(output, target, 1e-4).mean() + 5 * structure_loss(output, target)


def noise_free(batch: dict[str, torch.Tensor]) -> torch.Tensor:
    """What `low` would be without noise: `dark` if the batch has it, or else `clean` under the curve that fits best."""
    if "dark" in batch:
        return batch["dark"]
    low, clean = (batch[name].flatten(2).double() for name in ("low", "clean"))  # autocast leaves doubles alone
    centred = clean - clean.mean(2, keepdim=True)
    powers = torch.stack([torch.ones_like(centred), centred, centred**2, centred**3], 3)
    gram = powers.mT @ powers + 1e-3 * torch.eye(4, device=low.device)
    fitted = powers @ torch.linalg.solve(gram, powers.mT @ low[..., None])
    return fitted.float().view(batch["low"].shape).clamp(0, 1)
