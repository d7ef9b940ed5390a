"""RetinexDIP (Zhao, Xiong, Wang, Ou, Yu and Kuang 2022). Our reading.

It has no weights: two networks are fitted to each image, to turn fixed noise into its reflectance and illumination.
"""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import nn
from torch.nn import functional

from ...support.tensors import repeatable

REFLECTANCE_WIDTHS, LIGHT_WIDTHS = (8, 16, 32, 64, 128), (8, 16, 32, 64)
LEARNING_RATE, SLOPE = 0.01, 0.2
SEED_RANGE, JITTER = 0.1, 1e-4  # of the networks' fixed input, and of the noise that each step adds to it
LIGHT_SMOOTHNESS, REFLECTANCE_SMOOTHNESS = 0.5, 1e-4
GREY_LEVEL = 1 / 255


def enhance(images: torch.Tensor, *, steps: int = 300, side: int = 512, stretched: bool = False) -> torch.Tensor:
    """x / √L for N×3×H×W images, with L fitted at `side`×`side` (a multiple of 32, from 64).

    `stretched` first spreads L over 0..1, as the authors' resizing routine is recalled to do as a side effect. On an
    image that is dark throughout, that undoes most of the brightening.
    """
    bright = []
    for image in images.split(1):
        # The fit magnifies any difference of rounding, and a GPU's quickest kernels add in no fixed order.
        with repeatable() if image.is_cuda else nullcontext():
            light = fit_illumination(_resize(image, (side, side), "bilinear"), steps)
        light = _resize(light, image.shape[2:], "bicubic")
        if stretched:
            low, high = light.aminmax()
            light = torch.where(high - low > GREY_LEVEL, (light - low) / (high - low), light)
        bright.append(image / light.amax(1, keepdim=True).clamp(GREY_LEVEL, 1).sqrt())
    return torch.cat(bright)


def _resize(image: torch.Tensor, size: Sequence[int], mode: str) -> torch.Tensor:
    """On the host, since CUDA's kernel refuses a large reduction."""
    return functional.interpolate(image.cpu(), size, mode=mode, antialias=True).to(image.device)


@torch.enable_grad()
def fit_illumination(image: torch.Tensor, steps: int) -> torch.Tensor:
    """L after minimising MSE(R·L, x) + smoothL1(L, max x) + ½·exp(−|ΔR|)·|ΔL| + 10⁻⁴·|ΔR|, from a fixed seed."""
    generator = torch.Generator().manual_seed(0)
    networks = nn.ModuleList(_hourglass(widths, generator) for widths in (REFLECTANCE_WIDTHS, LIGHT_WIDTHS))
    networks.to(image.device)
    seeds = SEED_RANGE * torch.rand(2, *image.shape, generator=generator)
    peak = image.amax(1, keepdim=True).expand_as(image)
    optimiser = torch.optim.Adam(networks.parameters(), LEARNING_RATE)
    light = peak
    for _ in range(steps):
        inputs = (seeds + JITTER * torch.randn(seeds.shape, generator=generator)).to(image.device)
        reflectance, light = (
            network(noise.contiguous(memory_format=torch.channels_last))
            for network, noise in zip(networks, inputs, strict=True)
        )
        loss = functional.mse_loss(reflectance * light, image) + functional.smooth_l1_loss(light, peak)
        for axis in (2, 3):
            texture = reflectance.diff(dim=axis).abs()
            roughness = ((-texture).exp() * light.diff(dim=axis).abs()).mean()
            loss = loss + LIGHT_SMOOTHNESS * roughness + REFLECTANCE_SMOOTHNESS * texture.mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return light.detach()


def _hourglass(widths: Sequence[int], generator: torch.Generator) -> nn.Sequential:
    """The deep image prior's encoder and decoder, without skips."""

    def convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
        mode = "reflect" if size > 1 else "zeros"  # to mirror nothing would still copy the features
        # PyTorch's usual start, but drawn from our generator and not from the caller's global one.
        layer = nn.utils.skip_init(nn.Conv2d, inputs, outputs, size, stride, size // 2, padding_mode=mode)
        bound = (inputs * size * size) ** -0.5
        for parameter in layer.parameters():
            nn.init.uniform_(parameter, -bound, bound, generator)
        return layer

    def unit(inputs: int, outputs: int, size: int, stride: int = 1) -> list[nn.Module]:
        return [convolution(inputs, outputs, size, stride), nn.BatchNorm2d(outputs), nn.LeakyReLU(SLOPE, inplace=True)]

    layers, previous = [], 3
    for width in widths:
        layers += [*unit(previous, width, 3, stride=2), *unit(width, width, 3)]
        previous = width
    for width in reversed(widths):
        layers += [nn.Upsample(scale_factor=2, mode="bilinear"), nn.BatchNorm2d(previous)]
        layers += [*unit(previous, width, 3), *unit(width, width, 1)]
        previous = width
    return nn.Sequential(*layers, convolution(previous, 3, 1), nn.Sigmoid())
