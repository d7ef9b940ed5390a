from dataclasses import replace

import pytest
import torch

from lowlight.bench.experiments import denoise, nai2, progretinex
from lowlight.support.tensors import seeded
from lowlight.training.loop import fit


@pytest.mark.parametrize(
    ("experiment", "name", "steps", "batch", "optimizer"),
    [
        (denoise, "ircnn+level", 4000, 16, torch.optim.Adam),
        (nai2, "M4", 4000, 16, torch.optim.Adam),
        (progretinex, "iter4", 50_000, 128, torch.optim.SGD),
        (progretinex, "baseline", 50_000, 128, torch.optim.Adam),
    ],
)
def test_paper_presets_have_the_published_budget_and_take_a_step(experiment, name, steps, batch, optimizer, tmp_path):
    [trial] = [trial for trial in experiment.plan("paper").trials if trial.name == name]
    with seeded(0):
        network, [phase] = trial.build()
    assert (phase.steps, phase.batch_size) == (steps, batch)
    assert all(isinstance(one.optimizer(one.module.parameters()), optimizer) for one in phase.objectives)
    short = replace(
        phase, steps=1, batch_size=1, objectives=[replace(o, active=lambda _: True) for o in phase.objectives]
    )
    state = fit(network, [short], checkpoint=tmp_path / "run.pt", identity={}, device=torch.device("cpu"))
    assert [points[0][1] > 0 for points in state.history.values()] == [True] * len(phase.objectives)
