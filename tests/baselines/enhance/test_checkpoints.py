import pickle
import sys
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import h5py
import pytest
import torch

from lowlight import UserError, enhance, enhancement, read_image
from lowlight.baselines.enhance import layers, ruas, sci, zerodce
from lowlight.methods import ENHANCERS
from lowlight.metrics import psnr, ssim
from lowlight.ops.tiles import tiled
from lowlight.support.tensors import seeded

# PSNR and SSIM on LOL's eval15/1.png, from an independent run of the authors' checkpoints.
EXPECTED = {
    "zerodce": (13.806, 0.6852),
    "zerodcepp": (15.114, 0.7008),
    "sci": (17.655, 0.6880),
    "sci:easy": (10.229, 0.4672),
    "sci:medium": (17.655, 0.6880),
    "sci:difficult": (14.707, 0.6722),
    "ruas": (18.152, 0.6756),
    "ruas:lol": (18.152, 0.6756),
    "ruas:upe": (12.984, 0.5533),
    "ruas:dark": (18.058, 0.6609),
    "mbllen": (14.478, 0.7843),
    "ldse": (15.977, 0.7714),
    "drbn": (15.802, 0.8727),
    "retinexnet:port": (15.621, 0.7211),
    "lytnet": (28.554, 0.9126),
    "zeroig": (25.622, 0.8639),
    "pairlie": (17.064, 0.8248),
    "pairlie:lol": (17.942, 0.8043),
    "uretinex": (20.208, 0.8940),
    "iat": (22.868, 0.8784),
    "flol": (21.670, 0.8782),
    "multinex": (20.475, 0.8889),
}
ROUNDING = {"flol": 0.03}  # dB: its authors' own module moves by 0.011 with the layout of its input in memory
PARAMETERS = {
    "zerodce": 79_416, "zerodcepp": 10_561, "sci": 258, "ruas": 3_438, "mbllen": 450_171, "ldse": 560_323,
    "drbn": 557_668, "retinexnet": 444_613, "retinexnet:port": 555_205, "gladnet": 931_523, "zeroig": 86_572,
    "pairlie": 341_767, "uretinex": 340_105, "iat": 91_154, "flol": 94_518, "lytnet": 44_923, "multinex": 44_620,
}  # fmt: skip
ROUGH_PARAMETERS = {"enlightengan": 8.64e6, "retinexformer": 1.61e6, "cidnet": 1.98e6}
UNTRAINABLE = {
    "zerodce": lambda: zerodce.ZeroDCE(zerodce.CurveNetwork()),
    "zerodcepp": "lowlight.baselines.enhance.zerodcepp:ZeroDCEPlusPlus",
    "sci": sci.SCI,
    "ruas": lambda: ruas.RUAS(denoised=True),
    "zeroig": "lowlight.baselines.enhance.zeroig:ZeroIG",
    "pairlie": "lowlight.baselines.enhance.pairlie:PairLIE",
}
NETWORKS = PARAMETERS | ROUGH_PARAMETERS


def build(name):
    constructor = ENHANCERS[name].network or UNTRAINABLE[name]
    with seeded(0):
        return (resolve_name(constructor) if isinstance(constructor, str) else constructor)()


def test_every_checkpoint_is_checked_or_says_that_it_is_not():
    for name, method in ENHANCERS.items():
        if method.checkpoint:
            assert (name in EXPECTED) != ("unchecked against real weights" in method.note), name
            assert method.trained_on, name
            assert method.network or not method.supervised, name
            assert method.radius or method.max_megapixels or name == "zerodcepp", name


@pytest.mark.parametrize("name", EXPECTED)
def test_matches_an_independent_run(name, data_home):
    home = data_home("lol/eval15", f"weights/{ENHANCERS[name].checkpoint}")
    low, high = (read_image(home / "lol" / "eval15" / kind / "1.png") for kind in ("low", "high"))
    bright = enhance(low, name)
    assert psnr(bright, high) == pytest.approx(EXPECTED[name][0], abs=ROUNDING.get(name, 0.005))
    assert ssim(bright, high) == pytest.approx(EXPECTED[name][1], abs=2e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_has_the_published_size_and_no_stray_cpu_tensor(name):
    network = build(name).to("meta")
    count = sum(parameter.numel() for parameter in network.parameters())
    assert count == pytest.approx(NETWORKS[name], abs=5000 if name in ROUGH_PARAMETERS else 0)
    if name not in ("ldse", "cidnet"):  # these read values on the host
        assert network(torch.empty(2, 3, 24, 36, device="meta")).shape == (2, 3, 24, 36)


@pytest.mark.parametrize("name", [name for name in NETWORKS if ENHANCERS[name].radius])
def test_tiles_leave_no_seam(name, data_home, monkeypatch):
    method = ENHANCERS["retinexnet:small" if name == "retinexnet" else name]
    if method.checkpoint:
        data_home(f"weights/{method.checkpoint}")
    side = 32 + 2 * method.radius
    dark = torch.rand(1, 3, 65, max(130, 2 * side + 2), generator=torch.Generator().manual_seed(0)) / 5
    whole = enhance(dark, replace(method, radius=None))
    monkeypatch.setattr(enhancement, "TILE", 32)
    torch.testing.assert_close(enhance(dark, method), whole, atol=2e-5, rtol=0)


@pytest.mark.parametrize("name", [name for name in PARAMETERS if name not in ("ruas", "mbllen", "flol")])
def test_cutting_and_fusing_give_what_the_plain_network_does(name, monkeypatch):
    def cut_small(stage, *inputs, tile, margin):
        """A NaN spreads as far as a stage sees, however small its weights are."""
        poisoned = [one.clone() for one in inputs]
        for one in poisoned:
            one[..., 0, 0] = torch.nan
        assert stage(*poisoned).isnan().nonzero()[:, 2:].max() <= margin
        return tiled(stage, *inputs, tile=24, margin=margin)

    network = build(name).eval()
    with seeded(0):
        dark = torch.rand(1, 3, 48, 48) / 5
        for layer in network.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                for values in layer.weight, layer.bias, layer.running_mean, layer.running_var:
                    values.data.uniform_(0.5, 1)
    expected = network(dark)
    monkeypatch.setattr(layers, "UNCUT", 0)
    monkeypatch.setattr(layers, "tiled", cut_small)
    with torch.no_grad():
        torch.testing.assert_close(network(dark), expected, atol=2e-5, rtol=0)


@pytest.mark.parametrize("shape", [(1, 3, 12, 12), (2, 3, 12, 60), (1, 3, 48, 12), (2, 3, 36, 48)])
def test_zerodcepp_gives_the_same_in_either_layout(shape):
    network, dark = build("zerodcepp"), torch.rand(shape) / 5
    torch.testing.assert_close(network(layers.channels_last(dark)), network(dark))


@pytest.mark.parametrize("name", [name for name in NETWORKS if ENHANCERS[name].supervised])
def test_an_untrained_network_learns(name):
    network = build(name)
    clean = 0.5 + torch.rand(2, 3, 16, 16, generator=torch.Generator().manual_seed(0)) / 2
    before = (network(clean / 5) - clean).abs().mean(dim=(0, 2, 3))
    before.sum().backward()
    used = [parameter for parameter in network.parameters() if parameter.grad is not None]
    assert len(used) == len(list(network.parameters())) or name == "cidnet"  # whose authors discard one block's result
    assert all(parameter.grad.isfinite().all() for parameter in used)
    assert sum(bool(parameter.grad.any()) for parameter in used) > 0.85 * len(used)  # some wait behind a zero gain
    torch.optim.SGD(used, 1e-4).step()
    after = (network(clean / 5) - clean).abs().mean(dim=(0, 2, 3))
    assert after.sum() < before.sum()
    assert (after != before).all()  # no colour is dead


def test_a_missing_extra_is_one_line(monkeypatch, toolkit):
    for module in [name for name in sys.modules if "spandrel" in name]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, "spandrel", None)
    cure = "pip install spandrel"
    with pytest.raises(UserError) as refusal:
        enhance(torch.zeros(1, 3, 8, 8), "cidnet")
    assert cure in str(refusal.value)
    listed = [line.split()[0] for line in toolkit("methods").out.splitlines() if cure in line]
    assert listed == ["retinexformer", "cidnet", "cidnet:plain"]


def test_weights_of_ones_own_are_used():
    network = sci.SCI().eval()
    torch.save(network.state_dict(), "mine.pt")
    dark = torch.rand(1, 3, 8, 8) / 5
    torch.testing.assert_close(enhance(dark, "sci", weights="mine.pt"), network(dark))


class Touch:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_wrong_file_is_one_line_and_runs_nothing(name):
    Path("empty").touch()
    Path("text").write_text("<html>Not found</html>")
    Path("pickle").write_bytes(pickle.dumps(Touch()))
    torch.save(Touch(), "code")
    torch.save([1, 2], "list")
    torch.save(torch.nn.Linear(2, 2).state_dict(), "other")
    Path("cut").write_bytes(Path("other").read_bytes()[:-100])
    h5py.File("hdf5", "w").close()
    entry = name.replace(":", "-")
    for path in ("empty", "text", "pickle", "code", "list", "other", "cut", "hdf5"):
        with pytest.raises(UserError, match=rf"^[^\n]*{path} is damaged or not a checkpoint of {entry}[^\n]*$"):
            enhance(torch.zeros(1, 3, 16, 16), name, weights=path)
    assert not Path("ran").exists()
