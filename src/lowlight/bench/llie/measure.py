"""The work on one method and one batch of images. It runs here or on a cluster's worker, and keeps what it finishes."""

import contextlib
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from ...data.encoding import encode_image
from ...data.images import read_image
from ...datasets import Item
from ...enhancement import enhance_arrays
from ...methods import Method
from ...methods.loading import load_method
from ...metrics import Metric, get_metric
from ...support.arrays import convert
from ...support.devices import CPU, describe_device
from ...support.errors import UserError, explain, out_of_memory
from ...support.fingerprints import digest, file_digest
from ...support.wording import size_of
from ...training import weights
from ..patches import Patches
from ..runner import Row, Worker

# A method is other people's code, and whatever it raises must cost only its own results.
METHOD_FAULTS = (Exception, SystemExit)

Metrics = Mapping[str, Sequence[Metric]]  # by dataset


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
            loaded = None if method.outputs else method.load()
            path = method.weights()
        if path is None:
            return Weights(seen=getattr(loaded, weights.SEEN, frozenset()))
        if method.own_weights:
            load_method(method, CPU)  # so that a wrong file is named once, and not for every image
        if not weights.is_ours(path):
            whose = "its authors'" if method.as_published and not method.own_weights else "weights from"
            return Weights(f"{whose} {path.name}", file_digest(path))
        sha256, seen = file_digest(path), frozenset(weights.read_header(path).get("images", ()))
        doubt = "" if seen else ", with no record of which images, so they may include those scored here"
        return Weights(weights.describe(path) + doubt, sha256, seen)
    except METHOD_FAULTS as fault:
        return Weights(error=explain(fault))


def fail(rows: Sequence[Row], error: str, _worker: Worker) -> list[Row]:
    return [row | {"error": error} for row in rows]


def measure(
    rows: Sequence[Row], method: Method, items: Sequence[Item], paths: Sequence[Path | None], metrics: Sequence[str],
    worker: Worker,
) -> list[Row]:  # fmt: skip
    """Each row with its timing and scores, or with `error`. The items are of one size, and are enhanced as a batch.

    `paths` are where the results are, or go.
    """

    @cache
    def together() -> tuple[list[np.ndarray], Row]:
        return _enhance(rows[0]["method"], method, [read_image(item.low, bits=item.bits) for item in items], worker)

    found = [
        _guarded([row], partial(_measure_one, row, method, items, index, path, metrics, together, worker))[0]
        for index, (row, path) in enumerate(zip(rows, paths, strict=True))
    ]
    if len(items) == 1 or not any("error" in row for row in found):
        return found
    # One bad image must not cost the others their scores.
    return [
        measure([row], method, [item], [path], metrics, worker)[0]
        for row, item, path in zip(rows, items, paths, strict=True)
    ]


def _measure_one(
    row: Row, method: Method, items: Sequence[Item], index: int, path: Path | None, metrics: Sequence[str],
    together: Callable[[], tuple[list[np.ndarray], Row]], worker: Worker,
) -> list[Row]:  # fmt: skip
    result, output, item = None, worker.output, items[index]
    source, settings = item.digests[0], digest(method, describe_device(worker.device), len(items))

    def make() -> Row:
        nonlocal result
        results, timing = together()
        result = results[index]
        if output and path:
            output.write(path, encode_image(result, ".png"), source, settings)
        return timing

    def score() -> Row:
        dark, reference = item.read()
        bright = read_image(path) if result is None and path else result
        assert bright is not None
        if bright.shape != dark.shape:
            found, wanted = size_of(bright.shape), size_of(dark.shape)
            raise UserError(f"{path} is {found} but its input is {wanted}: save it at the same size")
        return _score(bright, dark, reference, metrics, str(worker.device))

    if not method.outputs:
        saved = bool(output and path and output.holds(path, source, settings))
        row = row | worker.remember([source, settings or method], make, valid=saved)
    return [row | worker.remember([path, item, metrics], score) | {"output": str(path or "")}]


def measure_patches(
    rows: Sequence[Row], method: Method, patches: Patches, metrics: Sequence[str], worker: Worker
) -> list[Row]:
    """Like `measure`, for some rows of a patch set. No picture is kept."""

    def compute() -> list[Row]:
        stored = patches.read()
        results, timing = _enhance(rows[0]["method"], method, list(stored["low"]), worker)
        triples = zip(results, stored["low"], stored["clean"], strict=True)
        return [timing | _score(*triple, metrics, str(worker.device)) for triple in triples]

    def recall() -> list[Row]:
        found = worker.remember([method, patches, metrics, describe_device(worker.device)], compute)
        return [row | scores for row, scores in zip(rows, found, strict=True)]

    return _guarded(rows, recall)


def _enhance(label: str, method: Method, darks: list[np.ndarray], worker: Worker) -> tuple[list[np.ndarray], Row]:
    try:
        with contextlib.redirect_stdout(sys.stderr):  # standard output is for the tables
            return worker.timed(label, method, partial(enhance_arrays, enhancer=method, device=worker.device), darks)
    except METHOD_FAULTS as fault:
        raise UserError(explain(fault)) from fault


def _guarded(rows: Sequence[Row], work: Callable[[], list[Row]]) -> list[Row]:
    """A full disk is not the method's fault, and ends the run."""
    try:
        return work()
    except Exception as fault:
        if not (isinstance(fault, UserError) or out_of_memory(fault)):
            raise
        return [row | {"error": explain(fault)} for row in rows]


def _score(
    result: np.ndarray, dark: np.ndarray, reference: np.ndarray | None, metrics: Sequence[str], device: str
) -> Row:
    """`undefined` says why a metric has no score."""
    result, dark = convert(result, np.uint8), convert(dark, np.uint8)
    scores, undefined = {}, []
    for name in metrics:
        try:
            scores[name] = float(get_metric(name, device=device).score(result, dark=dark, reference=reference))
        except UserError as fault:
            undefined.append(f"no {name}: {fault}")
    return scores | {"undefined": "; ".join(undefined)}
