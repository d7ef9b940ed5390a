"""What a command may replace, and what it leaves behind.

A file is replaced only if it proves that the same command wrote it and that nobody has edited it since. A PNG carries
that proof in a text chunk, and a PDF, a video or a photo in another format after its end. Other files have their
digests in a hidden ledger in the output folder.
"""

import hashlib
import os
import shutil
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .errors import UserError
from .files import PARTIAL_FILES, atomic_path, exclusive, write_bytes
from .fingerprints import code_digest, file_digest

LEDGER = ".lowlight-files"
HEADER_BYTES = 33  # PNG's signature and its IHDR chunk, which must come first
KEYWORD = b"tEXtlowlight\0"
PNG_END = b"IEND\xaeB`\x82"
JPEG_END = b"\xff\xd9"
TRAILER = b"\0lowlight\0"
# What makes a trailer of this size a piece of padding, which a video's reader passes over.
PADDINGS = {
    **dict.fromkeys((".m4v", ".mov", ".mp4"), lambda size: struct.pack(">I4s", size + 8, b"free")),
    **dict.fromkeys((".mkv", ".webm"), lambda size: struct.pack(">BH", 0xEC, 0x4000 | size)),
    ".avi": lambda size: struct.pack("<4sI", b"JUNK", size),
}
JPEGS = (".jfif", ".jpe", ".jpeg", ".jpg")
TRAILED_SUFFIXES = (".bmp", ".dng", ".pdf", ".tif", ".tiff", ".webp", *JPEGS, *PADDINGS)
STAMP_BYTES = 512
BLOCK_BYTES = 2**22


class Stamp(NamedTuple):
    """Digests of what an image was made from, and the size and CRC of the file without its stamp."""

    source: str = ""
    settings: str = ""
    code: str = ""
    command: str = ""  # empty in what 0.1.0 wrote
    size: str = ""
    crc: str = ""


def read_stamp(path: Path) -> Stamp | None:
    """The stamp of an image that we wrote, and None for any other file."""
    with suppress(OSError):
        if path.suffix.lower() == ".png":
            with path.open("rb") as file:
                chunk = file.read(STAMP_BYTES)[HEADER_BYTES:]
            if chunk[4:].startswith(KEYWORD):
                text = chunk[4 + len(KEYWORD) : 8 + int.from_bytes(chunk[:4])]
                return _parse(text)
        elif path.suffix.lower() in TRAILED_SUFFIXES:
            _, found, text = _tail(path).rpartition(TRAILER)
            if found:
                return _parse(text)
    return None


def _parse(text: bytes) -> Stamp:
    return Stamp(*text.decode("latin-1").split(" ")[: len(Stamp._fields)])


@dataclass(frozen=True)
class Output:
    """One command's hold on a folder, or on one file in it. It can be sent to workers that share the file system."""

    folder: Path
    command: str  # one word
    force: bool = False
    argument: str = "out"  # what the caller calls it
    ledger: frozenset[str] | None = field(default=None, repr=False)

    def refusal(self, path: Path, reason: str) -> UserError:
        return UserError(f"{path} exists and {reason}: choose another `{self.argument}`, or add `force=True`")

    def claim(self, path: Path, *, source: str | None = None, content: bytes | None = None) -> None:
        """Refuse to replace `path` unless it is this command's, and made from `source`, or is `content` already."""
        if path.is_dir():
            raise UserError(f"{path} is a folder, where a file must go: choose another `{self.argument}`")
        if self.force or not path.exists() or not path.stat().st_size:
            return
        if (stamp := read_stamp(path)) and stamp.command in (self.command, ""):
            if source not in (None, stamp.source):
                raise self.refusal(path, "was not made from this photo")
            # A cut or corrupted file is worth nothing, but a whole one of another size is somebody's retouching.
            whole = _tail(path).endswith((PNG_END, _seal(path, stamp)))
            if stamp.size and whole and path.stat().st_size != int(stamp.size) + len(_seal(path, stamp)):
                raise self.refusal(path, "has been edited")
        elif f"{self.command} {file_digest(path)}" not in (self.ledger or ()) and (
            content is None or path.read_bytes() != content
        ):
            raise self.refusal(path, "was not written by this command, or has been edited")

    def holds(self, path: Path, source: str, settings: str | None) -> bool:
        """Whether `path` is the whole image that this code makes from these. Unknown `settings` never match."""
        stamp = read_stamp(path)
        if stamp is None or stamp[:4] != (source, settings, code_digest(), self.command):
            return False
        size = path.stat().st_size - len(seal := _seal(path, stamp))
        return str(_crc(path, HEADER_BYTES if path.suffix.lower() == ".png" else size, len(seal))) == stamp.crc

    def write(self, path: Path, content: bytes | memoryview, source: str = "", settings: str | None = "") -> None:
        """Write a whole file that was claimed, with the proof that it is ours."""
        png = path.suffix.lower() == ".png"
        if png or (source and path.suffix.lower() in TRAILED_SUFFIXES):
            seal = _seal(path, self._stamp(source, settings, len(content), zlib.crc32(content)))
            place = HEADER_BYTES if png else len(content)
            content = b"".join((content[:place], seal, content[place:]))
        else:
            self._record(hashlib.sha256(content).hexdigest())
        write_bytes(path, content)

    @contextmanager
    def writing(self, path: Path, source: str, settings: str | None) -> Iterator[Path]:
        """`write` for a video, which need not fit in memory: the block writes it to the name that this yields."""
        with atomic_path(path) as partial:
            yield partial
            stamp = self._stamp(source, settings, partial.stat().st_size, _crc(partial))
            with partial.open("ab") as file:
                file.write(_seal(path, stamp))

    def copy(self, source: Path, path: Path) -> None:
        """Claim `path` and make it a copy of `source`, byte for byte, unless it is one."""
        wanted = file_digest(source)
        if not (path.is_file() and file_digest(path) == wanted):
            self.claim(path)
            self._record(wanted)
            with atomic_path(path) as partial:
                shutil.copyfile(source, partial)

    def _stamp(self, source: str, settings: str | None, size: int, crc: int) -> Stamp:
        return Stamp(source, settings or "", code_digest(), self.command, str(size), str(crc))

    def _record(self, sha256: str) -> None:
        """Before the file is written, so that a crash disowns none."""
        if self.ledger is not None and (line := f"{self.command} {sha256}") not in self.ledger:
            with (self.folder / LEDGER).open("a") as ledger:
                ledger.write(f"{line}\n")

    def write_all(self, files: dict[Path, bytes]) -> None:
        """Claim all of these, and only then write them, so that a refusal leaves the last run's files as one set."""
        for path, content in files.items():
            self.claim(path, content=content)
        for path, content in files.items():
            self.write(path, content)


def _seal(path: Path, stamp: Stamp) -> bytes:
    """The stamp as this kind of file holds it."""
    text = " ".join(stamp).encode("latin-1")
    if (suffix := path.suffix.lower()) in PADDINGS:
        return PADDINGS[suffix](len(TRAILER + text)) + TRAILER + text
    if suffix in JPEGS:  # YOLO's loader takes one for damaged, and saves it again, unless it ends with this marker
        return TRAILER + text + b" " + JPEG_END
    if suffix != ".png":
        return TRAILER + text
    chunk = KEYWORD + text
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


def _tail(path: Path) -> bytes:
    with path.open("rb", buffering=0) as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - STAMP_BYTES))
        return file.read(STAMP_BYTES)


def _crc(path: Path, gap: int = 0, gap_size: int = 0) -> int:
    """Of the file without the bytes of a gap."""
    crc = 0
    with path.open("rb") as file:
        for left, skipped in (gap, gap_size), (path.stat().st_size, 0):
            while left > 0 and (block := file.read(min(left, BLOCK_BYTES))):
                crc, left = zlib.crc32(block, crc), left - len(block)
            file.seek(skipped, os.SEEK_CUR)
    return crc


def check_folder(folder: Path) -> None:
    """Refuse a name that cannot be a folder's."""
    for path in folder, *folder.parents:
        if path.exists() and not path.is_dir():
            raise UserError(f"{path} is a file: `out` must name a folder")


@contextmanager
def open_folder(
    folder: Path, command: str, files: Iterable[Path] = (), *, inputs: Iterable[Path] = (), force: bool = False
) -> Iterator[Output]:
    """Hold `folder` for one run that is to write these `files` in it. Not even `force` lets one land on an input."""
    check_folder(folder)
    _refuse_overwriting(inputs, files := list(files), "out")
    with exclusive(folder / "lowlight"):
        for parent in {folder, *(path.parent for path in files)}:
            for left_by_crash in parent.glob(PARTIAL_FILES):
                left_by_crash.unlink(missing_ok=True)
        lines = (folder / LEDGER).read_text("latin-1").splitlines() if (folder / LEDGER).exists() else ()
        yield Output(folder.absolute(), command, force, ledger=frozenset(lines))


@contextmanager
def open_file(
    path: Path, command: str, *beside: Path, inputs: Iterable[Path] = (), force: bool = False, argument: str = "out"
) -> Iterator[Output]:
    """Hold one file, and any `beside` it, in a folder that is not ours and so gets no ledger."""
    if path.is_dir():
        raise UserError(f"{path} is a folder: `{argument}` must name a file")
    _refuse_overwriting(inputs, [path, *beside], argument)
    with exclusive(path):
        yield Output(path.parent, command, force, argument)


def _refuse_overwriting(inputs: Iterable[Path], outputs: Iterable[Path], argument: str) -> None:
    def identify(paths: Iterable[Path]) -> dict[tuple[int, int], Path]:
        return {((status := path.stat()).st_dev, status.st_ino): path for path in paths if path.exists()}

    existing = identify(outputs)
    if existing and (clashes := existing.keys() & identify(inputs).keys()):
        raise UserError(f"{existing[min(clashes)]} is an input and would be overwritten: choose another `{argument}`")
