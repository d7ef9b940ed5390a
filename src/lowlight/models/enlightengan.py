"""How EnlightenGAN is trained: on unpaired dark and good photos, against a critic of whole crops and one of patches.

A VGG-16 holds the result to its input's content. Ours has torchvision's weights, where the authors' had Caffe's.
"""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ..baselines.enhance.checkpoints import restore
from ..baselines.enhance.enlightengan import STRIDE, EnlightenGAN
from ..data.catalogue import checkpoint_path
from ..support.errors import UserError
from ..training.batches import Batch, random_crops
from ..training.data import TrainingData
from ..training.phases import Objective, Phase

PATCH, PATCHES = 32, 6
# Steps, batch and crop. The paper's are 200 epochs of 1,016 photos.
PRESETS = {"quick": (200, 2, 64), "shipped": (2_000, 8, 160), "paper": (6_400, 32, 320)}
VGG_WIDTHS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512,))  # as far as relu5_1
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def plan(preset: str, data: TrainingData) -> tuple[EnlightenGAN, list[Phase]]:
    """The good photos are the data's references, drawn apart from their partners, or else the usual clean set."""
    if data.is_patch_set:
        raise UserError("enlightengan learns from whole photos, not from a patch set: give `data` dark photos or pairs")
    content = Content(checkpoint_path("vgg16/model.safetensors"))
    if data.is_paired():
        photos = data.pairs()[0]
    else:
        photos = {"low": data.dark_photos(), "clean": data.clean_photos(own=False)[0]}
    steps, batch, crop = PRESETS[preset]
    crop = min(crop, *(min(photo.shape[:2]) for group in photos.values() for photo in group))
    sources = [random_crops({name: group}, max(crop - crop % STRIDE, PATCH)) for name, group in photos.items()]

    def draw(rng: np.random.Generator, count: int) -> dict[str, np.ndarray]:
        return sources[0](rng, count) | sources[1](rng, count)

    network, critics = EnlightenGAN(), Critics()
    adam = partial(torch.optim.Adam, lr=1e-4, betas=(0.5, 0.999))
    objectives = [
        Objective("generator", network, partial(generator_loss, network, critics, content), adam, _late_decay),
        Objective("critics", critics, partial(critics_loss, network, critics), adam, _late_decay),
    ]
    return network, [Phase(steps, batch, draw, objectives, helpers=[critics, content])]


class Critics(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.whole, self.patch = _critic(halvings=5), _critic(halvings=4)

    def contrast(self, winner: torch.Tensor, loser: torch.Tensor) -> torch.Tensor:
        """Relativistic least squares: the winner should score 1 over the loser's mean, and the loser 0 over its."""
        first, second = (self.whole(2 * images - 1).float() for images in (winner, loser))
        return ((first - second.mean() - 1).square().mean() + (second - first.mean()).square().mean()) / 2

    def verdict(self, patches: torch.Tensor, target: float) -> torch.Tensor:
        return (self.patch(2 * patches - 1).float() - target).square().mean()


class Content(nn.Module):
    """Two batches -> the MSE between their instance-normalised relu5_1 features, with no fourth pooling."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        layers, inputs = list[nn.Module](), 3
        for stage, widths in enumerate(VGG_WIDTHS):
            for width in widths:
                layers += [nn.Conv2d(inputs, width, 3, padding=1), nn.ReLU(inplace=True)]
                inputs = width
            layers.append(nn.MaxPool2d(2) if stage < 3 else nn.Identity())
        self.features = nn.Sequential(*layers)
        restore(self, path, "vgg16").requires_grad_(False)
        self.mean = nn.Buffer(torch.tensor(IMAGENET_MEAN).view(3, 1, 1))
        self.deviation = nn.Buffer(torch.tensor(IMAGENET_DEVIATION).view(3, 1, 1))

    def forward(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        first, second = (self.features((images - self.mean) / self.deviation).float() for images in (first, second))
        return functional.mse_loss(functional.instance_norm(first), functional.instance_norm(second))


def generator_loss(network: EnlightenGAN, critics: Critics, content: Content, batch: Batch) -> torch.Tensor:
    low, bright = batch["low"], network(batch["low"])
    low_patches, bright_patches = _patches(low, bright)
    realism = critics.contrast(bright, batch["clean"]) + critics.verdict(bright_patches, 1)
    return realism + content(bright, low) + content(bright_patches, low_patches)


def critics_loss(network: EnlightenGAN, critics: Critics, batch: Batch) -> torch.Tensor:
    with torch.no_grad():
        bright = network(batch["low"])
    real, made = _patches(batch["clean"], bright)
    return critics.contrast(batch["clean"], bright) + (critics.verdict(real, 1) + critics.verdict(made, 0)) / 2


def _critic(halvings: int) -> nn.Module:
    widths = (3, *(min(64 * 2**i, 512) for i in range(halvings + 1)), 1)
    layers: list[nn.Module] = []
    for index, pair in enumerate(pairwise(widths)):
        layers += [nn.Conv2d(*pair, 4, 2 if index < halvings else 1, 2), nn.LeakyReLU(0.2, inplace=True)]
    return nn.Sequential(*layers[:-1])


def _patches(*batches: torch.Tensor) -> list[torch.Tensor]:
    """The same random patches of each batch of square crops."""
    corners = torch.randint(batches[0].shape[2] - PATCH + 1, (PATCHES, 2)).tolist()
    return [torch.cat([batch[..., y : y + PATCH, x : x + PATCH] for y, x in corners]) for batch in batches]


def _late_decay(fraction: float) -> float:
    return min(1.0, 2 * (1 - fraction))
