"""DnCNN (Zhang et al. 2017) and IRCNN (Zhang et al. 2017): plain stacks of convolutions that predict the noise."""

from collections.abc import Sequence

import torch
from torch import nn

WIDTH = 64
DNCNN = (1,) * 17  # each layer's dilation
IRCNN = (1, 2, 3, 4, 3, 2, 1)
USUAL_LEVEL = 0.1
OUTPUT_SCALE = 0.06  # the features are near 1 and the noise is not, so unscaled steps of the last layer overshoot


class ResidualStack(nn.Module):
    """N×3×H×W -> the same, less what the stack predicts. Untrained, it changes nothing.

    With `informed`, three linear layers turn each image's noise level into a scale and a shift of the first layer's
    features. That is our reading of NAI2's section 5.1, which gives only their size.
    """

    def __init__(self, dilations: Sequence[int], *, informed: bool = False) -> None:
        super().__init__()
        first, *middle, last = dilations
        self.first = nn.Conv2d(3, WIDTH, 3, padding=first, dilation=first)
        self.body = nn.Sequential(*(_layer(dilation) for dilation in middle))
        self.last = nn.Conv2d(WIDTH, 3, 3, padding=last, dilation=last)
        nn.init.zeros_(self.last.weight)
        nn.init.zeros_(self.last.bias)  # type: ignore[arg-type]
        # Built last, so that one seed gives both forms the same convolutions.
        self.embed = _embedding() if informed else None

    def forward(self, noisy: torch.Tensor, level: torch.Tensor | None = None) -> torch.Tensor:
        features = self.first(noisy)
        if self.embed is not None:
            assert level is not None
            scale, shift = self.embed(level.view(-1, 1) / USUAL_LEVEL)[..., None, None].chunk(2, 1)
            features = torch.addcmul(shift, features, 1 + scale)
        return noisy - OUTPUT_SCALE * self.last(self.body(features.relu()))


def _layer(dilation: int) -> nn.Sequential:
    convolution = nn.Conv2d(WIDTH, WIDTH, 3, padding=dilation, dilation=dilation, bias=False)
    norm = nn.BatchNorm2d(WIDTH)
    # Near the identity at first. From random kernels, a short run of seventeen layers learns nothing.
    # Not exactly the identity: a dead channel would stay constant, and each norm would multiply its gradient by 316.
    with torch.no_grad():
        convolution.weight.mul_(0.2).add_(nn.init.dirac_(torch.empty_like(convolution.weight)))
    nn.init.ones_(norm.bias)
    return nn.Sequential(convolution, norm, nn.ReLU(inplace=True))


def _embedding() -> nn.Sequential:
    last = nn.Linear(256, 2 * WIDTH)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(1, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), last)
