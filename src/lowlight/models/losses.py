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


def charbonnier(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """L1, rounded off within 0.001 of zero."""
    return ((output - target).square() + 1e-6).sqrt().mean()


def psnr(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The mean over images, each at most 100 dB."""
    return -10 * (output - target).square().mean((1, 2, 3)).clamp_min(1e-10).log10().mean()


def ssim(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    """The benchmark's SSIM, as a differentiable mean over N×3×H×W images on 0..1."""
    # Blurred by matrices: a GPU's convolutions round too coarsely for a difference of squares.
    down, across = (_gaussian_windows(side, output.device) for side in output.shape[2:])
    x, y, squares, product = down @ torch.stack([output, target, output**2 + target**2, output * target]) @ across.T
    brightness = (2 * x * y + 0.01**2) / (x**2 + y**2 + 0.01**2)
    return (brightness * (2 * (product - x * y) + 0.03**2) / (squares - x**2 - y**2 + 0.03**2)).mean()


def _gaussian_windows(length: int, device: torch.device) -> torch.Tensor:
    """A row for each window of 11 samples, with σ = 1.5, that lies inside this length."""
    radius = min(5, (length - 1) // 2)
    places = torch.arange(length, dtype=torch.float32, device=device)
    offsets = places - places[radius : length - radius, None]
    return (offsets.square() / (-2 * 1.5**2)).masked_fill(offsets.abs() > radius, -torch.inf).softmax(1)
