"""How RetinexNet is trained: first the decomposition, on both photos of each pair, and then the relighting."""

from functools import partial

import torch
from torch.nn import functional

from ..baselines.enhance.layers import weigh
from ..baselines.enhance.retinexnet import RetinexNet
from ..training.batches import Batch
from ..training.data import TrainingData
from ..training.phases import Objective, Phase, adam, cosine, muon
from . import supervised

CROP, EDGE_WEIGHT = 48, 10
# The weights of the losses' terms: rebuilding from the partner's reflectance, equal reflectances, and smooth light.
CROSS_WEIGHT, INVARIANCE_WEIGHT, SMOOTH_WEIGHT, RELIT_SMOOTH_WEIGHT = 0.001, 0.01, 0.1, 3
FULL_RATE_SHARE = 0.2  # of the epochs, after which the paper's learning rate drops tenfold
# Steps for the decomposition and for the relighting. The paper's are 100 epochs of 1,485 pairs.
STEPS = {"quick": (100, 200), "shipped": (1_200, 3_000), "paper": (9_200, 9_200)}


def plan(preset: str, data: TrainingData, *, port: bool = False) -> tuple[RetinexNet, list[Phase]]:
    """The smaller presets keep the paper's losses, but take smaller batches and Muon."""
    network, paper = RetinexNet(port=port), preset == "paper"
    _, [plain] = supervised.plan(network, preset, data, crop=CROP, batch=16 if paper else 4)
    optimizer, schedule = (adam(1e-3), _tenfold_drop) if paper else (muon(0.01), cosine)
    first = Objective("decomposition", network.decomposition, partial(decomposition_loss, network), optimizer, schedule)
    second = Objective("relighting", network.relighting, partial(relighting_loss, network), optimizer, schedule)
    return network, [
        Phase(STEPS[preset][0], plain.batch_size, plain.draw, [first]),
        supervised.with_objective(plain, network, second, STEPS[preset][1]),
    ]


plan_port = partial(plan, port=True)


def decomposition_loss(network: RetinexNet, batch: Batch) -> torch.Tensor:
    """Each photo is rebuilt from its own reflectance and from its partner's, which should be the same."""
    photos = torch.cat([batch["low"], batch["clean"]])
    reflectance, light = network.decomposition(photos).split(3, 1)
    partners = reflectance.roll(len(batch["low"]), 0)
    own, crossed = (functional.l1_loss(one * light, photos) for one in (reflectance, partners))
    each = own + CROSS_WEIGHT * crossed + SMOOTH_WEIGHT * roughness(light, reflectance)
    # Twice, as the paper sums the two photos' means.
    return 2 * each + INVARIANCE_WEIGHT * functional.l1_loss(reflectance, partners)


def relighting_loss(network: RetinexNet, batch: Batch) -> torch.Tensor:
    with torch.no_grad():
        parts = network.decomposition(batch["low"])
    reflectance, light = parts[:, :3], network.relighting(parts).float()
    return functional.l1_loss(reflectance * light, batch["clean"]) + RELIT_SMOOTH_WEIGHT * roughness(light, reflectance)


def roughness(light: torch.Tensor, reflectance: torch.Tensor) -> torch.Tensor:
    """Σ mean |ΔL|·exp(−10·|Δ grey R|) over both directions, with R's steps averaged over 3×3."""
    grey = weigh(reflectance)

    def along(axis: int) -> torch.Tensor:
        edges = functional.avg_pool2d(grey.diff(dim=axis).abs(), 3, 1, 1, count_include_pad=False)
        return (light.diff(dim=axis).abs() * (-EDGE_WEIGHT * edges).exp()).mean()

    return along(2) + along(3)


def _tenfold_drop(fraction: float) -> float:
    return 1.0 if fraction < FULL_RATE_SHARE else 0.1
