"""EnlightenGAN's generator (Jiang et al. 2021). Layers bear the checkpoint's names."""

from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import restore
from .layers import channels_last, conv, weigh

WIDTHS, STRIDE, SLOPE = (32, 64, 128, 256, 512), 16, 0.2
WIDEST = 2200  # pixels: the authors run a wider image at half size
ALIGN_CORNERS = True  # as in PyTorch 0.3, on which they trained


class EnlightenGAN(nn.Module):
    """Dark images, at least 16 pixels a side -> bright ones. It is a U-Net whose skips are gated by darkness."""

    def __init__(self) -> None:
        super().__init__()
        inputs = 4
        for level, width in enumerate((*WIDTHS, *WIDTHS[-2::-1]), 1):
            if level > len(WIDTHS):
                self.add_module(f"deconv{level - 1}", conv(inputs, width))
            for unit, before in ((f"{level}_1", inputs), (f"{level}_2", width)):
                self.add_module(f"conv{unit}", conv(before, width))
                self.add_module(f"bn{unit}", nn.Identity() if unit == "9_2" else nn.BatchNorm2d(width))
            inputs = width
        self.conv10 = conv(inputs, 3, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        if image.shape[3] > WIDEST:
            return _resize(self._enhance(functional.avg_pool2d(image, 2)), image)
        return self._enhance(image)

    def _enhance(self, image: torch.Tensor) -> torch.Tensor:
        height, width = image.shape[2:]
        down, across = -height % STRIDE, -width % STRIDE
        top, left = down // 2, across // 2
        image = functional.pad(image, (left, across - left, top, down - top), "reflect")
        darkness = attention = 1 - weigh(image)
        features, skips = channels_last(2 * image - 1, darkness), []
        for level in range(1, 5):
            features = self._unit(f"{level}_2", self._unit(f"{level}_1", features))
            skips.append(features * attention)
            features, attention = functional.max_pool2d(features, 2), functional.max_pool2d(attention, 2)
        features = self._unit("5_2", self._unit("5_1", features) * attention)
        for level in range(6, 10):
            features = self.get_submodule(f"deconv{level - 1}")(_resize(features, skips[-1]))
            features = self._unit(f"{level}_2", self._unit(f"{level}_1", torch.cat([features, skips.pop()], 1)))
        bright = image + darkness * self.conv10(features) / 2  # its residual is on −1..1
        return bright[..., top : top + height, left : left + width]

    def _unit(self, name: str, features: torch.Tensor) -> torch.Tensor:
        features = functional.leaky_relu_(self.get_submodule(f"conv{name}")(features), SLOPE)
        return self.get_submodule(f"bn{name}")(features)


def _resize(features: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    return functional.interpolate(features, like.shape[2:], mode="bilinear", align_corners=ALIGN_CORNERS)


def load(path: Path) -> EnlightenGAN:
    """The enhancer, from its authors' checkpoint."""
    return restore(EnlightenGAN(), path, "enlightengan")
