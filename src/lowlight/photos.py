"""Enhancing files and folders."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .data.encoding import WRITABLE_SUFFIXES, check_writable, encode_image
from .data.folders import for_each, gather_images, output_names
from .data.formats import HEIF_SUFFIXES, IMAGE_SUFFIXES, JPEG_SUFFIXES
from .data.images import check_bits, open_photo
from .data.metadata import for_result
from .data.transparency import fill_hidden
from .enhancement import enhance, load_enhancer
from .methods import get_enhancer
from .support.devices import pick_device
from .support.errors import UserError, unknown_name
from .support.fingerprints import digest, file_digest
from .support.outputs import open_file, open_folder

FORMATS = ("png", "same", "jpg", "tif")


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
    format: str | None = None,
    strip: bool = False,
    bits: int | None = None,
    device: str = "auto",
    force: bool = False,
) -> Outcome:
    """Enhance every photo in these files and folders into `out`. One that fails is named; the rest go on.

    `out` is a folder, or for one photo a file. `strip` leaves out the photos' date, camera, place and copyright.
    """
    check_bits(bits)
    enhancer = get_enhancer(method).with_weights(weights)
    targets = _targets(gather_images(inputs, out=out), out, format)
    load_enhancer(enhancer, pick_device(device), strength)
    settings, one_at_a_time = digest(enhancer, strength, strip, bits), threading.Lock()

    def process(path: Path) -> bool:
        target, source = targets[path], file_digest(path)
        if not force and output.holds(target, source, settings):
            return False
        output.claim(target, source=source)
        photo = open_photo(path, bits=bits)
        check_writable(target.suffix, photo.alpha)
        image = fill_hidden(photo.pixels, photo.alpha)
        with one_at_a_time:
            image = enhance(image, enhancer, strength=strength, device=device)
        if photo.alpha is not None:
            image[photo.alpha == 0] = 0
        exif = b"" if strip else for_result(photo.exif, photo.xmp)
        output.write(target, encode_image(image, target.suffix, alpha=photo.alpha, exif=exif), source, settings)
        return True

    with (
        open_file(out, "enhance", inputs=targets, force=force)
        if out in targets.values()
        else open_folder(out, "enhance", targets.values(), inputs=targets, force=force)
    ) as output:
        # Two threads: one photo is decoded or encoded while another is enhanced.
        written, failures = for_each(process, targets, "Enhancing", workers=2)
    return Outcome(sum(written), len(written) - sum(written), failures)


def _targets(photos: dict[Path, Path], out: Path, format: str | None) -> dict[Path, Path]:
    """Where each photo's result goes."""
    if format not in (None, *FORMATS):
        raise unknown_name("format", str(format), FORMATS)
    suffix = _same_suffix if format == "same" else lambda _: f".{format or 'png'}"
    if out.suffix.lower() not in IMAGE_SUFFIXES or out.is_dir():
        return {path: out / name for path, name in output_names(photos, suffix).items()}
    if len(photos) > 1:
        raise UserError(f"{out} names one file, but there are {len(photos)} photos: give `out` a folder")
    check_writable(out.suffix)
    (photo,) = photos
    if format and len({s.lower().replace("jpeg", "jpg")[:4] for s in (suffix(photo), out.suffix)}) > 1:
        raise UserError(f"{out} is not what `format={format}` writes: leave `format` out, as the name decides")
    return {photo: out}


def _same_suffix(photo: Path) -> str:
    """The photo's own where we can write it, JPEG for what phones save, and otherwise PNG, which loses nothing."""
    suffix = photo.suffix.lower()
    return (
        photo.suffix if suffix in WRITABLE_SUFFIXES else ".jpg" if suffix in JPEG_SUFFIXES | HEIF_SUFFIXES else ".png"
    )
