"""`toolkit darken`: folders of whole-image pairs."""

import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from ..data.catalogue import entries, find_photos
from ..data.folders import gather_images, output_names, refuse_overwriting_inputs
from ..data.images import encode_image, read_image
from ..support.errors import UserError
from ..support.executors import open_executor, ordered_map
from ..support.files import exclusive, write_bytes
from ..support.progress import progress
from .camera import Camera
from .darkening import photograph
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
    with exclusive(out), open_executor(workers) as (executor, slots), progress("Darkening", len(names)) as advance:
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
    try:
        clean = read_image(path)
    except UserError as error:
        return str(error)
    drawn = photograph(clean, camera, seed=[seed, zlib.crc32(os.fsencode(name.as_posix()))])
    low = encode_image(drawn.pop("low"), ".png")
    settings = json.dumps(drawn | {"noise_model": NOISE_MODEL, "seed": seed, "camera": asdict(camera)})
    files = dict(zip(_outputs(out, name), (settings.encode(), encode_image(clean, ".png"), low), strict=True))
    wanted = {
        file: content for file, content in files.items() if not file.exists() or file.read_bytes() != bytes(content)
    }
    if not force and (other := next((file for file in wanted if file.exists()), None)):
        raise UserError(f"{other} exists and was made in another way: choose another --out, or add --force")
    for file, content in wanted.items():
        write_bytes(file, content)
    return None
