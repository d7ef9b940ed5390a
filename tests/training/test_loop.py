import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import torch
from torch import nn

from lowlight import UserError
from lowlight.support.tensors import seeded
from lowlight.training import checkpoints, loop
from lowlight.training.loop import fit
from lowlight.training.muon import _orthogonalise
from lowlight.training.phases import Objective, Phase, adam, muon

CPU = torch.device("cpu")


def draw(rng, count):
    x = rng.normal(size=(count, 4)).astype(np.float32)
    return {"x": x, "y": x @ np.float32([1, -2, 3, 0.5])}


def run(checkpoint, *, stop_at=None, seed=0, **options):
    with seeded(seed):
        network = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 1))
    calls = []

    def loss(batch):
        calls.append(1)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return (network(batch["x"]).flatten() - batch["y"]).square().mean()

    turns = [
        Objective("first", network[0], loss, muon(0.05), active=lambda step: step % 2 == 0),
        Objective("second", network[1], loss, adam(0.05), active=lambda step: step % 2 == 1),
    ]
    phases = [
        Phase(20, 16, draw, turns, False),
        Phase(80, 16, draw, [Objective("all", network, loss, adam(0.1))], False),
    ]
    state = fit(network, phases, checkpoint=checkpoint, identity={"data": "a"}, device=CPU, seed=seed, **options)
    return nn.utils.parameters_to_vector(network.parameters()), state.history, len(calls)


def test_it_learns_and_objectives_take_turns(tmp_path):
    _, history, _ = run(tmp_path / "c.pt")
    assert history["all"][-1][1] < 0.01 * history["first"][0][1]
    assert [step for step, _ in history["second"]] == list(range(1, 20, 2))


@pytest.mark.parametrize("stop_at", [1, 8, 21, 22, 70])
def test_an_interrupted_run_resumes_to_the_same_result(tmp_path, monkeypatch, stop_at):
    whole, losses, _ = run(tmp_path / "whole.pt")
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "c.pt", stop_at=stop_at)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 30)
    resumed, history, steps = run(tmp_path / "c.pt")
    assert torch.equal(resumed, whole)
    assert history == losses
    assert steps == 101 - stop_at


def test_another_run_is_kept_unless_forced(tmp_path):
    first, *_ = run(tmp_path / "c.pt")
    with pytest.raises(UserError, match="another seed"):
        run(tmp_path / "c.pt", seed=1)
    again, _, steps = run(tmp_path / "c.pt")
    assert torch.equal(again, first)
    assert steps == 0
    assert not torch.equal(run(tmp_path / "c.pt", seed=1, force=True)[0], first)


class Touch:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_a_checkpoint_runs_no_code(tmp_path):
    torch.save({"identity": Touch()}, tmp_path / "c.pt")
    with pytest.raises(UserError, match="not a checkpoint"):
        run(tmp_path / "c.pt")
    assert not (tmp_path / "ran").exists()


def test_a_full_disk_is_an_os_error_and_spares_the_checkpoint(tmp_path):
    resource = pytest.importorskip("resource")
    run(tmp_path / "c.pt")
    before, limits = (tmp_path / "c.pt").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    network = nn.Linear(1000, 1000)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            checkpoints.save(tmp_path / "c.pt", checkpoints.State({}, "", network.state_dict()))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "c.pt").read_bytes() == before
    assert not list(tmp_path.glob(".*.partial"))


def test_muon_keeps_the_singular_vectors_and_evens_out_their_values():
    matrix = torch.randn(8, 40, generator=torch.Generator().manual_seed(0)) * torch.linspace(0.2, 3, 8)[:, None]
    left, values, right = torch.linalg.svd(matrix, full_matrices=False)
    inner = left.T @ _orthogonalise(matrix) @ right.T
    values = values / values.norm()
    for _ in range(4):  # the authors' quintic, on the singular values alone
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    torch.testing.assert_close(inner, values.diag(), atol=1e-4, rtol=0)


def test_two_ranks_follow_the_mean_of_their_gradients(tmp_path):
    (tmp_path / "job.py").write_text(
        textwrap.dedent("""
        import os, pathlib, numpy as np, torch
        from lowlight.training.phases import Objective, Phase, constant
        from lowlight.training.loop import fit
        network = torch.nn.Linear(1, 1, bias=False)
        rank = int(os.environ["RANK"])
        torch.nn.init.constant_(network.weight, rank)
        loss = lambda batch: (network.weight * batch["x"]).mean()
        objective = Objective("a", network, loss, lambda p: torch.optim.SGD(p, 1.0), constant, clip=99)
        phase = Phase(3, 4, lambda rng, count: {"x": rng.random(count, np.float32)}, [objective], False)
        pathlib.Path("1.pt").write_text("what another machine has under that name, which must not be read")
        fit(network, [phase], checkpoint=pathlib.Path(f"{rank}.pt"), identity={}, device=torch.device("cpu"))
        pathlib.Path(os.environ["RANK"]).write_text(str(network.weight.item()))
        # A thread of the process group that outlives it can abort the interpreter's exit.
        assert not any("gloo" in name.read_text() for name in pathlib.Path("/proc/self/task").glob("*/comm"))
        """)
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    env = os.environ | ({"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {})
    subprocess.run([*torchrun, *loopback, "job.py"], check=True, timeout=240, env=env)
    draws = [np.random.default_rng([0, rank, step]).random(4, np.float32) for rank in (0, 1) for step in range(3)]
    for rank in "01":
        assert float((tmp_path / rank).read_text()) == pytest.approx(-3 * np.mean(draws))
