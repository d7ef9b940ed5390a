"""Downloading a catalogue entry into the data home. Nothing else in the package uses the network."""

import os
import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

import pooch
import requests

from ..data.catalogue import Download, Entry, data_home, get_entry, is_present
from ..data.folders import LITTER_FOLDERS
from ..support.errors import UserError
from ..support.files import exclusive
from ..support.fingerprints import file_digest
from ..support.progress import note
from . import layouts
from .words import split_of

TIMEOUT_SECONDS = 30


def fetch(name: str, *, mirror: str | None = None) -> bool:
    """Put the entry in the data home; False if it was already there. `mirror` serves the same file names.

    All is downloaded and checked in a hidden folder first, so an interrupted fetch leaves nothing that looks whole.
    """
    entry = get_entry(name)
    if is_present(name):
        return False
    if not entry.downloads:
        start = f"at {entry.address}, " if entry.address else ""
        cure = f"put them in {entry.folder}, as {_expected(entry)}"
        raise UserError(f"{name} has no direct link: {start}{entry.manual}; {cure}")
    if entry.kind != "weights" and entry.folder.exists() and any(entry.folder.iterdir()):
        raise UserError(f"{entry.folder} is in the way, and does not hold {name}: move it elsewhere")
    data_home().mkdir(parents=True, exist_ok=True)
    if not os.access(data_home(), os.W_OK):
        raise UserError(
            f"the data home {data_home()} is read-only: set LOWLIGHT_DATA to a folder that you can write to"
        )
    staging = entry.folder.with_name(f".{name}.fetching")
    with exclusive(entry.folder):
        shutil.rmtree(staging, ignore_errors=True)  # left by a crash
        try:
            files = [_download(download, staging / "downloads", mirror) for download in entry.downloads]
            if entry.kind == "weights":
                entry.folder.mkdir(exist_ok=True)
                for file in files:
                    if not (entry.folder / file.name).exists():
                        file.replace(entry.folder / file.name)
            else:
                unpacked = _unpack(files, entry, staging / "unpacked")
                if entry.folder.is_dir():
                    entry.folder.rmdir()  # it is empty, but Windows renames onto no folder
                unpacked.replace(entry.folder)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return True


def _download(download: Download, folder: Path, mirror: str | None) -> Path:
    url = f"{mirror.rstrip('/')}/{download.name}" if mirror else download.url
    note(f"Downloading {url}")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 20)(url, path := folder / download.name, None)
    except requests.RequestException as fault:
        cause = f"status {fault.response.status_code}" if fault.response is not None else type(fault).__name__
        raise UserError(f"cannot download {url} ({cause}): try again, or give a `mirror`") from None
    if download.sha256 is None:
        note(f"No checksum is known for {download.name}; this copy's SHA-256 is {file_digest(path)}")
    elif file_digest(path) != download.sha256:
        raise UserError(f"{url} does not match its checksum, so it was not kept: try again, or give a `mirror`")
    with path.open("r+b") as file:
        os.fsync(file.fileno())
    return path


def _unpack(archives: list[Path], entry: Entry, folder: Path) -> Path:
    """The folder that holds the entry, below any wrappers. zipfile makes no links, so only names can lead astray."""
    for path in archives:
        try:
            with zipfile.ZipFile(path) as archive:
                names = [PureWindowsPath(name) for name in archive.namelist()]  # it knows both kinds of slash
                if stray := [name for name in names if name.anchor or ".." in name.parts]:
                    raise UserError(
                        f"{path.name} would write outside its folder ({stray[0].as_posix()!r}): not unpacked"
                    )
                if (size := sum(member.file_size for member in archive.infolist())) > shutil.disk_usage(path).free:
                    raise UserError(f"{path.name} unpacks to {size / 1e9:.1f} GB, more than is free in {data_home()}")
                archive.extractall(folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise UserError(f"{path.name} is damaged or not a zip archive: try again, or give a `mirror`") from None
    if not entry.complete_in(root := _below_wrappers(folder)):
        raise UserError(f"the download does not hold {entry.name} ({_expected(entry)}): see {entry.address}")
    return root


def _expected(entry: Entry) -> str:
    return " or ".join(entry.any_of) or layouts.describe(entry.layout)


def _below_wrappers(folder: Path) -> Path:
    children = [child for child in folder.glob("[!.]*") if child.name not in LITTER_FOLDERS]
    wraps = len(children) == 1 and children[0].is_dir() and not split_of(children[0].name)
    return _below_wrappers(children[0]) if wraps else folder
