"""FLOL: fast low-light enhancement (Benito, Feijoo, Garcia and Conde 2025). Layers bear the checkpoint's names.

One network scales the image's spectrum, and a second restores it, guided by a map of its signal-to-noise ratio.
"""

from collections import OrderedDict
from pathlib import Path

import torch
from torch import nn
from torch.nn import functional

from .checkpoints import restore
from .layers import ChannelNorm, channels_last, conv, depthwise, double, weigh

GAIN_WIDTH, WIDTH, MULTIPLE, SLOPE = 8, 16, 8, 0.1
BLUR, BLUR_RADIUS = 1.5, 2
LEAST_ATTENUATION, LEAST_NOISE = 1e-8, 1e-4  # added to divisors


def _leaky(features: torch.Tensor) -> torch.Tensor:
    return functional.leaky_relu_(features, SLOPE)


def _phase(spectrum: torch.Tensor) -> torch.Tensor:
    """Four bins of an even-sided spectrum are real. Where one is negative, rounding must not choose between ±π."""
    phase = spectrum.angle()
    real = (..., slice(None, None, phase.shape[2] // 2), slice(None, None, phase.shape[3] - 1))
    phase[real] = spectrum[real].angle().abs()
    return phase


class _Spectral(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.fpre = conv(width, width, 1)
        self.process1, self.process2 = (
            nn.Sequential(conv(width, width, 1), nn.LeakyReLU(SLOPE), conv(width, width, 1)) for _ in range(2)
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cuda" if features.is_cuda else "cpu", enabled=False):  # spectra overflow half precision
            spectrum = torch.fft.rfft2(self.fpre(features.float()))
            spectrum = torch.polar(self.process1(spectrum.abs()), self.process2(_phase(spectrum)))
            return features + torch.fft.irfft2(spectrum, features.shape[2:])


class _GainBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = ChannelNorm(width, 1e-6), ChannelNorm(width, 1e-6)
        self.conv1, self.conv2, self.conv3 = conv(width, 2 * width, 1), depthwise(2 * width), conv(width, width, 1)
        self.sge, self.fatt = nn.Sequential(OrderedDict(dwc=depthwise(width))), _Spectral(width)
        self.conv4, self.conv5 = conv(width, 2 * width, 1), conv(width, width, 1)
        self.beta, self.gamma = (nn.Parameter(torch.zeros(1, width, 1, 1)) for _ in range(2))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        gate, values = self.conv2(self.conv1(self.norm1(features))).chunk(2, 1)
        features = (1 + self.beta) * self.conv3(self.fatt(self.sge(gate) * values))
        gate, values = self.conv4(self.norm2(features)).chunk(2, 1)
        return features + self.gamma * self.conv5(gate * values)


class _Gain(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_init, self.conv_out = conv(3, width, 1), conv(width, 3, 1)
        self.conv1, self.conv2, self.conv3 = (_GainBlock(width) for _ in range(3))

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        features = self.conv3(self.conv2(self.conv1(self.conv_init(functional.avg_pool2d(image, 2)))))
        attenuation = double(self.conv_out(features).float()).sigmoid()
        return torch.fft.ifft2(torch.fft.fft2(image) / (attenuation + LEAST_ATTENUATION)).real


class _Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = conv(WIDTH, WIDTH), conv(WIDTH, WIDTH)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.conv2(self.conv1(features).relu_())


class _GlobalBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frequency_process, self.cat = _Spectral(WIDTH), conv(WIDTH, WIDTH, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features + self.cat(self.frequency_process(features))


class FLOL(nn.Module):
    """Dark images -> bright ones."""

    def __init__(self) -> None:
        super().__init__()
        self.AmpNet = nn.Sequential(_Gain(GAIN_WIDTH))
        self.conv_first_1 = conv(6, WIDTH)
        self.conv_first_2, self.conv_first_3 = (conv(WIDTH, WIDTH, stride=2) for _ in range(2))
        self.feature_extraction, self.recon_trunk_light, self.recon_trunk = (
            nn.Sequential(*(_Residual() for _ in range(count))) for count in (1, 6, 1)
        )
        self.transformer = nn.Sequential(OrderedDict(block=nn.Sequential(*(_GlobalBlock() for _ in range(4)))))
        self.upconv1, self.upconv2 = (conv(2 * WIDTH, 4 * WIDTH) for _ in range(2))
        self.HRconv, self.conv_last = conv(2 * WIDTH, WIDTH), conv(WIDTH, 3)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        height, width = image.shape[2:]
        image = functional.pad(image, (0, -width % MULTIPLE, 0, -height % MULTIPLE))  # with zeros, as its authors do
        lit = self.AmpNet(image)
        full = _leaky(self.conv_first_1(channels_last(lit, image)))
        half = _leaky(self.conv_first_2(full))
        quarter = _leaky(self.conv_first_3(half))
        features, trust = self.feature_extraction(quarter), _signal_to_noise(lit)[..., ::4, ::4]
        features = (1 - trust) * (self.transformer(features) + features) + trust * self.recon_trunk_light(features)
        features = self.recon_trunk(features)
        for layer, skip in ((self.upconv1, quarter), (self.upconv2, half)):
            features = _leaky(functional.pixel_shuffle(layer(torch.cat([features, skip], 1)), 2))
        bright = image + self.conv_last(_leaky(self.HRconv(torch.cat([features, full], 1))))
        return bright[..., :height, :width]


def _signal_to_noise(image: torch.Tensor) -> torch.Tensor:
    """The blurred luma over what the blur removed, as a share of each image's highest."""
    luma = weigh(image)
    taps = (torch.arange(-BLUR_RADIUS, BLUR_RADIUS + 1, device=image.device) ** 2 / (-2 * BLUR**2)).softmax(0)
    smooth = functional.conv2d(functional.pad(luma, [BLUR_RADIUS] * 4, "reflect"), taps.outer(taps)[None, None])
    ratio = smooth / ((luma - smooth).abs() + LEAST_NOISE)
    return (ratio / (ratio.amax((2, 3), keepdim=True) + LEAST_NOISE)).clamp(0, 1)


def load(path: Path) -> FLOL:
    """The enhancer, from its authors' checkpoint."""
    return restore(FLOL(), path, "flol")
