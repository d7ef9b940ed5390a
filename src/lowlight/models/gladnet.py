"""How GLADNet is trained: L1 against the reference, with a weight for each colour."""

from functools import partial

import torch

from ..baselines.enhance.gladnet import GLADNet
from ..baselines.enhance.layers import weigh
from ..training.batches import Batch
from ..training.data import TrainingData
from ..training.phases import Objective, Phase, adam, muon
from . import supervised

CROP, WINDOW = 384, 32
COLOUR_WEIGHTS = (0.11448, 0.58661, 0.29891)  # on R, G and B as its authors have them, which is the luma's reverse
STEPS = {"quick": 200, "shipped": 2_100, "paper": 31_250}  # the paper's are 50 epochs, of what we take as 5,000 pairs
DECAY, DECAY_STEPS = 0.96, 100


def plan(preset: str, data: TrainingData) -> tuple[GLADNet, list[Phase]]:
    """The smaller presets take Muon, and survey the whole crop but reconstruct only a small window of it."""
    network, paper, steps = GLADNet(), preset == "paper", STEPS[preset]
    _, [plain] = supervised.plan(network, preset, data, crop=CROP, batch=8 if paper else 4)
    if paper:
        objective = Objective(
            "L1", network, partial(loss, network, CROP), adam(1e-3), lambda done: DECAY ** (done * steps / DECAY_STEPS)
        )
    else:
        objective = Objective("L1", network, partial(loss, network, WINDOW), muon(0.01))
    return network, [supervised.with_objective(plain, network, objective, steps)]


def loss(network: GLADNet, window: int, batch: Batch) -> torch.Tensor:
    """The loss within a random window of this side."""
    low, features = batch["low"], network.survey(batch["low"])
    clean = batch["clean"]
    for axis in (2, 3):
        side, size = low.shape[axis], min(window, low.shape[axis])
        start = int(torch.randint(side - size + 1, ()))
        nearest = torch.arange(start, start + size, device=low.device) * features.shape[axis] // side
        features = features.index_select(axis, nearest)
        low, clean = low.narrow(axis, start, size), clean.narrow(axis, start, size)
    return weigh((network.reconstruct(features, low) - clean).abs(), COLOUR_WEIGHTS).mean()
