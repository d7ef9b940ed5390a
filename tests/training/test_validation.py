import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import lowlight
from lowlight.synth import PatchSet, synthesize
from lowlight.training import loop, ranks
from lowlight.training.data import TrainingData, list_sources, split_patches, split_photos
from lowlight.training.phases import Objective, Phase, constant


def run(checkpoint=None, stop_at=None):
    """The weight rises by 0.01 a step, toward 3. The held-out data want 1, which it passes at step 100."""
    nn.init.zeros_((network := nn.Linear(1, 1, bias=False)).weight)

    def loss(batch):
        if stop_at and network.weight.item() > stop_at:
            raise KeyboardInterrupt
        return (network.weight - batch["goal"]).abs().mean()

    def goal(value):
        return lambda _rng, count: {"goal": np.full(count, value, np.float32)}

    objective = Objective("a", network, loss, lambda parameters: torch.optim.SGD(parameters, 0.01), constant)
    phase = Phase(200, 2, goal(3), [objective], False, figures=lambda _: {"w": network.weight.sum()}, held_out=goal(1))
    state = loop.fit(network, [phase], checkpoint=checkpoint, identity={}, device=torch.device("cpu"))
    return network.weight.item(), state


def test_the_weights_that_validate_best_are_kept_across_a_resume(tmp_path, monkeypatch):
    weight, state = run()
    assert weight == pytest.approx(1, abs=1e-3) == state.kept["a"]["w"] and state.kept["a"]["step"] == 100
    np.testing.assert_allclose(state.validation["a"], [(50, 0.5), (100, 0), (150, 0.5), (200, 1)], atol=1e-3)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "c.pt", stop_at=1.2)
    monkeypatch.undo()
    assert run(tmp_path / "c.pt")[0] == weight == run(tmp_path / "c.pt")[0]


def test_the_number_of_workers_changes_nothing(monkeypatch):
    def train(cores):
        monkeypatch.setattr(ranks, "core_count", lambda: cores)
        network = nn.Conv2d(3, 3, 1)
        network.load_state_dict({"weight": torch.zeros(3, 3, 1, 1), "bias": torch.zeros(3)})
        return lowlight.train(network, "sample", steps=12, crop=32, out=f"run{cores}").read_bytes()

    assert train(1) == train(8)


@given(st.integers(0, 60))
def test_photos_are_parted_and_a_few_are_all_trained_on(count):
    train, held, both = (split_photos(range(count), split) for split in ("train", "validation", "development"))
    assert sorted(train + held) == both == list(range(count))
    assert len(held) == (0 if count < 4 else -(-count // 10))


def test_a_patch_sets_validation_shares_no_photo_with_its_other_splits():
    synthesize("p.h5", images="sample", n=100)
    train, held, test = (set(split_patches("p.h5", split)[2]) for split in ("train", "validation", "test"))
    assert train and held and test and len(train | held | test) == len(train) + len(held) + len(test)
    data = TrainingData(["p.h5"])
    for part, photos in (data, train), (data.held_out(), held):
        assert set(part.patches()(np.random.default_rng(0), 200)["source"]) == photos
    assert len(split_patches("p.h5", "development")[1]) == len(PatchSet("p.h5", "train"))


def test_commas_part_sources_unless_they_are_in_a_path(tmp_path):
    (tmp_path / "a,b").mkdir()
    assert list_sources("a,b") == ["a,b"] and list_sources("lol, c.h5,") == ["lol", "c.h5"]
