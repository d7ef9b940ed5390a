"""The baselines that are trained by their papers' own losses."""

from pkgutil import resolve_name

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision

from lowlight import UserError, enhance, load_dataset, read_image, train
from lowlight.baselines.enhance.gladnet import GLADNet
from lowlight.data.catalogue import data_home
from lowlight.methods import ENHANCERS
from lowlight.metrics import psnr
from lowlight.models import enlightengan, gladnet, retinexnet
from lowlight.support.tensors import seeded
from lowlight.training import weights
from lowlight.training.batches import Batch
from lowlight.training.data import TrainingData

TRAINABLE = ["retinexnet", "retinexnet:port", "gladnet", "enlightengan"]


@pytest.fixture(scope="module")
def vgg():
    with seeded(0):
        return torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"]).eval()


@pytest.fixture
def pairs(put_pairs, vgg):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(3))
    (folder := data_home() / "weights/vgg16").mkdir(parents=True)
    safetensors.torch.save_file(vgg.state_dict(prefix="features."), folder / "model.safetensors")
    return "set"


@pytest.mark.parametrize("name", TRAINABLE)
def test_the_papers_losses_make_no_stray_cpu_tensor(name, pairs):
    network, phases = resolve_name(ENHANCERS[name].recipe)("paper", TrainingData([pairs]))
    for phase in phases:
        for module in network, *phase.helpers:
            module.to("meta")
        batch = Batch(phase.draw(np.random.default_rng(0), 2), torch.device("meta"))
        for objective in phase.objectives:
            objective.loss(batch).backward()
            assert all(parameter.grad.is_meta for parameter in objective.module.parameters())


@pytest.mark.parametrize("name", [*TRAINABLE, "lytnet"])
def test_training_gives_weights_that_the_method_runs_with(name, pairs):
    path = train(name, pairs, preset="quick", steps=2)
    dark = read_image("set/low/0.png")[:20, :20]
    assert enhance(dark, name, weights=path).shape == dark.shape
    assert weights.read_header(path)["images"]


@pytest.mark.parametrize(("name", "loss"), [("gladnet", "L1"), ("retinexnet", "relighting")])
def test_validation_reports_the_methods_own_loss_and_no_other(name, loss, put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(5))
    validation = weights.read_header(train(name, "set", preset="quick", steps=2, batch=1))["training"]["validation"]
    assert validation[loss].keys() == {"loss", "PSNR", "SSIM", "samples", "step"}


def test_enlightengan_says_how_to_get_its_vgg(put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(3))
    with pytest.raises(UserError, match="toolkit data fetch vgg16"):
        train("enlightengan", "set")


def test_the_content_loss_is_on_torchvisions_relu5_1(pairs, vgg):
    content = enlightengan.Content(data_home() / "weights/vgg16/model.safetensors")
    images = torch.rand(1, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(content.features(images), vgg[24:26](vgg[:23](images)))
    assert content(images, images) == 0 < content(images, images.flip(3))


def test_the_critics_want_real_photos_to_score_higher():
    critics = enlightengan.Critics()
    critics.whole = critics.patch = torch.nn.Identity()  # so an image scores 2x − 1
    ones, zeros = torch.ones(1, 3, 4, 4), torch.full((1, 3, 4, 4), 0.5)
    assert (critics.contrast(ones, zeros), critics.contrast(zeros, ones)) == (0.5, 2.5)
    assert (critics.verdict(ones, 1), critics.verdict(zeros, 1)) == (0, 1)


def test_light_may_step_where_the_reflectance_does():
    step = torch.zeros(1, 3, 9, 9)
    step[..., 4:] = 1
    free, excused = (retinexnet.roughness(step[:, :1], reflectance) for reflectance in (0 * step, step))
    assert (free, excused) == pytest.approx((1 / 8, np.exp(-10 / 3) / 8))


def test_gladnets_loss_on_the_whole_crop_is_that_of_its_output():
    with seeded(0):
        network, low, clean = GLADNet(), torch.rand(1, 3, 20, 28), torch.rand(1, 3, 20, 28)
    errors = (network(low) - clean).abs().mean((0, 2, 3))
    expected = errors @ torch.tensor([0.11448, 0.58661, 0.29891])
    torch.testing.assert_close(gladnet.loss(network, 28, {"low": low, "clean": clean}), expected)


@pytest.mark.parametrize("name", ["retinexnet:small", "gladnet:small"])
def test_our_weights_come_from_the_shipped_preset_and_beat_a_gamma(name, data_home):
    path, recipe = ENHANCERS[name].weights(), retinexnet if "retinex" in name else gladnet
    assert path.stat().st_size < 2e6
    assert weights.describe(path).startswith(f"shipped preset, {np.sum(recipe.STEPS['shipped']):,} steps on lol")
    data_home("lol/our485")
    held_out = [[image[::4, ::4] for image in item.read()] for item in load_dataset("lol", "validation").items[::3]]
    ours, plain = (np.mean([psnr(enhance(low, one), high) for low, high in held_out]) for one in (name, "gamma"))
    assert ours > plain
