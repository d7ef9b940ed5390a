"""Whether a method was trained on the scenes that it is scored on, though not on the very images."""

from collections.abc import Collection

from ...datasets import Dataset
from ...methods import Method
from ...training.weights import is_ours, read_header
from ..patches import Patches
from .measure import Weights

MARKS = {"pairs": "‡", "inputs": "§"}
_MEANINGS = {
    "pairs": "Trained on scenes of this set, with their references: the score does not show that it generalises.",
    "inputs": "Trained on photos of scenes of this set, without paired references.",
}


def saw_scenes(method: Method, weights: Weights, dataset: Dataset) -> str:
    """A key of MARKS, or "" if nothing is known against the method."""
    if isinstance(dataset, Patches) and len(dataset.scored(weights.seen)) > len(dataset.unseen(weights.seen)):
        return "pairs"
    if not dataset.entry or not weights.sha256:
        return ""
    if (path := method.weights()) and is_ours(path):
        # As in "bsds500, lol inputs, mit (paired)". Our training holds the validation images out.
        parts = read_header(path)["training"].get("data", "").split(", ")
        supervised = {part.partition(" ")[0] for part in parts if not part.endswith(" inputs")}
        leaks = dataset.entry.leaks_from(part.partition(" ")[0] for part in parts) if dataset.split == "test" else []
    else:
        trained_on = () if method.own_weights else method.trained_on
        supervised = set(trained_on) if method.supervised else set()
        # Our validation images are part of the training set that other people use.
        own = [name for name in trained_on if name == dataset.entry.name]
        leaks = dataset.entry.leaks_from(trained_on) if dataset.split == "test" else own
    if supervised.intersection(leaks):
        return "pairs"
    return "inputs" if leaks else ""


def explain_marks(seen: Collection[str]) -> list[str]:
    """A note for each mark that a table with these values of `saw_scenes` shows."""
    return [f"{mark} {_MEANINGS[kind]}" for kind, mark in MARKS.items() if kind in set(seen)]
