"""The work on one method and one image. It runs here or on a cluster's worker, and keeps what it finishes."""

import contextlib
import hashlib
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...data.images import read_image, write_image
from ...datasets import Item
from ...enhancement import enhance, load_enhancer
from ...metrics import get_metric
from ...models.weights import describe
from ...support.arrays import convert
from ...support.errors import UserError
from ...support.files import sha256
from ..cache import Cache, digest, source_digest
from ..running import describe_device, timed
from .contenders import Contender

# A method is other people's code, and whatever it raises must cost only its own results.
METHOD_FAULTS = (Exception, SystemExit)


@dataclass(frozen=True)
class Identity:
    """What ran under a name. Finished work is reused while `fingerprint` stays the same."""

    fingerprint: str = ""
    weights: str = ""  # in words
    weights_sha256: str = ""
    error: str = ""


@dataclass(frozen=True)
class Task:
    contender: Contender
    fingerprint: str
    item: Item
    hashes: tuple[str, str | None]  # of the dark image and the reference
    output: Path  # where the result is saved, or where a folder of outputs has it
    metrics: tuple[str, ...]
    metrics_version: str
    cache: Cache


def explain(fault: BaseException) -> str:
    """One line on why a method failed."""
    message = " ".join(str(fault).split())
    return message if isinstance(fault, UserError) else f"{type(fault).__name__}: {message}"[:300]


def identify(probe: Path, contender: Contender, device: torch.device) -> Identity:
    """Load the method and work out its fingerprint, or say why it cannot run."""
    if contender.error or contender.enhancer is None:
        return Identity(error=contender.error)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            enhancer = contender.ready_enhancer(device)
            load_enhancer(enhancer, contender.weights, device)
        path = contender.weights or enhancer.weights()
        checksum = sha256(path) if path else ""
        words = _describe_weights(contender, path) if path else ""
        parts = [enhancer, source_digest(enhancer.target), checksum]
    except METHOD_FAULTS as fault:
        return Identity(error=explain(fault))
    if not contender.family:
        # We cannot see which files a user's code reads, so its result on one image vouches for them.
        try:
            parts.append(hashlib.sha256(_enhance(contender, read_image(probe), device)[0].data).hexdigest())
        except METHOD_FAULTS:
            parts.append(uuid.uuid4().hex)
    return Identity(digest(parts), words, checksum)


def measure(task: Task, device: torch.device) -> dict[str, Any]:
    """`ms`, `device`, `reused` and the scores; or `error`. `undefined` says why a metric has no score."""
    row: dict[str, Any] = {}
    output = None
    if task.contender.enhancer:
        key = ["enhance", task.fingerprint, task.hashes[0], describe_device(device)]
        done = task.cache.get(key)
        reused = bool(done and task.output.is_file() and sha256(task.output) == done["sha256"])
        if not reused:
            dark = read_image(task.item.low)
            try:
                output, ms = _enhance(task.contender, dark, device, warm_up=task.fingerprint)
            except METHOD_FAULTS as fault:
                return {"error": explain(fault)}
            write_image(task.output, output)  # outside the try: a full disk is not the method's fault
            task.cache.put(key, done := {"ms": ms, "sha256": sha256(task.output)})
        row = {"ms": done["ms"], "device": describe_device(device), "reused": reused}
    return row | _score(task, output, device)


def _enhance(
    contender: Contender, dark: np.ndarray, device: torch.device, warm_up: str | None = None
) -> tuple[np.ndarray, float]:
    with contextlib.redirect_stdout(sys.stderr):  # standard output is for the tables
        enhancer = contender.ready_enhancer(device)
        load_enhancer(enhancer, contender.weights, device)  # so that loading is never timed
        return timed(lambda: enhance(dark, enhancer, weights=contender.weights, device=device), device, warm_up=warm_up)


def _score(task: Task, output: np.ndarray | None, device: torch.device) -> dict[str, Any]:
    try:
        key = ["score", sha256(task.output), task.hashes, task.metrics_version]
        scores = task.cache.get(key) or {}
        missing = [name for name in task.metrics if name not in scores]
        if missing and output is None:
            output = read_image(task.output)
    except (UserError, OSError) as fault:
        return {"error": explain(fault)}
    undefined = []
    if missing and output is not None:
        dark, reference = task.item.read()
        if output.shape != dark.shape:
            sizes = [f"{image.shape[1]}×{image.shape[0]}" for image in (output, dark)]
            return {"error": f"{task.output} is {sizes[0]} but its input is {sizes[1]}: save it at the same size"}
        output, dark = convert(output, np.uint8), convert(dark, np.uint8)
        for name in missing:
            try:
                scores[name] = float(get_metric(name, device=str(device)).score(output, dark=dark, reference=reference))
            except UserError as fault:
                undefined.append(f"no {name}: {fault}")
        task.cache.put(key, scores)
    return {name: scores.get(name, np.nan) for name in task.metrics} | {"undefined": "; ".join(undefined)}


def _describe_weights(contender: Contender, path: Path) -> str:
    if contender.enhancer and contender.enhancer.shipped:
        return describe(path)
    return f"weights from {path.name}" if contender.weights else f"its authors' {path.name}"
