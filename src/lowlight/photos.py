"""Enhancing photos, videos and folders of them."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .data.encoding import WRITABLE_SUFFIXES, check_writable, encode_image
from .data.folders import for_each, gather_images, output_names
from .data.formats import HEIF_SUFFIXES, IMAGE_SUFFIXES, JPEG_SUFFIXES
from .data.images import check_bits, open_photo
from .data.metadata import for_result
from .data.transparency import fill_hidden
from .data.video import CONTAINERS, CURE, VIDEO_SUFFIXES, check_container, has_pyav, is_video, transcode
from .datasets.words import words
from .enhancement import enhance, load_enhancer
from .methods import get_enhancer
from .methods.loading import announce_place
from .ops.steadying import Steadier
from .support.arrays import to_float
from .support.devices import pick_device
from .support.errors import UserError, unknown_name
from .support.fingerprints import digest, file_digest
from .support.outputs import open_file, open_folder
from .support.progress import note

FORMATS = ("png", "same", "jpg", "tif")
FRAME_RATE = 25  # what a folder of frames is taken to have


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
    shadows: float | None = None,
    format: str | None = None,
    strip: bool = False,
    sequence: bool = False,
    bits: int | None = None,
    device: str = "auto",
    force: bool = False,
) -> Outcome:
    """Enhance every photo and video in these files and folders into `out`. One that fails is named; the rest go on.

    `out` is a folder, or for one input a file. `strip` leaves out the date, camera, place and copyright. With
    `sequence`, each folder's photos are the frames of one clip, and are kept free of flicker as a video's are.
    """
    check_bits(bits)
    enhancer = get_enhancer(method).with_weights(weights)
    targets = _targets(_gather(list(inputs), out), out, format)
    load_enhancer(enhancer, pick_device(device), strength=strength, shadows=shadows)
    settings, one_at_a_time = digest(enhancer, strength, shadows, strip, bits), threading.Lock()

    clips = _clips(targets) if sequence else {}

    def brighten(image: np.ndarray, steadier: Steadier | None, time: float) -> np.ndarray:
        with one_at_a_time:  # a frame's result stays in floats, since steadying may stretch it
            dark = to_float(image) if steadier else image
            result = enhance(dark, enhancer, strength=strength, shadows=shadows, device=device)
        return steadier(image, result, time) if steadier else result

    def write_photo(path: Path, source: str, made_with: str | None, steadier: Steadier | None, time: float) -> None:
        photo, target = open_photo(path, bits=bits), targets[path]
        check_writable(target.suffix, photo.alpha)
        alpha, exif = photo.alpha, b"" if strip else for_result(photo.exif, photo.xmp)
        image = brighten(fill_hidden(photo.pixels, alpha), steadier, time)
        del photo  # encoding makes copies of its own
        if alpha is not None:
            image[alpha == 0] = 0
        output.write(target, encode_image(image, target.suffix, alpha=alpha, exif=exif), source, made_with)

    def process(first: Path) -> list[bool]:
        """A photo, a video, or the clip that starts with this frame: whether each file was written."""
        sources = {path: file_digest(path) for path in clips.get(first, [first])}
        steadier = Steadier() if first in clips or is_video(first) else None
        made_with = settings and digest(settings, *sources.values()) if first in clips else settings
        if not force and all(output.holds(targets[path], source, made_with) for path, source in sources.items()):
            return [False] * len(sources)
        for path, source in sources.items():
            output.claim(targets[path], source=source)
        if is_video(first):
            with output.writing(target := targets[first], sources[first], made_with) as partial:
                transcode(first, partial, target.suffix, lambda x, t: brighten(x, steadier, t), metadata=not strip)
            return [True]
        for number, (path, source) in enumerate(sources.items()):
            write_photo(path, source, made_with, steadier, number / FRAME_RATE)
        return [True] * len(sources)

    with (
        open_file(out, "enhance", inputs=targets, force=force)
        if out in targets.values()
        else open_folder(out, "enhance", targets.values(), inputs=targets, force=force)
    ) as output:
        announce_place(enhancer, device)
        # Two threads: one photo is decoded or encoded while another is enhanced.
        # Long work stays in this one, where Ctrl-C reaches it.
        long = [*clips, *filter(is_video, targets)]
        stills = [] if sequence else [path for path in targets if not is_video(path)]
        runs = [for_each(process, paths, "Enhancing", workers) for paths, workers in ((stills, 2), (long, 1)) if paths]
    written = [one for results, _ in runs for files in results for one in files]
    return Outcome(sum(written), len(written) - sum(written), [line for _, failures in runs for line in failures])


def _gather(inputs: list[Path], out: Path) -> dict[Path, Path]:
    found = gather_images(inputs, out=out, suffixes=IMAGE_SUFFIXES | VIDEO_SUFFIXES)
    videos = {path for path in found if is_video(path)}
    if not videos or has_pyav():
        return found
    if len(videos) == len(found) or videos.intersection(inputs):
        raise UserError(CURE)
    note(f"Passed over {len(videos)} videos, such as {min(videos)}, as {CURE}.")
    return {path: name for path, name in found.items() if path not in videos}


def _clips(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """Each folder's frames, with 2 before 10, by the first of them."""
    folders = defaultdict(list)
    for path in sorted(paths, key=lambda path: [word.zfill(32) for word in words(path.stem)]):
        if not is_video(path):
            folders[path.parent].append(path)
    return {frames[0]: frames for frames in folders.values()}


def _targets(photos: dict[Path, Path], out: Path, format: str | None) -> dict[Path, Path]:
    """Where each photo's result goes."""
    if format not in (None, *FORMATS):
        raise unknown_name("format", str(format), FORMATS)

    def suffix(path: Path) -> str:
        if is_video(path):  # Matroska holds any sound
            return path.suffix if path.suffix.lower() in CONTAINERS else ".mkv"
        return _same_suffix(path) if format == "same" else f".{format or 'png'}"

    if out.suffix.lower() not in IMAGE_SUFFIXES | VIDEO_SUFFIXES or out.is_dir():
        return {path: out / name for path, name in output_names(photos, suffix).items()}
    if len(photos) > 1:
        raise UserError(f"{out} names one file, but there are {len(photos)} photos: give `out` a folder")
    (photo,) = photos
    (check_container if is_video(photo) else check_writable)(out.suffix)
    if format and len({s.lower().replace("jpeg", "jpg")[:4] for s in (suffix(photo), out.suffix)}) > 1:
        raise UserError(f"{out} is not what `format={format}` writes: leave `format` out, as the name decides")
    return {photo: out}


def _same_suffix(photo: Path) -> str:
    """The photo's own where we can write it, JPEG for what phones save, and otherwise PNG, which loses nothing."""
    suffix = photo.suffix.lower()
    return (
        photo.suffix if suffix in WRITABLE_SUFFIXES else ".jpg" if suffix in JPEG_SUFFIXES | HEIF_SUFFIXES else ".png"
    )
