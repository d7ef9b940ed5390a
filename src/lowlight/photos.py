"""Enhancing files and folders."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .data.folders import for_each, gather_images, output_names
from .data.images import encode_image, read_image
from .enhancement import enhance, load_enhancer
from .methods import get_enhancer
from .support.fingerprints import digest, file_digest
from .support.outputs import open_folder
from .support.tensors import pick_device


@dataclass(frozen=True)
class Outcome:
    """How many results were written, how many were there already, and a line for each photo that failed."""

    written: int
    current: int
    failures: list[str]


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
    enhancer = get_enhancer(method).with_weights(weights)
    targets = {path: out / name for path, name in output_names(gather_images(inputs, out=out)).items()}
    load_enhancer(enhancer, pick_device(device), strength)
    settings, one_at_a_time = digest(enhancer, strength), threading.Lock()

    def process(path: Path) -> bool:
        target, source = targets[path], file_digest(path)
        if not force and output.holds(target, source, settings):
            return False
        output.claim(target, source=source)
        image = read_image(path)
        with one_at_a_time:
            image = enhance(image, enhancer, strength=strength, device=device)
        output.write(target, encode_image(image, ".png"), source, settings)
        return True

    with open_folder(out, "enhance", targets.values(), inputs=targets, force=force) as output:
        # Two threads: one photo is decoded or encoded while another is enhanced.
        written, failures = for_each(process, targets, "Enhancing", workers=2)
    return Outcome(sum(written), len(written) - sum(written), failures)
