import pytest
import torch

from lowlight.models.unet import UNet
from lowlight.ops.tiles import tiled
from lowlight.support.tensors import seeded


@pytest.mark.parametrize("widths", [(4, 4), (4, 4, 4), (4, 4, 4, 4)])
def test_tiles_with_the_unets_reach_equal_one_call(widths):
    with seeded(0), torch.no_grad():
        network, image = UNet(3, 3, widths).double(), torch.rand(1, 3, 181, 203).double()
        torch.nn.init.normal_(network.head.weight)
        torch.testing.assert_close(tiled(network, image, tile=56, margin=network.receptive_radius), network(image))
