"""`toolkit darken`: folders of whole-image pairs."""

import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ..data.folders import for_each, list_images, output_names
from ..data.images import encode_image
from ..data.linear import to_display
from ..datasets import named_photos
from ..support.arrays import convert
from ..support.errors import UserError
from ..support.fingerprints import code_digest, digest, file_digest
from ..support.outputs import Output, open_folder, read_stamp
from .camera import Camera
from .darkening import photograph
from .recipe import table_hashes
from .rendering import Renderer
from .sampler import read_source
from .store import NOISE_MODEL


@dataclass(frozen=True)
class Pairs:
    """How many pairs are in the folder now, and a message for each photo that could not be read."""

    count: int
    failures: list[str]


def darken_files(
    images: Iterable[Path],
    out: Path,
    camera: Camera,
    *,
    seed: int = 0,
    bits: int | None = None,
    workers: int | None = None,
    force: bool = False,
) -> Pairs:
    """Write `out/low`, `out/high` and, with what was drawn for each photo, `out/settings`.

    A photo's result depends on its name and the seed, not on which other photos there are.
    """
    Renderer(camera)  # a bad curve is refused once, not once for each photo
    images = list(images)
    if any(given.resolve() == out.resolve() for given in images):
        raise UserError(f"{out} is an input folder: choose a new folder for `out`")
    names = output_names(named_photos(images, "clean"))
    recipe = {"seed": seed, "camera": asdict(camera), "tables": table_hashes(camera)} | ({"bits": bits} if bits else {})
    settings = digest(recipe)

    def darken(path: Path) -> None:
        source, (record, high, low) = file_digest(path), _outputs(out, names[path])
        if not force and record.exists() and all(output.holds(file, source, settings) for file in (high, low)):
            return
        photo = read_source(path, camera, bits)
        scene, key = photo.pixels, zlib.crc32(os.fsencode(names[path].as_posix()))
        linear = scene.dtype.kind == "f"
        drawn = photograph(scene, camera, seed=[seed, key], linear=linear)
        clean = to_display(scene, np.uint16) if linear else scene
        pictures = {high: clean, low: convert(drawn.pop("low"), clean.dtype)}
        text = json.dumps(drawn | {"noise_model": NOISE_MODEL} | recipe).encode()
        output.claim(record, content=text)
        output.write(record, text)
        for file, picture in pictures.items():
            if photo.alpha is not None:
                picture[photo.alpha == 0] = 0
            output.write(file, encode_image(picture, ".png", alpha=photo.alpha), source, settings)

    files = [file for name in names.values() for file in _outputs(out, name)]
    with open_folder(out, "darken", files, inputs=names, force=force) as output:
        _keep_to_one_run(output, out, names, settings)
        _, failures = for_each(darken, names, "Darkening", workers)
    return Pairs(len(list_images(out / "low")), failures)


def _outputs(out: Path, name: Path) -> tuple[Path, Path, Path]:
    return out / "settings" / name.with_suffix(".json"), out / "high" / name, out / "low" / name


def _keep_to_one_run(output: Output, out: Path, names: dict[Path, Path], settings: str | None) -> None:
    """Refuse a folder that holds another run's pairs, or with `force` remove them. A run may gain or lose photos."""
    found = {file: file.relative_to(side) for side in (out / "low", out / "high") for file in list_images(side)}
    sources, inputs = {name: path for path, name in names.items()}, {path.resolve() for path in names}
    grows, earlier = bool(sources.keys() - found.values()), []
    for file, name in found.items():
        stamp = read_stamp(file)
        ours = stamp and stamp.command in ("darken", "")
        if file.resolve() in inputs or not (ours or name in sources):
            raise UserError(f"{file} is an input or a file of yours, and would join the pairs: choose another `out`")
        if stamp and ours and not output.force:
            if stamp.settings != settings:
                raise output.refusal(file, "was made with other settings")
            if name not in sources and (grows or stamp.code != code_digest()):
                raise output.refusal(file, "belongs to another run")
        output.claim(file, source=file_digest(sources[name]) if name in sources else None)
        earlier += [file, _outputs(out, name)[0]] * output.force
    for file in earlier:
        file.unlink(missing_ok=True)
