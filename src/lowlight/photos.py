"""Enhancing files and folders."""

import hashlib
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from . import __version__
from .data.folders import gather_images, output_names, refuse_overwriting_inputs
from .data.images import read_image
from .data.outputs import Stamp, is_current, write_stamped
from .enhancement import enhance, load_enhancer
from .methods import get_enhancer
from .support.errors import UserError
from .support.executors import open_executor, ordered_map
from .support.files import exclusive, sha256
from .support.progress import note, progress
from .support.tensors import pick_device


@dataclass
class Outcome:
    """Which outputs were written or already there, and which inputs failed."""

    written: list[Path] = field(default_factory=list)
    current: list[Path] = field(default_factory=list)
    failed: list[Path] = field(default_factory=list)


def enhance_files(
    inputs: Iterable[Path],
    out: Path,
    *,
    method: str = "dawn",
    weights: Path | None = None,
    strength: float | None = None,
    device: str = "auto",
    force: bool = False,
) -> Outcome:
    """Enhance every photo in these files and folders into `out`, as PNG. One that fails is named; the rest go on."""
    enhancer = get_enhancer(method)
    names = output_names(gather_images(inputs, skip=out))
    refuse_overwriting_inputs(names, [out / name for name in names.values()])
    load_enhancer(enhancer, weights, pick_device(device), strength)
    used = weights or enhancer.weights()
    settings = hashlib.sha256(repr((__version__, enhancer, used and sha256(used), strength)).encode()).hexdigest()
    outcome, one_at_a_time = Outcome(), threading.Lock()

    def process(source: Path) -> None:
        target = out / names[source]
        try:
            stamp = Stamp(sha256(source), settings)
            if not force and is_current(target, stamp):
                return outcome.current.append(target)
            image = read_image(source)
            with one_at_a_time:
                image = enhance(image, enhancer, weights=weights, strength=strength, device=device)
        except (UserError, OSError) as error:
            note(f"error: {error}" if str(source) in str(error) else f"error: {source}: {error}")
            return outcome.failed.append(source)
        write_stamped(target, image, stamp)
        return outcome.written.append(target)

    # Two threads: one photo is decoded or encoded while another is enhanced.
    with exclusive(out / "enhance"), open_executor(2) as (pool, _), progress("enhancing", len(names)) as advance:
        for _ in ordered_map(pool, process, names, ahead=2):
            advance(1)
    return outcome
