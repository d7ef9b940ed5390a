"""The work on one method and one image. It runs here or on a cluster's worker, and keeps what it finishes."""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...data.images import encode_image, read_image
from ...datasets import Item
from ...enhancement import enhance
from ...methods import Method
from ...metrics import get_metric
from ...support.arrays import convert
from ...support.errors import UserError, explain, out_of_memory
from ...support.fingerprints import digest, file_digest
from ...training import weights
from ..devices import describe_device
from ..runner import Row, Worker

# A method is other people's code, and whatever it raises must cost only its own results.
METHOD_FAULTS = (Exception, SystemExit)


@dataclass(frozen=True)
class Weights:
    """Which weights a method runs with, and the digests of the images that they were trained on."""

    words: str = ""
    sha256: str = ""
    seen: frozenset[str] = frozenset()
    error: str = ""  # why the method cannot run at all


def read_weights(method: Method) -> Weights:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            loaded, path = None if method.outputs else method.load(), method.weights()
        if path is None:
            return Weights(seen=getattr(loaded, weights.SEEN, frozenset()))
        if not weights.is_ours(path):
            return Weights(
                f"weights from {path.name}" if method.own_weights else f"its authors' {path.name}", file_digest(path)
            )
        sha256, seen = file_digest(path), frozenset(weights.read_header(path).get("images", ()))
        doubt = "" if seen else ", with no record of which images, so they may include those scored here"
        return Weights(weights.describe(path) + doubt, sha256, seen)
    except METHOD_FAULTS as fault:
        return Weights(error=explain(fault))


def fail(row: Row, error: str, _worker: Worker) -> list[Row]:
    return [row | {"error": error}]


def measure(
    row: Row, method: Method, item: Item, path: Path | None, metrics: Sequence[str], worker: Worker
) -> list[Row]:
    """The row with `ms`, `device` and the scores, or with `error`. `path` is where the result is, or goes."""
    result, output = None, worker.output
    source, settings = item.digests[0], digest(method, describe_device(worker.device))

    def make() -> Row:
        nonlocal result
        dark = read_image(item.low, bits=item.bits)
        try:
            with contextlib.redirect_stdout(sys.stderr):  # standard output is for the tables
                result, timing = worker.timed(row["method"], lambda: enhance(dark, method, device=worker.device))
        except METHOD_FAULTS as fault:
            raise UserError(explain(fault)) from fault
        if output and path:  # outside the try: a full disk is not the method's fault
            output.write(path, encode_image(result, ".png"), source, settings)
        return timing

    def score() -> Row:
        return _score(read_image(path) if result is None and path else result, item, metrics, str(worker.device), path)

    try:
        if not method.outputs:
            saved = bool(output and path and output.holds(path, source, settings))
            row = row | worker.remember([source, settings or method], make, valid=saved)
        return [row | worker.remember([path, item, metrics], score) | {"output": str(path or "")}]
    except Exception as fault:
        if not (isinstance(fault, UserError) or out_of_memory(fault)):
            raise
        return [row | {"error": explain(fault)}]


def _score(result: np.ndarray | None, item: Item, metrics: Sequence[str], device: str, path: Path | None) -> Row:
    """`undefined` says why a metric has no score."""
    dark, reference = item.read()
    assert result is not None
    if result.shape != dark.shape:
        sizes = [f"{image.shape[1]}×{image.shape[0]}" for image in (result, dark)]
        raise UserError(f"{path} is {sizes[0]} but its input is {sizes[1]}: save it at the same size")
    result, dark = convert(result, np.uint8), convert(dark, np.uint8)
    scores, undefined = {}, []
    for name in metrics:
        try:
            scores[name] = float(get_metric(name, device=device).score(result, dark=dark, reference=reference))
        except UserError as fault:
            undefined.append(f"no {name}: {fault}")
    return scores | {"undefined": "; ".join(undefined)}
