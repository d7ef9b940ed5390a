"""`toolkit darken`: folders of whole-image pairs."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from ..data.catalogue import entries, find_photos
from ..data.folders import gather_images, output_names, refuse_overwriting_inputs
from ..data.images import read_image
from ..data.outputs import Stamp, is_current, write_stamped
from ..support.errors import UserError
from ..support.executors import open_executor, ordered_map
from ..support.files import exclusive, sha256, write_bytes
from ..support.progress import progress
from .camera import Camera
from .darkening import photograph
from .recipe import GENERATOR, table_hashes
from .rendering import Renderer
from .store import NOISE_MODEL


@dataclass(frozen=True)
class Pairs:
    """How many pairs are in the folder now, and a message for each photo that could not be read."""

    count: int
    failures: list[str]


def darken_files(
    images: Iterable[Path], out: Path, camera: Camera, *, seed: int = 0, workers: int | None = None, force: bool = False
) -> Pairs:
    """Write `out/low`, `out/high` and, with what was drawn for each photo, `out/settings`.

    A photo's result depends on its name and the seed, not on which other photos there are.
    """
    Renderer(camera)  # a bad curve is refused once, not once for each photo
    inputs = [path for given in images for path in _named_photos(given)]
    if out.is_file() or any(given.resolve() == out.resolve() for given in inputs):
        raise UserError(f"--out {out} is a file or an input folder: choose a new folder")
    names = output_names(gather_images(inputs, skip=out))
    refuse_overwriting_inputs(names, [path for name in names.values() for path in _outputs(out, name)])
    failures = []
    with (
        exclusive(out / "darken"),
        open_executor(workers) as (executor, slots),
        progress("Darkening", len(names)) as advance,
    ):
        write = partial(_write_pair, out, camera, seed, force)
        for failure in ordered_map(executor, write, names.items(), ahead=2 * slots):
            failures += [failure] if failure else []
            advance(1)
    return Pairs(len(names) - len(failures), failures)


def _named_photos(given: Path) -> list[Path]:
    return find_photos(str(given)) if not given.exists() and str(given) in entries() else [given]


def _outputs(out: Path, name: Path) -> tuple[Path, Path, Path]:
    return out / "settings" / name.with_suffix(".json"), out / "high" / name, out / "low" / name


def _write_pair(out: Path, camera: Camera, seed: int, force: bool, task: tuple[Path, Path]) -> str | None:
    path, name = task
    record, high, low = _outputs(out, name)
    try:
        source = sha256(path)
    except OSError as error:
        return f"cannot read {path}: {error.strerror}"
    recipe = {"seed": seed, "camera": asdict(camera), "tables": table_hashes(camera), "generator": GENERATOR}
    stamps = {high: Stamp(source, "clean"), low: Stamp(source, hashlib.sha256(json.dumps(recipe).encode()).hexdigest())}
    wanted = [file for file, stamp in stamps.items() if force or not is_current(file, stamp)]
    if not force and low in wanted and low.exists():
        raise UserError(f"{low} exists and was made with other settings: choose another --out, or add --force")
    if not wanted and record.exists():
        return None
    try:
        clean = read_image(path)
        drawn = photograph(clean, camera, seed=[seed, zlib.crc32(os.fsencode(name.as_posix()))])
    except UserError as error:
        return str(error) if str(path) in str(error) else f"{path}: {error}"
    images = {high: clean, low: drawn.pop("low")}
    text = json.dumps(drawn | {"noise_model": NOISE_MODEL} | recipe).encode()
    if not force and record.exists() and record.read_bytes() != text:
        raise UserError(f"{record} exists and was made with other settings: choose another --out, or add --force")
    for file in wanted:
        write_stamped(file, images[file], stamps[file])
    write_bytes(record, text)
    return None
