"""What only a real GPU can show. `benchmarks/gpu.py` compares every method with the CPU."""

from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from skimage import data
from torch import nn

import lowlight
from lowlight.methods import ENHANCERS
from lowlight.metrics import psnr
from lowlight.support.arrays import convert
from lowlight.support.tensors import repeatable, seeded, to_image, to_tensor
from lowlight.training import graphs, loop, ranks
from lowlight.training.data import TrainingData
from lowlight.training.phases import Objective, Phase, adam, muon

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
ONE_LEVEL = 20 * np.log10(255)  # the PSNR of an error of one grey level


@pytest.fixture(scope="module")
def dark():
    return lowlight.synth.darken(data.coffee(), "generic", exposure=0.05, seed=0)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_level_crosses_exactly(dtype):
    image = np.arange(np.iinfo(dtype).max + 1, dtype=dtype).reshape(16, -1)
    assert torch.equal(to_tensor(image, CUDA).cpu(), to_tensor(image))
    assert np.array_equal(to_image(to_tensor(image, CUDA), image.dtype)[..., 0], image)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[::-1, 1:, 1]], ids=["colour", "a grey view"])
def test_any_array_comes_back_as_from_the_cpu(dark, dtype, part):
    image = convert(dark, dtype)[part]
    found, expected = (lowlight.enhance(image, device=device) for device in (CUDA, CPU))
    assert (found.dtype, found.shape) == (image.dtype, image.shape) and psnr(found, expected) > ONE_LEVEL


@pytest.mark.parametrize("name", ["pairlie", "retinexnet:port"])
def test_features_past_32_bit_indices_are_tiled(dark, name, data_home):
    data_home(f"weights/{ENHANCERS[name].checkpoint}")
    small, large = (lowlight.enhance(np.tile(dark, (n, n, 1)), name)[400:800, 600:1200] for n in (3, 13))
    assert psnr(large, small) > ONE_LEVEL


def test_retinexdip_takes_a_large_photo(dark):
    method = replace(ENHANCERS["retinexdip"], options={"steps": 1, "side": 64})
    found, expected = (lowlight.enhance(np.tile(dark, (10, 10, 1)), method, device=device) for device in (CUDA, CPU))
    assert psnr(found, expected) > ONE_LEVEL


def test_tiles_shrink_when_memory_really_runs_out(dark):
    large = np.tile(dark, (5, 5, 1))
    expected = lowlight.enhance(large, "nai2", device=CUDA)
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats()["num_ooms"]
    room = torch.cuda.memory_reserved() + 40 * large.size  # for ten copies in floats, but not for the features
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.mem_get_info()[1])
    try:
        found = lowlight.enhance(large, "nai2", device=CUDA)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures and psnr(found, expected) > ONE_LEVEL


@pytest.mark.parametrize("name", ["dawn", "nai2", "progretinex"])
def test_a_replayed_training_gives_the_same_weights(name, monkeypatch):
    monkeypatch.setattr("lowlight.models.nai2.recipe.TURN", 3)
    found = []
    for replayable in True, False:
        with seeded(0):
            network, phases = resolve_name(ENHANCERS[name].recipe)("quick", TrainingData())
        phases = [replace(one, steps=3 * graphs.PLAIN_STEPS, batch_size=4, replayable=replayable) for one in phases]
        with repeatable():
            loop.fit(network, phases, checkpoint=None, identity={}, device=CUDA)
        found.append(network.state_dict())
    torch.testing.assert_close(*found, rtol=0, atol=0)


def fit_identity(optimizer, device, checkpoint=None, stop_at=None):
    """How far a layer ends from the identity that it is to learn. Its loss overflows float16 at first."""
    nn.init.zeros_((network := nn.Linear(4, 4, bias=False)).weight)

    def draw(rng, count):
        return {"x": rng.standard_normal((count, 4), np.float32)}

    def active(step):
        if step == stop_at:
            raise KeyboardInterrupt
        return True

    def loss(batch):
        return 100 * (network(batch["x"]).float() - batch["x"]).square().mean()

    phase = Phase(100, 16, draw, [Objective("a", network, loss, optimizer(0.1), active=active)], replayable=True)
    loop.fit(network, [phase], checkpoint=checkpoint, identity={}, device=device)
    return (network.weight.cpu() - torch.eye(4)).abs().max().item()


@pytest.mark.parametrize("optimizer", [adam, muon])
def test_training_in_float16_as_on_an_older_gpu(optimizer, monkeypatch):
    monkeypatch.setattr(loop, "has_fast_bfloat16", lambda _device: False)
    assert fit_identity(optimizer, CUDA) < 0.1  # one step at the highest rate


@pytest.mark.parametrize("optimizer", [adam, muon])
@pytest.mark.parametrize("devices", [(CUDA, CPU), (CPU, CUDA), (CUDA, CUDA)], ids=str)
def test_a_run_resumes_on_either_device(optimizer, devices, monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        fit_identity(optimizer, devices[0], tmp_path / "c.pt", stop_at=30)
    assert fit_identity(optimizer, devices[1], tmp_path / "c.pt", stop_at=0) < 0.1


def test_training_through_nccl(monkeypatch):
    """NCCL takes one rank for each GPU, so a group of one stands for more."""
    group = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    for name, value in (group | {"NCCL_SOCKET_IFNAME": "lo"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(ranks, "rank_count", lambda: 2)
    assert fit_identity(adam, CUDA) < 0.1
