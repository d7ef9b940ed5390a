import math

import numpy as np
import pytest
import torch
from scipy import fft
from skimage.restoration import denoise_tv_chambolle

from lowlight import enhance
from lowlight.datasets import load_dataset
from lowlight.metrics import psnr, ssim
from lowlight.models.nai2.losses import noise_removal_loss, recovery_loss, total_variation_loss
from lowlight.models.nai2.network import Nai2, noise_level
from lowlight.support.tensors import seeded


def noise(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


def test_the_printed_loss_is_least_at_chambolles_solution():
    x = 0.05 + 0.02 * noise(1, 1, 48, 48) + 0.05 * (torch.arange(48) > 20)
    weight = 1.5 * noise_level(x).item() / 2  # his fidelity term has a factor of a half

    def loss(factor):
        u = denoise_tv_chambolle(x[0, 0].numpy(), factor * weight, eps=1e-7, max_num_iter=2000)
        return total_variation_loss(torch.from_numpy(u)[None, None], x, weight=1.5)

    assert loss(1) < min(loss(0.7), loss(1.4))


def test_the_paper_size():
    network = Nai2()
    assert sum(parameter.numel() for parameter in network.parameters()) == 7_704_598
    assert sum(parameter.numel() for parameter in network.interpolator.parameters()) == 1_747


def test_the_interpolator_is_equation_5():
    with seeded(0):
        interpolator = Nai2((4, 8)).interpolator.eval()
    u = noise(2, 3, 20, 20) / 4
    alpha = interpolator.stack(u).mean((2, 3), keepdim=True).sigmoid()
    torch.testing.assert_close(interpolator(u), u / (alpha * u + 1 - alpha))


def test_ii_is_equation_5_with_the_mean():
    x = np.random.default_rng(0).random((9, 9, 3)) / 5
    alpha = 1 - x.mean()
    np.testing.assert_allclose(enhance(x, "ii"), x / (alpha * x + 1 - alpha), atol=1e-6)


def test_the_gate_passes_a_quiet_image_untouched():
    denoiser = Nai2((4, 8), gate=0.01).denoiser
    torch.nn.init.constant_(denoiser.unet.head.bias, 0.1)
    x = torch.cat([0.3 + 0.01 * noise(1, 3, 16, 16), 0.3 + 0.2 * noise(1, 3, 16, 16)])
    u = denoiser(x)
    assert torch.equal(u[0], x[0])
    torch.testing.assert_close(u[1], x[1] - 0.1)


def test_the_recovery_loss_is_zero_inside_its_band():
    assert recovery_loss(torch.full((2, 3, 4, 4), 0.45)) == 0
    expected = 2 * sum(math.exp(edge) - 1 for edge in (0.256, 0.232, 0.181))
    assert recovery_loss(torch.zeros(2, 3, 4, 4)).item() == pytest.approx(expected)


def test_the_noise_removal_loss_is_least_at_the_tikhonov_solution():
    x = noise(1, 3, 24, 24).double() * 0.05
    level = 255 * math.sqrt(math.pi) / 2 * np.abs(np.diff(x.numpy(), axis=2)).mean()
    weight = 2 * (level / 10) ** 2 * 24 / 23  # there are 23 differences to 24 pixels
    eigenvalues = 2 - 2 * np.cos(np.pi * np.arange(24) / 24)
    spectrum = fft.dctn(x.numpy(), axes=(2, 3)) / (1 + weight * np.add.outer(eigenvalues, eigenvalues))
    u = torch.tensor(fft.idctn(spectrum, axes=(2, 3)), requires_grad=True)
    noise_removal_loss(u, x, k=10).backward()
    assert u.grad.abs().max() < 1e-12


def test_the_shipped_weights_beat_the_formula_on_noisy_photos():
    low, high = load_dataset("sample").items[1].read()
    ours, formula = enhance(low, "nai2"), enhance(low, "ii")
    assert ssim(ours, high) > ssim(formula, high)
    assert psnr(ours, high) > psnr(formula, high)
