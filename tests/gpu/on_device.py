"""What must hold on a GPU. `test_simulated.py` runs this file."""

import runpy
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch
from simulated_cuda import CUDA, DEFAULTS, counts, settings
from torch import nn
from torchvision.models import vgg

import lowlight
from lowlight.bench.experiments import denoise, nai2, progretinex, transfer
from lowlight.data import catalogue
from lowlight.methods import ENHANCERS, ESTIMATORS
from lowlight.metrics import psnr
from lowlight.models import supervised
from lowlight.ops.tiles import tiled, within_memory
from lowlight.support.devices import pick_device
from lowlight.support.tensors import to_tensor
from lowlight.training import graphs, loop
from lowlight.training.checkpoints import copy_weights
from lowlight.training.data import TrainingData
from lowlight.training.phases import Objective, Phase, adam, muon

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/gpu.py"))
CHECKS = {check.name: check for check in SCRIPT["checks"](side=48, steps=2)}
OURS = [name for name, method in ENHANCERS.items() if method.recipe and not (method.checkpoint or method.supervised)]
DARK = SCRIPT["_dark"](400)


@pytest.fixture(autouse=True)
def new_device(monkeypatch):
    tiny = replace(nai2.PRESETS["quick"][0], widths=(4,), steps=2, crop=16)
    monkeypatch.setattr("lowlight.models.nai2.recipe.TURN", 1)
    monkeypatch.setitem(nai2.PRESETS, "quick", (tiny, 1, 1))
    monkeypatch.setitem(denoise.PRESETS, "quick", (denoise.Budget(2, 2, 20), 1, 128))
    monkeypatch.setitem(progretinex.PRESETS, "quick", (progretinex.Budget(2, 2, 2), 1, 64))
    monkeypatch.setitem(transfer.PRESETS, "quick", ((8,), 2, 1))
    monkeypatch.setattr(graphs, "PLAIN_STEPS", 1)
    settings.update(DEFAULTS)
    counts.clear()


def need(method, data_home):
    if method and method.checkpoint:
        data_home(f"weights/{Path(method.checkpoint).parts[0]}")


@pytest.mark.parametrize("name", [name for name in CHECKS if name != "train enlightengan"])
def test_it_agrees_with_the_cpu(name, data_home, monkeypatch):
    """Only what declares that it needs float64 is given a device that has it."""
    check, (verb, *_, last) = CHECKS[name], name.split()
    method = {"enhance": ENHANCERS, "estimate": ESTIMATORS}.get(verb, {}).get(last)
    need(method, data_home)
    if check.missing:
        pytest.skip(check.missing)
    if name.startswith("train progretinex"):  # its pooling picks other winners in another precision
        monkeypatch.setattr(loop, "has_fast_bfloat16", lambda _device: True)
    settings["float64"] = method.float64 if method else name == "toolkit bench denoise"
    assert check.difference(check.run("cuda"), check.run("cpu")) <= check.limit
    assert (counts["ops"] > 0) == (not method or (method.tensors and method.on_host != "wholly"))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_no_float64_reaches_a_device_that_lacks_it(name, monkeypatch):
    settings["float64"] = False
    for module in "estimation", "methods.loading":
        monkeypatch.setattr(f"lowlight.{module}.has_float64", lambda device: device.type == "cpu")
    image = DARK[:128, :128] / 255
    expected = pytest.approx(lowlight.estimate_noise(image, name, device="cpu"), rel=0.01)
    assert lowlight.estimate_noise(image, name, device="cuda") == expected
    level = lowlight.estimate_noise(to_tensor(image, CUDA), name)
    assert level.is_cuda and level.item() == expected


def test_enlightengan_trains_with_its_critics_and_vgg():
    (folder := catalogue.data_home() / "weights/vgg16").mkdir(parents=True)
    layers = vgg.make_layers(vgg.cfgs["D"])
    safetensors.torch.save_file(layers.state_dict(prefix="features."), folder / "model.safetensors")
    for index, side in enumerate((32, 40)):
        for name, image in ("low", DARK), ("high", 255 - DARK):
            lowlight.write_image(f"set/{name}/{index}.png", image[:side, :side])
    lowlight.train("enlightengan", "set", preset="quick", steps=1, batch=1, device="cuda")
    assert counts["uploads"] > 0


def count_steps(network, phase, steps):
    """What the device was asked for between the start of the second step and that of the last."""
    marks = []

    def active(_step):
        marks.append(counts.copy())
        return True

    objectives = [replace(phase.objectives[0], active=active), *(replace(o, active=bool) for o in phase.objectives[1:])]
    phase = replace(phase, steps=steps + 3, batch_size=2, objectives=objectives)
    loop.fit(network, [phase], checkpoint=None, identity={}, device=CUDA)
    return marks[-1] - marks[2]


@pytest.mark.parametrize(("name", "capability"), [*((name, (9, 0)) for name in OURS), ("dawn", (7, 5))], ids=str)
def test_a_training_step_never_waits_and_needs_no_float64(name, capability):
    settings.update(capability=capability, float64=False)
    network, phases = resolve_name(ENHANCERS[name].recipe)("quick", TrainingData())
    for phase in phases:
        asked = count_steps(network, phase, 1)
        assert asked["waits"] == 0 < asked["uploads"] <= 3


@pytest.mark.parametrize(("name", "capability"), [*((name, (9, 0)) for name in OURS), ("dawn", (7, 5))], ids=str)
def test_a_replayed_training_gives_the_same_weights_with_fewer_launches(name, capability):
    settings.update(capability=capability, tf32=False)  # the rounding makes copies, which a replay would not renew
    found = []
    for replayable in True, False:
        torch.manual_seed(0)
        network, phases = resolve_name(ENHANCERS[name].recipe)("quick", TrainingData())
        counts.clear()
        phases = [replace(one, steps=6, batch_size=2, replayable=replayable and one.replayable) for one in phases]
        state = loop.fit(network, phases, checkpoint=None, identity={}, device=CUDA)
        found.append((state.history, copy_weights(network), counts["ops"]))
    (history, weights, ops), (plain_history, plain_weights, plain_ops) = found
    torch.testing.assert_close(weights, plain_weights, rtol=0, atol=0)
    assert history == plain_history and ops < plain_ops


def test_a_training_step_uploads_only_what_its_loss_uses():
    lowlight.synth.synthesize("patches.h5", images="sample", camera="generic", n=50)
    network, (phase,) = supervised.plan(nn.Conv2d(3, 3, 1), "quick", TrainingData(["patches.h5"]), loss="l1+ssim")
    asked = count_steps(network, phase, 4)
    assert (asked["waits"], asked["uploads"], asked["bytes"]) == (0, 4 * 2, 4 * 2 * 2 * 32 * 32 * 3 * 4)
    network, (phase,) = resolve_name(ENHANCERS["dawn"].recipe)("quick", TrainingData(["patches.h5"]))
    asked = count_steps(network, phase, 1)
    assert (asked["waits"], asked["uploads"]) == (0, 3)  # low, its noise-free form, and the gain's jitter


@pytest.mark.parametrize("optimizer", [adam, muon])
def test_float16_training_survives_overflow_and_resumes(optimizer, monkeypatch):
    settings["capability"] = 7, 5
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)

    def run(checkpoint, stop_at=None):
        nn.init.zeros_((network := nn.Linear(4, 2, bias=False)).weight)
        calls = []

        def loss(batch):
            calls.append(1)
            if len(calls) == stop_at:
                raise KeyboardInterrupt
            return 100 * (network(batch["x"]).float() - batch["x"][:, :2]).square().mean()

        draw = lambda rng, count: {"x": rng.standard_normal((count, 4), np.float32)}  # noqa: E731
        phase = Phase(60, 16, draw, [Objective("a", network, loss, optimizer(0.1))])
        state = loop.fit(network, [phase], checkpoint=Path(checkpoint), identity={}, device=CUDA)
        return network.weight.detach().cpu(), state.loss_scale

    weight, scale = run("whole.pt")
    assert scale < loop.FIRST_SCALE / 2 and torch.allclose(weight, torch.eye(2, 4), atol=0.1)
    with pytest.raises(KeyboardInterrupt):
        run("cut.pt", 30)
    assert torch.equal(run("cut.pt")[0], weight)


@pytest.mark.parametrize("name", ["dawn", "zerodce"])
def test_tiles_follow_the_memory_and_shrink_when_it_runs_out(name, data_home):
    need(ENHANCERS[name], data_home)
    found = []
    for change in {}, {"free": 400 << 20}, {"largest": 2200 << 10}:
        settings.update(DEFAULTS | change)
        counts.clear()
        found.append((lowlight.enhance(DARK, name, device="cuda"), counts["ops"]))
    for image, ops in found[1:]:
        assert psnr(image, found[0][0]) > 50 and ops > found[0][1]


def test_a_large_image_is_one_tile_on_a_large_gpu():
    asked = []
    for side in 64, 64, 1024:  # the first call loads the weights
        counts.clear()
        lowlight.enhance(SCRIPT["_dark"](side), device="cuda")
        asked.append((counts["ops"], counts["uploads"]))
    assert asked[2][0] < 1.1 * asked[1][0] and asked[2][1] == 1


def test_no_tile_outgrows_32_bit_indices_however_large_the_gpu():
    settings["free"], sizes = 1 << 40, []

    def note_size(piece):
        sizes.append(piece.numel())
        return piece

    within_memory(lambda batch: tiled(note_size, batch, tile=64, margin=8), torch.zeros(2, 1, 2000, 2000).to(CUDA))
    assert len(sizes) > 1 and 512 * max(sizes) <= 2**31


def test_a_batch_that_does_not_fit_goes_one_by_one_and_an_image_that_does_not_says_so(toolkit):
    network = nn.Sequential(nn.Conv2d(3, 32, 1), nn.Conv2d(32, 3, 1))
    batch = torch.rand(4, 3, 64, 64, generator=torch.Generator().manual_seed(0)).to(CUDA)
    expected = lowlight.enhance(batch, network).cpu()
    settings["largest"] = 1 << 20
    assert torch.allclose(lowlight.enhance(batch, network).cpu(), expected, atol=1e-5)
    lowlight.write_image("in/a.png", DARK)
    assert "GPU ran out of memory" in lowlight.benchmark("in", {"wide": network}).failures[0]


@pytest.mark.parametrize("capability", [(6, 1), (7, 0)])
def test_auto_passes_over_a_gpu_without_kernels(toolkit, capability):
    assert pick_device().type == "cuda"
    settings["capability"] = capability
    lowlight.write_image("a.png", DARK)
    done = toolkit("noise", "a.png")
    assert done.status == 0 == counts["ops"]
    assert "Device: CPU" in done.err and "no kernels for the pretend GPU" in done.err
    assert toolkit("noise", "a.png", "--device", "cuda").refused("no kernels", "--device cpu")


def test_more_ranks_than_gpus_are_refused(toolkit, monkeypatch):
    for name, value in {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}.items():
        monkeypatch.setenv(name, value)
    assert toolkit("train", "dawn", "--preset", "quick").refused("1 GPU for 2 processes")


def test_each_timing_names_where_the_method_ran(toolkit, put_pairs):
    put_pairs("set/low/{}.png", "set/high/{}.png", range(2))
    done = toolkit("bench", "llie", "--dataset", "set", "--methods", "ii,lime,progretinex:paper", "--out", "out")
    assert "Device: pretend GPU" in done.err
    ii, lime, both = pd.read_csv("out/scores.csv").groupby("method", sort=False)["device"].first()
    assert "CPU" in toolkit("enhance", "set/low", "--method", "lime", "--out", "bright").err
    assert ii == "pretend GPU" and lime.startswith("CPU") and both == f"{ii} and {lime}"
