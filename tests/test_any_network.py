"""A user's own network, from training to a table."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from skimage.metrics import structural_similarity
from torch import nn

import lowlight
from lowlight import UserError
from lowlight.models import losses, supervised
from lowlight.ops.networks import call_padded
from lowlight.support.tensors import seeded, to_tensor
from lowlight.synth import synthesize
from lowlight.training import loop
from lowlight.training.data import TrainingData
from lowlight.training.weights import read_header

MYNET = '''
import torch
from torch import nn

SETTINGS = {"gain": 1}

class UNet(nn.Module):
    """Its sides must be multiples of 8, and it also returns its features."""

    def __init__(self):
        super().__init__()
        self.down, self.up, self.last = nn.Conv2d(3, 4, 8, 8), nn.ConvTranspose2d(4, 3, 8, 8), nn.Conv2d(6, 3, 1)

    def forward(self, x):
        coarse = self.down(x)
        return x + SETTINGS["gain"] * self.last(torch.cat([x, self.up(coarse)], 1)), coarse

def huber(output, target):
    return nn.functional.huber_loss(output, target)
'''


@pytest.fixture(autouse=True)
def mynet(isolated, put_pairs, monkeypatch):
    put_pairs("set/train/low/{}.png", "set/train/high/{}.png", range(8))
    put_pairs("set/test/low/{}.png", "set/test/high/{}.png", (8, 9))
    Path("mynet.py").write_text(MYNET)
    with monkeypatch.context() as patch:
        patch.syspath_prepend(Path.cwd())
        module = __import__("mynet")
    yield module
    del sys.modules["mynet"]


def test_the_command_that_training_prints_scores_it_on_pairs_and_patches(toolkit):
    synthesize("patches.h5", images="sample", n=100, t=0.2, sigma_s=0, sigma_c=0)
    options = "--steps", 100, "--lr", 0.05, "--crop", 44, "--loss", "charbonnier+0.1*ssim"
    done = toolkit("train", "mynet:UNet", "--data", "set,patches.h5", *options, "--out", "my run")
    assert (done.status, done.out) == (0, f"{Path('my run/UNet.safetensors')}\n")
    assert "Device: CPU" in done.err and "held-out samples" in done.err and "PSNR" in done.err
    _, *command = shlex.split(done.err.partition("To benchmark it: ")[2])
    assert toolkit(*command[:-1], command[-1] + ",input", "--metrics", "psnr").status == 0
    psnr = pd.read_csv("results/llie/summary.csv", index_col=["dataset", "method"])["psnr"]
    assert psnr["set", "ours"] > psnr["set", "input"] + 3 and psnr["patches.h5", "ours"] > psnr["patches.h5", "input"]


def test_whole_adds_the_validation_pairs_and_never_the_test_pairs(mynet):
    def seen(**options):
        header = read_header(lowlight.train(mynet.UNet, "set", steps=1, crop=16, force=True, **options))
        return len(lowlight.load_dataset("set", "all").checked().unseen(header["images"])), header["training"]

    (unseen, record), (rest, whole) = seen(), seen(whole=True)
    assert (unseen, rest) == (3, 2) and record["validation"] and not whole["validation"]


def test_the_camera_darkens_clean_photos_and_patches_are_flipped_in_pairs():
    quarter = lowlight.synth.load_camera("eq8", t=0.25, sigma_s=0, sigma_c=0)
    synthesize("p.h5", images="sample", n=5, camera=quarter)
    for source, camera in ("set/train/high", quarter), ("p.h5", None):
        _, (phase,) = supervised.plan(nn.Conv2d(3, 3, 1), "quick", TrainingData([source]), crop=24, camera=camera)
        batch = phase.draw(np.random.default_rng(0), 16)
        assert batch["low"].shape == (16, 24, 24, 3) and len(np.unique(batch["clean"], axis=0)) == 16
        assert np.abs(batch["low"] - batch["clean"] / 4).mean() < 0.005


def test_an_interrupted_training_resumes_unless_the_network_has_changed(mynet, monkeypatch, capsys):
    calls = []

    def loss(output, target):
        calls.extend([1] * torch.is_grad_enabled())
        if len(calls) == 6:
            raise KeyboardInterrupt
        return mynet.huber(output, target)

    def train(out):
        return lowlight.train("mynet:UNet", "set", steps=9, crop=16, loss=loss, out=out).read_bytes()

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train("run")
    calls.append(1)
    assert train("run") == train("other") and "resuming UNet at step 5 of 9" in capsys.readouterr().err
    before = train("run")
    mynet.SETTINGS["gain"] = 2  # which neither its class's source nor its weights show
    assert train("run") != before and "Training again" in capsys.readouterr().err


@pytest.mark.parametrize("wrap", ["safetensors", "bare", "params", "state_dict", "parallel"])
def test_weights_load_as_trainers_save_them_and_any_size_is_padded(toolkit, mynet, views, wrap):
    with seeded(0):
        state = (network := mynet.UNet()).state_dict()
    file = "w.safetensors" if wrap == "safetensors" else "w.pth"
    forms = {"bare": state, "parallel": {f"module.{name}": value for name, value in state.items()}}
    if wrap == "safetensors":
        safetensors.torch.save_file(state, file)
    else:
        torch.save(forms.get(wrap, {wrap: state, "epoch": 3}), file)
    lowlight.write_image("a.png", dark := views[0][:45, :50])
    assert toolkit("enhance", "a.png", "--method", f"mynet:UNet@{file}", "--out", "b.png").status == 0
    padded = to_tensor(np.pad(dark, ((0, 3), (0, 6), (0, 0)), "reflect"))
    expected = 255 * network(padded)[0][0, :, :45, :50].detach().clamp(0, 1).permute(1, 2, 0).numpy()
    np.testing.assert_allclose(lowlight.read_image("b.png"), expected, atol=0.51)


def test_a_network_gets_no_more_padding_than_it_needs(mynet):
    sizes, stated = [], nn.Conv2d(3, 3, 1)
    stated.size_multiple = 7
    for network in nn.Conv2d(3, 3, 1), mynet.UNet(), stated:
        network.register_forward_hook(lambda _, inputs, __: sizes.append(inputs[0].shape[2:]))
        for side in 17, 24:
            assert call_padded(network, torch.zeros(1, 3, side, side)).shape[2:] == (side, side)
    assert [height for height, _ in sizes] == [17, 24, 24, 24, 21, 28]


def test_training_goes_on_from_named_weights(mynet):
    first = lowlight.train("mynet.py:UNet", "set", steps=30, crop=16, lr=0.05, loss="mynet:huber", out="a")
    second = lowlight.train(f"mynet:UNet@{first}", "set/train/high", steps=1, crop=16, lr=1e-6, out="b")
    old, new = map(safetensors.torch.load_file, (first, second))
    assert all(torch.allclose(old[name], new[name], atol=1e-5) for name in old)
    assert set(read_header(first)["images"]) <= set(read_header(second)["images"])


def test_mistakes_get_one_line(toolkit):
    torch.save({"params": {"other.weight": torch.zeros(1)}}, "other.pth")
    torch.save(nn.Conv2d(3, 3, 1), "pickled.pth")

    def enhance(method):
        return toolkit("enhance", "set/test/low", "--out", "bright", "--method", method)

    def train(*options, method="mynet:UNet"):
        return toolkit("train", method, "--data", "set", *options)

    assert enhance("mynet:UNet").refused("no weights", "mynet:UNet@FILE")
    assert enhance("mynet:UNet@other.pth").refused("does not fit UNet", "down.weight")
    assert enhance("mynet:UNet@pickled.pth").refused("could run code", "state_dict")
    assert enhance("mynet:UNet@absent.pth").refused("absent.pth", "not a file")
    assert enhance("mynet:Unet@other.pth").refused("Unet")
    assert enhance("yournet:UNet@other.pth").refused("yournet", "imports from here")
    assert train(method="mynet:huber").refused("no arguments")
    assert train(method="torch.nn:Identity").refused("no parameters")
    assert train("--loss", "l3").refused("l3", "charbonnier")
    assert train("--lr", "nan").refused("--lr", "above 0")
    assert train("--camera", "generic").refused("--camera", "clean photos")
    assert train("--crop", 32, method="dawn").refused("dawn", "--crop")
    assert toolkit("train", "dawn", "--data", "set,set/train/high").refused("one kind")
    assert not Path("runs").exists() and not Path("bright").exists()


def test_a_fault_in_a_network_is_not_blamed_on_its_padding(views):
    with pytest.raises(UserError, match=r"padded or not.*channels"):
        lowlight.enhance(views[0], nn.Conv2d(4, 3, 1))


def test_finished_outputs_may_carry_a_suffix(put_pairs):
    put_pairs(None, "mine/{}_MyNet.png", (8, 9))
    assert lowlight.benchmark("set", {"mine": "mine"}, "ssim").summary["ssim"].item() == pytest.approx(1)
    put_pairs("mine/{}_gt.png", None, (8, 9))
    assert "_MyNet and in _gt" in lowlight.benchmark("set", {"mine": "mine"}, "ssim").failures[0]


def test_the_ssim_loss_is_scikit_images(views):
    a, b = views[0][:40, :57] / 255, (views[0][:40, :57] / 300 + views[1][:40, :57] / 2000)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1, "channel_axis": 2}
    assert losses.ssim(to_tensor(a), to_tensor(b)).item() == pytest.approx(structural_similarity(a, b, **options), 1e-4)
