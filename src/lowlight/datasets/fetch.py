"""Putting a catalogue entry into the data home."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..data.catalogue import Entry, cure, data_home, entries, get_entry, is_present
from ..support.errors import UserError
from ..support.files import exclusive
from ..support.fingerprints import file_digest
from ..support.progress import note
from . import layouts
from .archives import ARCHIVE_SUFFIXES, BadArchive, unpack
from .downloading import download
from .words import split_of


def fetch(name: str, *, mirror: str | None = None, later: Collection[str] = ()) -> bool:
    """Put the entry in the data home; False if it was already there.

    All is downloaded, checked and unpacked in a hidden folder first, so an interrupted fetch leaves nothing that looks
    whole. `mirror` serves the same file names. An archive is kept if one of the entries to be fetched `later` needs it.
    """
    entry = get_entry(name)
    if is_present(name):
        _note_changed_files(entry)
        return False
    if not entry.downloads:
        arranged = "" if entry.kind == "weights" else f", as it unpacks or as {_expected(entry)}"
        raise UserError(f"{name} has no direct link: {cure(name)}{arranged}")
    if entry.kind != "weights" and entry.folder.exists() and (entry.folder.is_file() or any(entry.folder.iterdir())):
        raise UserError(f"{entry.folder} is in the way, and does not hold {name}: move it elsewhere")
    data_home().mkdir(parents=True, exist_ok=True)
    if not os.access(data_home(), os.W_OK):
        raise UserError(
            f"the data home {data_home()} is read-only: set LOWLIGHT_DATA to a folder that you can write to"
        )
    sharing = [other for other in entries().values() if other.downloads == entry.downloads]
    staging = entry.folder.with_name(f".{sharing[0].name}.fetching")
    with exclusive(sharing[0].folder):
        try:
            _install(entry, staging, mirror)
            if all(is_present(other.name) for other in sharing if other.name in later):
                shutil.rmtree(staging, ignore_errors=True)
        except BadArchive:
            shutil.rmtree(staging)
            raise
        finally:
            shutil.rmtree(staging / "unpacked", ignore_errors=True)
            with suppress(OSError):  # unless something waits there to be resumed
                (staging / "downloads").rmdir()
                staging.rmdir()
    return True


def _expected(entry: Entry) -> str:
    return " or ".join(entry.any_of) or layouts.describe(entry.layout)


def _install(entry: Entry, staging: Path, mirror: str | None) -> None:
    files = {one: staging / "downloads" / one.name for one in entry.downloads if not (entry.folder / one.name).exists()}
    for one, path in files.items():
        download(f"{mirror.rstrip('/')}/{one.name}" if mirror else one.url, path, one.sha256)
    if entry.kind == "weights":  # the folder may hold others, which stay
        for one, path in files.items():
            (entry.folder / one.name).parent.mkdir(parents=True, exist_ok=True)
            path.replace(entry.folder / one.name)
        return
    shutil.rmtree(unpacked := staging / "unpacked", ignore_errors=True)  # left by a crash
    unpacked.mkdir()
    for path in files.values():
        if path.name.endswith(ARCHIVE_SUFFIXES):
            unpack(path, unpacked, entry.holds)
        else:
            path.replace(unpacked / path.name)
    if not entry.complete_in(root := _below_wrappers(unpacked, entry)):
        raise BadArchive(f"the download does not hold {entry.name} ({_expected(entry)}): see {entry.address}")
    if entry.folder.is_dir():
        entry.folder.rmdir()  # it is empty, but Windows renames onto no folder
    root.replace(entry.folder)


def _below_wrappers(folder: Path, entry: Entry) -> Path:
    children = list(folder.iterdir())
    wraps = len(children) == 1 and children[0].is_dir() and split_of(children[0].name) in (None, entry.part)
    return _below_wrappers(children[0], entry) if wraps else folder


def _note_changed_files(entry: Entry) -> None:
    for one in entry.downloads:
        if one.sha256 and (path := entry.folder / one.name).is_file() and file_digest(path) != one.sha256:
            note(f"{path} does not match its checksum. To get the published file, remove it and fetch again.")
