"""One file from a server, resumed and checked. Nothing else in the package uses the network."""

import json
import re
import shutil
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3

from ..data.formats import IMAGE_SUFFIXES
from ..data.images import read_image
from ..support.errors import UserError
from ..support.files import flush_to_disk, write_text
from ..support.fingerprints import file_digest
from ..support.progress import note, progress

TIMEOUT_SECONDS = 30
ATTEMPTS = 5  # while each gets further than the last
CHUNK = 1 << 16
RETRY = "try again, or give a `mirror`"


def download(url: str, path: Path, sha256: str | None) -> None:
    """Make `path` the whole, checked file. What has arrived of it waits beside it for the next call."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial, record = (path.with_name(f"{path.name}.{suffix}") for suffix in ("part", "json"))
    checkable = bool(sha256) or path.suffix == ".zip"  # a zip's members have their own checksums
    for attempts_left in reversed(range(ATTEMPTS)):
        before = _size(partial)
        try:
            _receive(url, partial, record, checkable)
            break
        except (requests.RequestException, urllib3.exceptions.HTTPError, EOFError) as fault:
            if _size(partial) <= before or not attempts_left:
                kept = f"; {_size(partial) / 1e6:.1f} MB are kept for the next try" if _size(partial) else ""
                raise UserError(f"cannot download {url} ({_cause(fault)}): {RETRY}{kept}") from None
    record.unlink()
    if flaw := _find_fault(partial, path, sha256):
        partial.unlink()
        raise UserError(f"{url} {flaw}, so it was not kept: {RETRY}")
    flush_to_disk(partial)
    partial.replace(path)


def require_room(size: int, folder: Path, subject: str) -> None:
    if size > shutil.disk_usage(folder).free:
        cure = "free some, or set LOWLIGHT_DATA to a folder on another disk"
        raise UserError(f"{subject} needs {size / 1e9:.1f} GB, more than is free in {folder}: {cure}")


def _receive(url: str, partial: Path, record: Path, checkable: bool) -> None:
    """Add the rest to `partial`, or start again if the server cannot send just the rest of that same file."""
    known = json.loads(record.read_bytes()) if record.exists() else {}
    start = _size(partial) if known and (checkable or known["version"]) else 0
    if start and start == known["size"]:
        return
    note(f"Resuming {url} after {start / 1e6:.1f} MB" if start else f"Downloading {url}")
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        first, size = _span(response)
        served = {"version": response.headers.get("ETag") or response.headers.get("Last-Modified"), "size": size}
        if start and response.status_code in (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE):
            same = served["version"] == known["version"] and known["size"] in (None, size)
            if first != start or not same:
                partial.unlink()
                return _receive(url, partial, record, checkable)
        else:
            response.raise_for_status()
            partial.write_bytes(b"")
            write_text(record, json.dumps(served))
        require_room((size or 0) - _size(partial), partial.parent, partial.stem)
        bar = progress(f"{partial.stem}, in kB", (size or 0) >> 10, done=_size(partial) >> 10)
        with partial.open("ab") as file, bar as advance:
            # Not decoded: some servers call a .tgz's own compression an encoding.
            for chunk in response.raw.stream(CHUNK, decode_content=False):
                advance(file.write(chunk) >> 10)
    if size is not None and _size(partial) != size:
        raise EOFError


def _span(response: requests.Response) -> tuple[int, int | None]:
    """Where the response starts in its file, and that file's size if the server says."""
    if part := re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", "")):
        return int(part[1]), int(part[2])
    length = response.headers.get("Content-Length", "")
    return 0, int(length) if length.isdigit() else None


def _find_fault(partial: Path, path: Path, sha256: str | None) -> str:
    """What is wrong with a finished download, if anything."""
    if sha256:
        return "does not match its checksum" if file_digest(partial) != sha256 else ""
    with partial.open("rb") as file:
        if re.match(rb"\s*\Z|(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)|version https://git-lfs", file.read(256), re.I):
            return f"is a web page, a pointer or empty, and not a {path.suffix[1:]} file"
    if path.suffix in IMAGE_SUFFIXES:
        try:
            read_image(partial)
        except UserError:
            return "is damaged or not an image"
    note(f"No checksum is known for {path.name}; this copy's SHA-256 is {file_digest(partial)}")
    return ""


def _cause(fault: Exception) -> str:
    if not isinstance(fault, requests.RequestException):
        return "the connection broke"
    return f"status {fault.response.status_code}" if fault.response is not None else type(fault).__name__


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
