"""Cameras by name, and camera profiles as JSON files."""

import json
import os
import re
from collections.abc import Callable, Collection
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from ..support.errors import UserError, check_names
from ..support.files import write_text
from .camera import CAMERAS, Camera
from .camera.modes import modes_within

FORMAT_VERSION = 2  # it adds settings to version 1, and changes none
MAX_PROFILE_BYTES = 1_000_000
EQ8_SETTINGS = ("t", "crf", "pattern", "sigma_s", "sigma_c", "demosaic")
CameraLike = Camera | str | os.PathLike[str]


def load_camera(camera: CameraLike = "eq8", **changes: Any) -> Camera:
    """Find a camera by its name or read its profile, and change any of its settings.

    Args:
        camera: "eq8", "generic", the path of a profile from `toolkit calibrate` or `save_camera`, or a `Camera`.
        **changes: Fields of `Camera` to replace. Unlike with `dataclasses.replace`, a new `exposure` also keeps only
            the modes that reach it, since a bright mode's noise would drown a dark picture.

    Returns:
        The camera.

    Raises:
        UserError: The profile is missing or damaged, or a setting is unknown or outside its limits.

    Examples:
        >>> from lowlight.synth import load_camera
        >>> load_camera("eq8", crf=50, t=(0.1, 0.3)).t
        (0.1, 0.3)
    """
    if not isinstance(camera, Camera):
        camera = CAMERAS.get(str(camera)) or _read_profile(Path(camera))
    return _changed(camera, changes)


def default_camera(changes: Collection[str]) -> str:
    """The camera for whole images when none is named: `eq8` if any of its settings is given, and else `generic`."""
    return "eq8" if any(name in changes for name in EQ8_SETTINGS) else "generic"


def save_camera(camera: Camera, path: str | os.PathLike[str]) -> None:
    """Write a camera as a profile, which `load_camera` and the commands' `--camera` read.

    Args:
        camera: The camera. Any curve tables of yours are not copied, but named by their paths from the profile.
        path: The JSON file to write or replace.

    Examples:
        >>> from lowlight.synth import load_camera, save_camera
        >>> dim = load_camera("generic", exposure=(0.01, 0.1))
        >>> save_camera(dim, "dim.json")
        >>> load_camera("dim.json") == dim
        True
    """
    write_text(Path(path), profile_text(_with_tables(camera, lambda name: os.path.relpath(name, Path(path).parent))))


def profile_text(camera: Camera, notes: dict[str, Any] | None = None) -> str:
    """JSON with a setting to a line. `notes` are for the reader, and are ignored on loading."""
    entries = {"format_version": FORMAT_VERSION, **asdict(camera), **({"notes": notes} if notes else {})}
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _changed(camera: Camera, changes: dict[str, Any]) -> Camera:
    check_names("camera setting", changes, [entry.name for entry in fields(Camera)])
    changed = replace(camera, **changes) if changes else camera
    if camera.modes and changed.exposure != camera.exposure and "modes" not in changes:
        return replace(changed, modes=modes_within(camera, changed.exposure))
    return changed


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names):
        raise UserError(f"{max(names, key=names.count)!r} is set twice: remove one")
    return dict(pairs)


def _read_profile(path: Path) -> Camera:
    if not path.is_file():
        raise UserError(f"unknown camera {str(path)!r}: use eq8, generic or a profile from `toolkit calibrate`")
    try:
        if path.stat().st_size > MAX_PROFILE_BYTES:
            raise UserError("it is over 1 MB, so it is no camera profile: make one with `toolkit calibrate`")
        entries = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        if not isinstance(entries, dict) or "format_version" not in entries:
            raise UserError("it has no format_version, so it is no camera profile: make one with `toolkit calibrate`")
        if (version := entries.pop("format_version")) not in range(1, FORMAT_VERSION + 1):
            raise UserError(f"its format_version is {version!r} and this release reads 1 and 2: mend it or upgrade")
        entries.pop("notes", None)
        camera = _changed(Camera(), entries)
    except json.JSONDecodeError as error:
        raise UserError(f"{path} is not valid JSON: mend line {error.lineno} ({error.msg})") from None
    except (UnicodeDecodeError, RecursionError):
        raise UserError(f"{path} is not a camera profile: save it as JSON in UTF-8") from None
    except ValueError as error:
        raise UserError(f"{path}: {error}") from None
    return _with_tables(camera, lambda name: path.parent / name)


def _with_tables(camera: Camera, move: Callable[[str], str | Path]) -> Camera:
    """A profile names curve tables from its own folder, so that they can travel together."""
    names = (str(move(name)) if re.search(r"\.[A-Za-z]+$", name) else name for name in camera.crf)
    return replace(camera, crf=tuple(names))
