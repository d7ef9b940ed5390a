from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import safetensors.torch
import torch

from lowlight import UserError, enhance, read_image, write_image
from lowlight.data.catalogue import sample_photos
from lowlight.datasets import load_dataset
from lowlight.methods import ENHANCERS, SHIPPED_WEIGHTS
from lowlight.models import recipes
from lowlight.models.noisy_patches import noise_free
from lowlight.training import weights
from lowlight.training.batches import Batch, random_crops
from lowlight.training.data import TrainingData

FIXTURES = Path(__file__).parents[1] / "fixtures"
TRAINABLE = {
    name: one.recipe for name, one in ENHANCERS.items() if one.recipe and not (one.checkpoint or one.supervised)
}


def file_name(method):
    return f"{method.replace(':', '-')}.safetensors"


@pytest.mark.parametrize("preset", ["quick", "paper"])
@pytest.mark.parametrize("method", TRAINABLE)
def test_no_network_or_loss_makes_a_stray_cpu_tensor(method, preset):
    network, phases = resolve_name(TRAINABLE[method])(preset, TrainingData())
    network.to("meta")
    for phase in phases:
        batch = Batch(phase.draw(np.random.default_rng(0), 2), torch.device("meta"))
        for objective in phase.objectives:
            objective.loss(batch).backward()
            assert all(parameter.grad.is_meta for parameter in objective.module.parameters())


@pytest.mark.parametrize("method", TRAINABLE)
def test_black_frames_give_finite_losses_and_gradients(method):
    network, phases = resolve_name(TRAINABLE[method])("quick", TrainingData())
    for phase in phases:
        batch = Batch(phase.draw(np.random.default_rng(0), 2), torch.device("cpu"))
        for objective in phase.objectives:
            loss = objective.loss({name: torch.zeros_like(value) for name, value in batch.items()})
            loss.backward()
            assert loss.isfinite()
    assert all(parameter.grad.isfinite().all() for parameter in network.parameters())


@pytest.mark.parametrize("method", TRAINABLE)
def test_train_writes_weights_that_enhance_uses(toolkit, method):
    done = toolkit("train", method, "--preset", "quick", "--steps", 6, "--out", "run")
    path = Path(done.out.strip())
    assert (done.status, path) == (0, Path("run", file_name(method)))
    assert "toolkit data fetch" in done.err
    assert weights.describe(path).startswith("quick preset, ")
    assert read_image("run/loss.png").std() > 0
    dark = load_dataset("sample").items[0].read()[0][:64, :64]
    assert not np.array_equal(enhance(dark, method, weights=path), enhance(dark, method))

    first = path.read_bytes()
    assert toolkit("train", method, "--preset", "quick", "--steps", 6, "--out", "other").status == 0
    assert Path("other", file_name(method)).read_bytes() == first
    assert toolkit("train", method, "--preset", "quick", "--steps", 6, "--seed", 1, "--out", "run").refused("seed")
    assert path.read_bytes() == first


def test_nai2_never_opens_a_reference(tmp_path):
    for index in range(3):
        write_image(tmp_path / f"set/low/{index}.png", read_image(sample_photos()[index])[:80, :80] // 8)
        (tmp_path / "set/high").mkdir(exist_ok=True)
        (tmp_path / f"set/high/{index}.png").write_text("not an image")
    assert recipes.train("nai2", tmp_path / "set", preset="quick", steps=3).is_file()


def test_dawn_fine_tunes_toward_a_users_pairs(tmp_path):
    pairs = [[image[:128, :128] for image in item.read()] for item in load_dataset("sample").items[:3]]
    for index, (low, high) in enumerate(pairs):
        write_image(tmp_path / f"set/low/{index}.png", low)
        write_image(tmp_path / f"set/high/{index}.png", high // 2)  # this user likes them dim
    path = recipes.train("dawn", tmp_path / "set", preset="quick", steps=140)
    low, high = pairs[0]
    errors = [np.abs(enhance(low, weights=used) - high / 2).mean() for used in (None, path)]
    assert errors[1] < 0.85 * errors[0]


@pytest.mark.parametrize("method", TRAINABLE)
def test_a_patch_set_trains_every_method(toolkit, method):
    assert toolkit("synth", "--n", 100).status == 0
    path = recipes.train(method, "patches.h5", preset="quick", steps=4)
    assert "patches.h5" in weights.describe(path)
    if method == "dawn":
        old, new = (safetensors.torch.load_file(file) for file in (SHIPPED_WEIGHTS / "dawn.safetensors", path))
        assert {name.split(".")[0] for name in old if not torch.equal(old[name], new[name])} == {"denoiser"}


def test_mistakes_get_one_line(toolkit, tmp_path):
    write_image(tmp_path / "dark/a.png", np.full((100, 100, 3), 9, np.uint8))
    write_image(tmp_path / "small/a.png", np.full((20, 100, 3), 99, np.uint8))
    toolkit("synth", "--n", 100, "--camera", "generic")
    assert toolkit("train", "lime").refused("lime", "dawn")
    assert toolkit("train", "dawn", "--preset", "fast").refused("fast", "quick")
    assert toolkit("train", "dawn", "--data", "nowhere").refused("nowhere")
    assert toolkit("train", "dawn", "--data", "dark").refused("calibrate")
    assert toolkit("train", "dawn", "--data", "small").refused("a.png", "smaller")
    assert toolkit("train", "progretinex", "--data", "patches.h5").refused("Eq. 8")
    assert toolkit("train", "nai2", "--device", "cuda:99").refused("--device cpu")
    assert not Path("runs").exists()


def test_crops_of_a_pair_stay_aligned():
    low = np.random.default_rng(0).integers(0, 128, (40, 50, 3), np.uint8)
    batch = random_crops({"low": [low], "clean": [low * 2]}, 16)(np.random.default_rng(1), 20)
    np.testing.assert_allclose(batch["clean"], 2 * batch["low"])


def test_the_noise_free_target_is_recovered_from_a_pair():
    generator = torch.Generator().manual_seed(0)
    clean = torch.rand(2, 3, 64, 64, generator=generator)
    dark = 0.02 + 0.2 * clean**2
    low = dark + 0.02 * torch.randn(dark.shape, generator=generator)
    low, clean, dark = (images.permute(0, 2, 3, 1).numpy() for images in (low, clean, dark))
    assert np.abs(noise_free(low, clean) - dark).max() < 0.005


@pytest.mark.parametrize("method", TRAINABLE)
def test_shipped_weights_are_small_and_come_from_the_shipped_preset(method):
    path = SHIPPED_WEIGHTS / file_name(method)
    assert path.stat().st_size < 4e6
    _, phases = resolve_name(TRAINABLE[method])("shipped", TrainingData())
    assert weights.describe(path).startswith(f"shipped preset, {sum(phase.steps for phase in phases):,} steps on ")


def test_weights_of_format_1_give_the_same_picture():
    dark = np.arange(48 * 48 * 3).reshape(48, 48, 3) % 47 / 255
    bright = enhance(dark, "nai2", weights=FIXTURES / "weights-v1.safetensors", device="cpu")
    np.testing.assert_allclose(bright.mean((0, 1)), [0.25873, 0.33144, 0.40357], atol=1e-4)


def test_wrong_weights_are_named(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes((SHIPPED_WEIGHTS / "dawn.safetensors").read_bytes()[:5000])
    image = np.zeros((8, 8, 3), np.uint8)
    with pytest.raises(UserError, match="damaged"):
        enhance(image, weights=tmp_path / "cut.safetensors")
    with pytest.raises(UserError, match="for nai2, not dawn"):
        enhance(image, weights=SHIPPED_WEIGHTS / "nai2.safetensors")
