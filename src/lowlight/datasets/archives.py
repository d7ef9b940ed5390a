"""Taking the wanted files out of a zip or tar archive. Only plain files are made, and only below the folder."""

import gzip
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from ..support.errors import UserError
from ..support.progress import progress
from .downloading import CHUNK, RETRY, require_room

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


class BadArchive(UserError):
    """The download is of no use, so it is not worth keeping."""


class _Member(NamedTuple):
    name: PureWindowsPath  # it knows both kinds of slash
    size: int
    plain: bool  # not a link or a device
    open: Callable[[], Any]


def unpack(archive: Path, folder: Path, belongs: Callable[[str], bool]) -> None:
    """Write the members whose paths, with forward slashes, belong."""
    try:
        with _members(archive) as members:
            for name in (member.name for member in members):
                if any(part == ".." or PureWindowsPath(part).anchor for part in name.parts):
                    raise BadArchive(f"{archive.name} would write outside its folder ({name.as_posix()!r}): {RETRY}")
            wanted = [member for member in members if belongs(member.name.as_posix())]
            require_room(sum(member.size for member in wanted), archive.parent, f"unpacking {archive.name}")
            with progress(f"Unpacking {archive.name}", len(wanted)) as advance:
                for member in wanted:
                    _extract(member, folder, archive)
                    advance(1)
    except _DAMAGE:
        kind = "zip" if archive.suffix == ".zip" else "tar"
        raise BadArchive(f"{archive.name} is damaged or not a {kind} archive: {RETRY}") from None


def _extract(member: _Member, folder: Path, archive: Path) -> None:
    path, name = folder.joinpath(*member.name.parts), member.name.as_posix()
    if not member.plain:
        raise BadArchive(f"{archive.name} holds a link where a file should be ({name!r}): {RETRY}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with member.open() as source, path.open("xb") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
    except (FileExistsError, NotADirectoryError):
        raise BadArchive(f"{archive.name} holds two things at one path ({name!r}): {RETRY}") from None


@contextmanager
def _members(path: Path) -> Iterator[list[_Member]]:
    """All but the folders."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as zipped:
            yield [
                _Member(
                    PureWindowsPath(one.filename),
                    one.file_size,
                    not stat.S_ISLNK(one.external_attr >> 16),
                    partial(zipped.open, one),
                )
                for one in zipped.infolist()
                if not one.is_dir()
            ]
        return
    with tarfile.open(path) as tar:
        files = [one for one in tar if not one.isdir()]
        while tar.fileobj.read(CHUNK):  # gzip's checksum lies past the last member
            pass
        yield [
            _Member(PureWindowsPath(one.name), one.size, one.isfile(), partial(tar.extractfile, one)) for one in files
        ]
