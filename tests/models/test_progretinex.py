import numpy as np
import pytest
import torch
from skimage import data
from torch.nn import functional

from lowlight import enhance
from lowlight.methods import SHIPPED_WEIGHTS
from lowlight.metrics import psnr
from lowlight.models.progretinex.network import ProgressiveNet
from lowlight.models.progretinex.pipeline import estimate_maps, load
from lowlight.support.tensors import seeded, to_tensor
from lowlight.synth import photograph


def conv(layer, x):
    return functional.conv2d(x, layer.weight[..., None, None], layer.bias)


def unit(layer, x, *window):
    return functional.max_pool2d(conv(layer, x).relu(), *window)


def plain_rounds(network, patches):
    """Tables 1 and 2 as printed, with the other network's estimate as a fourth channel."""

    def with_channel(x, value):
        return torch.cat([x, value.view(-1, 1, 1, 1).expand(-1, 1, *x.shape[2:])], 1)

    im, nm, half = network.illumination, network.noise, functional.avg_pool2d(patches, 2)
    table = [(patches, 16, 16, 0), (patches, 20, 16, 2), (half, 8, 8, 0), (half, 10, 8, 1)]
    sigma, found = patches.new_zeros(len(patches)), []
    for _ in range(4):
        parts = [
            unit(b.layer, with_channel(x, sigma), *window) for b, (x, *window) in zip(im.branches, table, strict=True)
        ]
        t = conv(im.head.last, unit(im.head.reduce, torch.cat(parts, 1), 2)).flatten()
        features = unit(nm.second, unit(nm.first.layer, with_channel(patches, t), 4), 4)
        sigma = conv(nm.head.last, unit(nm.head.reduce, features, 2)).flatten()
        found.append(torch.stack([t, sigma]))
    return torch.stack(found, 1)


def test_the_fast_form_has_the_plain_ones_values_and_gradients():
    with seeded(0):
        network, patches = ProgressiveNet().double(), torch.rand(10, 3, 32, 32).double()
    fast, plain = torch.stack(network(patches)), plain_rounds(network, patches)
    torch.testing.assert_close(fast, plain, check_dtype=False, rtol=1e-5, atol=1e-5)
    gradients = [torch.autograd.grad(x.square().mean(), list(network.parameters())) for x in (fast, plain)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-5)
    with torch.no_grad():
        torch.testing.assert_close(torch.stack(network(patches)), fast)


@pytest.mark.parametrize("t", [0.1, 0.4])
def test_the_shipped_networks_read_illumination_and_noise(t):
    """The light to half a stop, as a meter would, and the noise to what half a stop changes it by."""
    shot = photograph(data.chelsea(), crf="60", t=t, sigma_s=0.03, sigma_c=0.01, seed=0)
    light, sigma = estimate_maps(load(SHIPPED_WEIGHTS / "progretinex.safetensors").network, to_tensor(shot["low"]))
    assert light.shape == sigma.shape == shot["low"].shape[:2]
    assert np.median(light) == pytest.approx(t, rel=1 - 2**-0.5)
    assert np.median(sigma) == pytest.approx(shot["sigma"], rel=2**0.25 - 1)


@pytest.mark.parametrize("method", ["progretinex", "progretinex:paper"])
def test_it_restores_an_eq8_image(method):
    low = photograph(data.chelsea(), crf="60", t=0.25, sigma_s=0.03, sigma_c=0.01, seed=0)["low"]
    with_the_true_t = (low / 255 / 0.25).clip(0, 1)  # the right brightness, with all the noise
    assert psnr(enhance(low, method), data.chelsea()) > psnr(with_the_true_t, data.chelsea())
