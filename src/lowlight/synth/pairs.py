"""`toolkit darken`: folders of whole-image pairs."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..data.encoding import encode_image
from ..data.folders import for_each, gather_images, list_images, output_names, walk
from ..data.video import VIDEO_SUFFIXES, is_video, read_frames
from ..datasets import named_photos
from ..support.errors import UserError, check_names
from ..support.fingerprints import code_digest, file_digest
from ..support.outputs import Output, open_folder, read_stamp
from .dng import encode_dng
from .files import Darkener
from .labels import find_labels
from .rendering import EXTRAS, MOSAIC_BLACK, MOSAIC_WHITE, MOSAICS, Renderer
from .store import NOISE_MODEL

FILE_EXTRAS = (*EXTRAS, "dng")


@dataclass(frozen=True)
class Pairs:
    """How many pairs are in the folder now, its subfolders of images, and a message for each input that failed."""

    count: int
    folders: tuple[str, ...]
    failures: list[str]


def darken_files(
    images: Iterable[Path],
    out: Path,
    darkener: Darkener,
    *,
    also: Collection[str] = (),
    workers: int | None = None,
    force: bool = False,
) -> Pairs:
    """Write `out/low`, `out/high`, a folder for each of `also` and, with what was drawn for each photo, `out/settings`.

    A video becomes a subfolder of frames. A `dng` shows the picture in `low` if the camera is a `dng.raw_camera`.
    """
    check_names("extra", also, FILE_EXTRAS)
    stored = Renderer(darkener.camera, {*also} - {"dng"}).also  # a bad curve is refused once, not once for each photo
    rendered, folders = {*stored}, ("low", "high", *stored)
    if "dng" in also:
        rendered, folders = {*rendered, *MOSAICS}, (*folders, "dng")
    names = _name_inputs(list(images), out, darkener.sequence)

    def writer(folder: str) -> Output:
        """Under another command's name, the extras are not taken for a side of the pairs."""
        return output if folder in ("low", "high") else replace(output, command="darken-also")

    def is_done(name: Path, source: str) -> bool:
        held = (writer(one).holds(_file(out, one, name), source, darkener.settings) for one in folders)
        return not force and _file(out, "settings", name).exists() and all(held)

    def write(name: Path, source: str, result: dict[str, Any], alpha: np.ndarray | None = None) -> None:
        arrays = {key: result.pop(key) for key in ("low", *rendered)} | {"high": result.pop("clean")}
        if rendered.intersection(MOSAICS):
            result = {"pattern": darkener.camera.pattern, "mosaic_levels": [MOSAIC_BLACK, MOSAIC_WHITE]} | result
        contents = {
            folder: encode_dng(arrays["mosaic"], result)
            if folder == "dng"
            else encode_image(arrays[folder], ".png", alpha=None if folder in MOSAICS else alpha)
            for folder in reversed(folders)  # `low` last, as a pair is counted by it
        }
        for folder in folders[2:]:
            writer(folder).claim(_file(out, folder, name), source=source)
        text = json.dumps(result | {"noise_model": NOISE_MODEL} | darkener.recipe).encode()
        output.write_all({_file(out, "settings", name): text})
        for folder, content in contents.items():
            writer(folder).write(_file(out, folder, name), content, source, darkener.settings)

    def darken(path: Path) -> None:
        source, name = file_digest(path), names[path]
        if is_video(path):
            burst = darkener.burst(name.with_name(path.name))
            for number, frame in enumerate(read_frames(path)):
                if not is_done(file := name / f"{number:06}.png", source):
                    result = burst.photograph(frame, number, also=rendered)
                    write(file, source, burst.settings | result | {"clean": frame})
        elif not is_done(name, source):
            photo, result = darkener.photograph(path, name, rendered)
            write(name, source, result, photo.alpha)

    files = [_file(out, folder, name) for name in names.values() for folder in ("settings", *folders)]
    with open_folder(out, "darken", files, inputs=names, force=force) as output:
        _keep_to_one_run(output, out, names, darkener)
        _, failures = for_each(darken, names, "Darkening", 1 if any(map(is_video, names)) else workers)
    return Pairs(len(list_images(out / "low")), folders, failures)


def _name_inputs(inputs: list[Path], out: Path, sequence: bool) -> dict[Path, Path]:
    """The name of each photo's result, and of each video's folder of frames."""
    if any(given.resolve() == out.resolve() for given in inputs):
        raise UserError(f"{out} is an input folder: choose a new folder for `out`")
    for folder in filter(Path.is_dir, inputs):
        if labels := find_labels(folder, [path for _, files in walk(folder, without=out) for path in files]):
            raise UserError(
                f"{folder} holds labels or masks, such as {labels[0]}: add `mirror=True` to copy the dataset with its "
                "labels, or name the photos alone to make pairs"
            )

    def videos_in(folder: Path) -> list[tuple[Path, Path]]:
        return [(path, path.relative_to(folder)) for path in list_images(folder, VIDEO_SUFFIXES) if sequence]

    clips = [given for given in inputs if given.is_dir() and videos_in(given)]
    others = [given for given in inputs if given not in clips or list_images(given)]
    found = (named_photos(others, "clean") if others else {}) | (gather_images(clips, videos_in) if clips else {})
    names = output_names(found)
    taken = {folder for name in names.values() for folder in name.parents}  # frames may lie beside their video
    for path in filter(is_video, names):
        folder = names[path].with_suffix("")
        names[path] = folder.with_name(path.name) if folder in taken else folder
    return names


def _file(out: Path, folder: str, name: Path) -> Path:
    return out / folder / name.with_suffix({"settings": ".json", "dng": ".dng"}.get(folder, ".png"))


def _keep_to_one_run(output: Output, out: Path, names: dict[Path, Path], darkener: Darkener) -> None:
    """Refuse a folder that holds another run's pairs, or with `force` remove them. A run may gain or lose photos."""
    found = {file: file.relative_to(side) for side in (out / "low", out / "high") for file in list_images(side)}
    sources, inputs = {name: path for path, name in names.items()}, {path.resolve() for path in names}
    grows = bool(sources.keys() - {*found.values(), *(name.parent for name in found.values())})
    earlier = []
    digest_of = cache(file_digest)  # a video has many frames
    for file, name in found.items():
        stamp, source = read_stamp(file), sources.get(name) or sources.get(name.parent)
        ours = stamp and stamp.command in ("darken", "")
        if file.resolve() in inputs or not (ours or source):
            raise UserError(f"{file} is an input or a file of yours, and would join the pairs: choose another `out`")
        if stamp and ours and not output.force:
            darkener.refuse_other_settings(output, file)
            if not source and (grows or stamp.code != code_digest()):
                raise output.refusal(file, "belongs to another run")
        output.claim(file, source=digest_of(source) if source else None)
        if output.force:
            earlier += [file, _file(out, "settings", name)]
            earlier += filter(read_stamp, (_file(out, folder, name) for folder in FILE_EXTRAS))
    for file in earlier:
        file.unlink(missing_ok=True)
