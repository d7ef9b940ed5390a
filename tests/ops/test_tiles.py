import numpy as np
import pytest
import torch

from lowlight.models.unet import UNet
from lowlight.ops.tiles import pad_to_multiple, tiled
from lowlight.support.tensors import seeded


@pytest.mark.parametrize("widths", [(4, 4), (4, 4, 4), (4, 4, 4, 4)])
def test_tiles_with_the_unets_reach_equal_one_call(widths):
    with seeded(0), torch.no_grad():
        network, image = UNet(3, 3, widths).double(), torch.rand(1, 3, 181, 203).double()
        torch.nn.init.normal_(network.head.weight)
        torch.testing.assert_close(tiled(network, image, tile=56, margin=network.receptive_radius), network(image))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("shape", [(1, 200), (16, 33), (17, 34), (35, 50)])
def test_a_function_of_several_inputs_may_change_the_channels_and_the_type(shape, layout):
    def function(first, second):
        return torch.max_pool2d(torch.cat([first, second], 1), 5, 1, 2).double().contiguous(memory_format=layout)

    with seeded(0):
        inputs = torch.rand(2, 3, *shape), torch.rand(2, 1, *shape)
    result = tiled(function, *inputs, tile=8, margin=2)
    torch.testing.assert_close(result, function(*inputs), atol=0, rtol=0)
    assert result.is_contiguous(memory_format=layout)


def test_gradients_pass_through_tiles():
    image = torch.linspace(0, 1, 3 * 20 * 30).view(1, 3, 20, 30).requires_grad_()
    tiled(torch.square, image, tile=8, margin=2).sum().backward()
    torch.testing.assert_close(image.grad, 2 * image.detach())


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("shape", [(8, 16), (5, 16), (8, 9), (13, 21), (4, 9), (1, 1)])
def test_padding_mirrors_as_numpy_does_and_keeps_the_layout(shape, layout):
    batch = torch.rand(2, 3, *shape).contiguous(memory_format=layout)
    padded = pad_to_multiple(batch, 8)
    extra = [(0, 0), (0, 0), *((0, -side % 8) for side in shape)]
    np.testing.assert_array_equal(padded, np.pad(batch, extra, "reflect" if min(shape) > 4 else "edge"))
    assert min(shape) == 1 or padded.is_contiguous(memory_format=layout)
