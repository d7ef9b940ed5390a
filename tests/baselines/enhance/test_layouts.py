"""Networks whose authors' files we do not have: each is checked on a file of that layout, with random weights."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import spandrel
import torch
from torch.nn import functional

from lowlight import UserError, enhance
from lowlight.baselines.enhance import enlightengan, from_spandrel
from lowlight.baselines.enhance.tensorflow_files import read_convolutions
from lowlight.data.catalogue import data_home
from lowlight.methods import ENHANCERS
from lowlight.support.tensors import seeded

FIXTURES = Path(__file__).parents[2] / "fixtures"
DARK = torch.from_numpy(np.random.default_rng(0).random((1, 3, 40, 56), np.float32) / 4)

# Each layer's name, kernel size, inputs and outputs.
DECOM = [("shallow_feature_extraction", 9, 4, 64), *((f"activated_layer_{i}", 3, 64, 64) for i in range(5))]
DECOM += [("recon_layer", 3, 64, 4)]
RELIGHT = [(3, 4, 64), *[(3, 64, 64)] * 6, (1, 192, 64), (3, 64, 1)]
GLAD = [(3, 3, 64), *[(3, 64, 64)] * 11, (3, 67, 128), *[(3, 128, 128)] * 3, (3, 128, 3)]


def numbered(layers):
    return [(f"conv2d_{i}" if i else "conv2d", *layer) for i, layer in enumerate(layers)]


def random_layers(scope, layers, seed):
    rng, tensors = np.random.default_rng(seed), {}
    for name, size, inputs, outputs in layers:
        deviation = (1.2 / (size * size * inputs)) ** 0.5
        tensors[f"{scope}/{name}/kernel"] = rng.normal(0, deviation, (size, size, inputs, outputs)).astype("<f4")
        tensors[f"{scope}/{name}/bias"] = (rng.random(outputs) / 10).astype("<f4")
    return tensors


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def sized(field, content):
    return varint(8 * field + 2) + varint(len(content)) + content


def block(entries):
    body = b"".join(b"\0" + varint(len(key)) + varint(len(value)) + key + value for key, value in entries)
    return body + struct.pack("<II", 0, 1)


def save_as_tensorflow(stem, tensors):
    entries, data = [], b""
    for name, array in sorted(tensors.items()):
        shape = b"".join(sized(2, b"\x08" + varint(side)) for side in array.shape)
        entries.append((name.encode(), sized(2, shape) + b"\x20" + varint(len(data)) + b"\x28" + varint(array.nbytes)))
        data += array.tobytes()
    table = block(entries)
    index = block([(b"~", varint(0) + varint(len(table)))])
    footer = (b"\0\0" + varint(len(table)) + varint(len(index))).ljust(40, b"\0") + bytes.fromhex("57fb808b247547db")
    stem.parent.mkdir(parents=True, exist_ok=True)
    stem.with_suffix(".index").write_bytes(table + index + footer)
    stem.with_suffix(".data-00000-of-00001").write_bytes(data)


def put(name):
    """Write the method's files into the data home."""
    folder, path = data_home() / "weights" / name, data_home() / "weights" / ENHANCERS[name].checkpoint
    folder.mkdir(parents=True)
    with seeded(0):
        if name == "retinexnet":  # each file also holds a stale copy of the other network
            for part, seeds in ("Decom", (1, 9)), ("Relight", (9, 2)):
                stale = random_layers("DecomNet", DECOM, seeds[0])
                stale |= random_layers("RelightNet", numbered(RELIGHT), seeds[1])
                save_as_tensorflow(folder / part / f"{part}-9200", stale)
        elif name == "gladnet":
            save_as_tensorflow(folder / "GLADNet-50", random_layers("FG", numbered(GLAD), 3))
        elif name == "enlightengan":  # from DataParallel, in PyTorch 0.3
            state = {f"module.{key}": value for key, value in enlightengan.EnlightenGAN().state_dict().items()}
            state = {key: value + 0.2 * torch.rand(value.shape) * (".bn" in key) for key, value in state.items()}
            state = {key: value for key, value in state.items() if "tracked" not in key}
            torch.save(state, path, _use_new_zipfile_serialization=False)
        elif name == "retinexformer":
            torch.save({"params": from_spandrel.retinexformer().state_dict()}, path)
        else:
            safetensors.torch.save_file(from_spandrel.cidnet().state_dict(), path)
    return path


def test_a_checkpoint_that_tensorflow_wrote_is_read():
    state = read_convolutions(FIXTURES / "tensorflow.index", "A")  # also holds B/conv2d, Adam's moments and a step
    assert state.keys() == {"conv2d.weight", "conv2d.bias", "conv2d_1.weight", "conv2d_1.bias"}
    assert torch.equal(state["conv2d_1.weight"], 100 + torch.arange(24.0).view(1, 2, 3, 4).permute(3, 2, 0, 1))
    assert state["conv2d.bias"].tolist() == [0, 1, 2, 3]


# The mean, the deviation and the last pixel's green that TensorFlow 2.18 computes from these weights and this image.
FROM_TENSORFLOW = {"retinexnet": [-0.038787, 0.094423, 0.163415], "gladnet": [0.054752, 0.069791, 0.151149]}


@pytest.mark.parametrize("name", FROM_TENSORFLOW)
def test_computes_what_tensorflow_does(name):
    put(name)
    method = ENHANCERS[name]
    bright = method.load()(method.weights())(DARK).detach()
    np.testing.assert_allclose([bright.mean(), bright.std(), bright[0, 1, -1, -1]], FROM_TENSORFLOW[name], atol=1e-5)


def test_half_a_checkpoint_names_what_is_missing():
    put("retinexnet")
    shutil.rmtree(data_home() / "weights/retinexnet/Decom")
    with pytest.raises(UserError, match=r"also needs .*Decom.*which is missing"):
        enhance(DARK, "retinexnet")
    put("gladnet")
    data = data_home() / "weights/gladnet/GLADNet-50.data-00000-of-00001"
    data.write_bytes(data.read_bytes()[:-100])
    with pytest.raises(UserError, match="damaged"):
        enhance(DARK, "gladnet")


def test_enlightengan_computes_its_authors_steps():
    state = torch.load(put("enlightengan"))

    def conv(name, x):
        weight = state[f"module.{name}.weight"]
        return functional.conv2d(x, weight, state[f"module.{name}.bias"], padding=weight.shape[2] // 2)

    def unit(name, x):
        x = functional.leaky_relu(conv(f"conv{name}", x), 0.2)
        keys = [f"module.bn{name}.{part}" for part in ("running_mean", "running_var", "weight", "bias")]
        return x if name == "9_2" else functional.batch_norm(x, *(state[key] for key in keys))

    padded = functional.pad(DARK, (4, 4, 4, 4), "reflect")
    v, a, e = 2 * padded - 1, {1: 1 - (padded * torch.tensor([0.299, 0.587, 0.114]).view(3, 1, 1)).sum(1, True)}, {}
    x = torch.cat([v, a[1]], 1)
    for k in 1, 2, 3, 4:
        e[k] = unit(f"{k}_2", unit(f"{k}_1", x))
        x, a[k + 1] = functional.max_pool2d(e[k], 2), functional.max_pool2d(a[k], 2)
    x = unit("5_2", unit("5_1", x) * a[5])
    for k in 6, 7, 8, 9:
        x = conv(f"deconv{k - 1}", functional.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True))
        x = unit(f"{k}_2", unit(f"{k}_1", torch.cat([x, e[10 - k] * a[10 - k]], 1)))
    expected = (v + a[1] * conv("conv10", x) + 1)[..., 4:-4, 4:-4] / 2
    torch.testing.assert_close(enhance(DARK, "enlightengan"), expected.clamp(0, 1))
    assert enhance(torch.zeros(1, 3, 3, 2201), "enlightengan").shape == (1, 3, 3, 2201)


@pytest.mark.parametrize("name", ["retinexformer", "cidnet:plain"])
def test_gives_what_spandrel_does(name):
    model = spandrel.ModelLoader().load_from_file(put(name.partition(":")[0])).eval()
    torch.testing.assert_close(enhance(DARK, name), model(DARK), atol=1e-4, rtol=0)


def test_cidnet_raises_the_saturation_as_for_lol():
    put("cidnet")
    raised, plain = (enhance(DARK, name) for name in ("cidnet", "cidnet:plain"))
    lit = plain.amax(1) > 0.01
    raised, plain = (1 - x.amin(1)[lit] / x.amax(1)[lit] for x in (raised, plain))
    assert (plain < 0.7).any()
    torch.testing.assert_close(raised, (1.3 * plain).clamp_max(1), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["enlightengan", "retinexformer", "cidnet"])
def test_any_size_runs_once_the_file_is_in_the_data_home(name):
    assert ENHANCERS[name].readiness() != "yes"
    put(name)
    assert ENHANCERS[name].readiness() == "yes"
    for shape in (1, 1), (35, 2, 3), (13, 17, 3):
        assert enhance(np.full(shape, 20, np.uint8), name).shape == shape
