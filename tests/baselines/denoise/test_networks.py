from functools import partial

import pytest
import torch

from lowlight.baselines.denoise.cbdnet import CBDNet
from lowlight.baselines.denoise.dncnn import DNCNN, IRCNN, ResidualStack
from lowlight.support.tensors import seeded

NETWORKS = {"ircnn": partial(ResidualStack, IRCNN), "dncnn": partial(ResidualStack, DNCNN), "cbdnet": CBDNet}


def size(network):
    return sum(parameter.numel() for parameter in network.parameters())


@pytest.mark.parametrize(("name", "plain", "informed"), [("ircnn", 0.19, 0.29), ("dncnn", 0.56, 0.66)])
def test_stacks_have_the_published_sizes(name, plain, informed):
    sizes = [round(size(NETWORKS[name](informed=flag)) / 1e6, 2) for flag in (False, True)]
    assert sizes == [plain, informed]


def test_cbdnet_has_the_published_sizes():
    assert size(CBDNet()) == 4_365_382
    assert round(size(CBDNet(informed=True)) / 1e6, 2) == 4.34


@pytest.mark.parametrize("name", NETWORKS)
def test_both_forms_start_alike_and_only_the_informed_one_hears_the_level(name):
    with seeded(0):
        image = torch.rand(1, 3, 9, 14)
    networks = []
    for informed in (False, True):
        with seeded(1):
            networks.append(NETWORKS[name](informed=informed).eval())
    plain, told = (network.state_dict() for network in networks)
    assert all(torch.equal(plain[key], told[key]) for key in plain.keys() & told.keys())
    heard = []
    for network in networks:
        with torch.no_grad(), seeded(2):
            assert torch.equal(network(image, torch.tensor([0.1])), image)
            for parameter in network.parameters():
                parameter.add_(torch.randn_like(parameter), alpha=0.02)
            heard.append(not torch.equal(*(network(image, torch.tensor([level])) for level in (0.02, 0.2))))
    assert heard == [False, True]


def test_a_dead_channel_does_not_blow_up_the_gradient():
    with seeded(0):
        network, image = ResidualStack(DNCNN), torch.rand(2, 3, 12, 12)
        torch.nn.init.normal_(network.last.weight, std=0.01)
    network.first.bias.data[0] = -10
    network(image).square().mean().backward()
    assert max(parameter.grad.abs().max() for parameter in network.parameters()) < 10
