import pickle
from importlib import import_module
from pathlib import Path

import h5py
import pytest
import torch

from lowlight import UserError, enhance, read_image
from lowlight.baselines.enhance import mbllen, ruas, sci, zerodce, zerodcepp
from lowlight.methods import ENHANCERS
from lowlight.metrics import psnr, ssim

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
}
NETWORKS = {
    "zerodce": lambda: zerodce.ZeroDCE(zerodce.CurveNetwork()),
    "zerodcepp": zerodcepp.ZeroDCEPlusPlus,
    "sci": sci.SCI,
    "ruas": lambda: ruas.RUAS(denoised=True),
    "mbllen": mbllen.MBLLEN,
}
PARAMETERS = {"zerodce": 79_416, "zerodcepp": 10_561, "sci": 258, "ruas": 3_438, "mbllen": 450_171}


@pytest.mark.parametrize("name", [name for name, method in ENHANCERS.items() if method.checkpoint])
def test_matches_an_independent_run(name, data_home):
    home = data_home("lol/eval15", f"weights/{ENHANCERS[name].checkpoint}")
    low, high = (read_image(home / "lol" / "eval15" / kind / "1.png") for kind in ("low", "high"))
    bright = enhance(low, name)
    assert psnr(bright, high) == pytest.approx(EXPECTED[name][0], abs=0.005)
    assert ssim(bright, high) == pytest.approx(EXPECTED[name][1], abs=2e-4)


@pytest.mark.parametrize("name", NETWORKS)
def test_has_the_published_size_and_no_stray_cpu_tensor(name):
    network = NETWORKS[name]().to("meta")
    assert sum(parameter.numel() for parameter in network.parameters()) == PARAMETERS[name]
    assert network(torch.empty(2, 3, 24, 36, device="meta")).shape == (2, 3, 24, 36)


@pytest.mark.parametrize("name", ["zerodce", "sci", "ruas", "mbllen"])
def test_tiles_leave_no_seam(name, data_home, monkeypatch):
    data_home(f"weights/{ENHANCERS[name].checkpoint}")
    dark = torch.rand(1, 3, 65, 130, generator=torch.Generator().manual_seed(0)) / 5
    whole = enhance(dark, name)
    monkeypatch.setattr(import_module(f"lowlight.baselines.enhance.{name}"), "TILE", 32)
    torch.testing.assert_close(enhance(dark, name), whole, atol=2e-5, rtol=0)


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
    for path in ("empty", "text", "pickle", "code", "list", "other", "cut", "hdf5"):
        with pytest.raises(UserError, match=rf"^[^\n]*{path} is damaged or not a checkpoint of {name}[^\n]*$"):
            enhance(torch.zeros(1, 3, 16, 16), name, weights=path)
    assert not Path("ran").exists()
