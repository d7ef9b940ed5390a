"""A trial trains one network from one seed and scores it. It runs here or on a worker, and resumes."""

import base64
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import cv2
import numpy as np
import torch

from ...metrics import get_metric
from ...models.training import fit, seeded
from ...support.arrays import convert
from ...support.progress import note
from ...support.tensors import to_array, to_tensor
from ..cache import Cache, digest
from .photos import Case, middle

PICTURE = 192


@dataclass(frozen=True)
class Outcome:
    """One method's output for one case, which is yet to be scored, with any other figures about it."""

    method: str
    case: Case
    output: np.ndarray
    facts: Mapping[str, float] = field(default_factory=dict)


Row = dict[str, Any]


@dataclass(frozen=True)
class Trial:
    """`build()` gives a network and its phases; `evaluate(network, device)` yields outcomes, or finished rows.

    Without `build` nothing is trained, the network is None, and one run serves all seeds. Both are partials of
    module-level functions, whose arguments' reprs say all that the result depends on.
    """

    name: str
    evaluate: partial[Any]
    build: partial[Any] | None = None
    seed: int = 0


def run_trial(cache: Cache, code: str, metrics: Sequence[str], trial: Trial, device: torch.device) -> list[Row]:
    """The trial's rows. Its network is kept apart from them, so scoring on other photos does not train it again."""
    training = digest([code, trial.name, trial.seed, trial.build and _spell(trial.build)])

    def compute() -> list[Row]:
        network = None
        if trial.build:
            title = f"{trial.name}, seed {trial.seed}"
            checkpoint, identity = cache.folder / f"{training[:32]}.pt", {"trial": training}
            if not checkpoint.exists():
                note(f"Training {title}")
            with seeded(trial.seed):
                network, phases = trial.build()
            fit(network, phases, checkpoint=checkpoint, identity=identity, device=device, seed=trial.seed, title=title)
        with torch.no_grad():
            return _score(trial.evaluate(network, device), metrics, device)

    rows = cache.remember([training, _spell(trial.evaluate), metrics], compute)
    return [{"method": row["method"], "seed": trial.seed} | row for row in rows]


def apply(network: Callable[[torch.Tensor], torch.Tensor], image: np.ndarray, device: torch.device) -> np.ndarray:
    """A network's output for one H×W×3 image, as floats."""
    return np.ascontiguousarray(to_array(network(to_tensor(image, device)).float()))


def decode_picture(text: str) -> np.ndarray:
    """The image under a row's `picture`."""
    return cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_UNCHANGED)  # type: ignore[return-value]


def _spell(call: partial[Any]) -> list[Any]:
    return [call.func.__module__, call.func.__name__, call.args]


def _score(outcomes: Iterable[Outcome | Row], metrics: Sequence[str], device: torch.device) -> list[Row]:
    rows, pictured = [], set()
    for outcome in outcomes:
        if not isinstance(outcome, Outcome):
            rows.append(outcome)
            continue
        case = outcome.case
        scores = {
            name: get_metric(name, device=str(device)).score(outcome.output, dark=case.low, reference=case.reference)
            for name in metrics
        }
        rows.append({"method": outcome.method, "image": case.name, **scores, **outcome.facts})
        if outcome.method not in pictured:
            pictured.add(outcome.method)
            pair = np.hstack([convert(middle(image, PICTURE), np.uint8) for image in (outcome.output, case.reference)])
            rows[-1]["picture"] = base64.b64encode(cv2.imencode(".png", pair)[1].tobytes()).decode()
    return rows
