"""Files through the camera: what all forms of `toolkit darken` share."""

import itertools
import os
import zlib
from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..data.images import Photo
from ..data.linear import to_display
from ..data.video import check_container, transcode
from ..support.arrays import convert
from ..support.errors import UserError
from ..support.fingerprints import digest, file_digest
from ..support.outputs import Output, open_file, read_stamp
from .burst import Burst
from .camera import Camera
from .recipe import table_hashes
from .sampler import read_source

RATE_FACTOR = 10  # the video encoder's loss: low, as it would take the noise first


@dataclass(frozen=True)
class Darkener:
    """One run's camera and seed. A file's result depends on its name, not on which other files there are.

    With `sequence`, a folder's photos are one burst, as a video's frames always are. `copy` numbers further draws.
    """

    camera: Camera
    seed: int = 0
    bits: int | None = None
    sequence: bool = False
    copy: int = 0

    @cached_property
    def recipe(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in ("bits", "sequence", "copy") if getattr(self, name)}
        return {"seed": self.seed, "camera": asdict(self.camera), "tables": table_hashes(self.camera)} | given

    @cached_property
    def settings(self) -> str | None:
        return digest(self.recipe)

    def burst(self, name: Path) -> Burst:
        seed = [self.seed, _key(name)]
        return Burst(self.camera, [*seed, self.copy] if self.copy else seed)

    def photograph(self, path: Path, name: Path, also: Collection[str] = ()) -> tuple[Photo, dict[str, Any]]:
        """The photo, and what `photograph` returns for it, with the photo as it is displayed under `clean`."""
        # Metering each frame of a sequence would change its exposure.
        photo = read_source(path, self.camera, self.bits, metered=not self.sequence)
        burst = self.burst(name.parent / path.absolute().parent.name if self.sequence else name)
        linear = photo.pixels.dtype.kind == "f"
        frame = 1 + _key(name) if self.sequence else 0
        result = burst.photograph(photo.pixels, frame, also=also, linear=linear)
        result["clean"] = to_display(photo.pixels, np.uint16) if linear else photo.pixels
        result["low"] = convert(result["low"], result["clean"].dtype)
        if photo.alpha is not None:
            for picture in {"clean", "low", "dark"} & result.keys():
                result[picture][photo.alpha == 0] = 0
        return photo, burst.settings | result

    def is_done(self, output: Output, target: Path, source: str) -> bool:
        """Whether `target` is this run's result already. If not, it is claimed."""
        if not output.force and output.holds(target, source, self.settings):
            return True
        output.claim(target, source=source)
        return False

    def refuse_other_settings(self, output: Output, target: Path) -> None:
        if not output.force and (stamp := read_stamp(target)) and stamp.settings != self.settings:
            raise output.refusal(target, "was made with other settings")

    def write_video(self, output: Output, path: Path, name: Path, target: Path) -> None:
        if not self.is_done(output, target, source := file_digest(path)):
            burst, numbers = self.burst(name), itertools.count()
            with output.writing(target, source, self.settings) as partial:
                transcode(
                    path,
                    partial,
                    target.suffix,
                    lambda x, _: burst.photograph(x, next(numbers))["low"],
                    crf=RATE_FACTOR,
                )


def darken_video(path: Path, out: Path, darkener: Darkener, *, force: bool = False) -> None:
    """One video as another, with its sound."""
    check_container(out.suffix)
    if not path.is_file():
        raise UserError(f"{path} is not a file: check the path")
    with open_file(out, "darken", inputs=[path], force=force) as output:
        darkener.refuse_other_settings(output, out)
        darkener.write_video(output, path, Path(path.name), out)


def _key(name: Path) -> int:
    return zlib.crc32(os.fsencode(name.as_posix()))
