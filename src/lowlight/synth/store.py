"""The patch-set file, format 1.

h5py lays a file out, with every dataset contiguous. Rows are then written and read at their offsets as plain bytes,
which any number of threads can do at once, and at the speed of the disk. h5py gets Python's file objects, so that
its locks never clash with a user's own open handle, and a full disk is an ordinary OSError.
"""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import h5py
import numpy as np

from ..support.errors import UserError
from .rendering import MOSAIC_BLACK, MOSAIC_WHITE

FORMAT_VERSION = 1
NOISE_MODEL = "variance at a Bayer site = L * sigma_s**2 + sigma_c**2, for linear irradiance L on 0..1"
CHECKSUMS = "checksums"
# This HDF5 version keeps checksums of its own structures, and of attributes if they have a fixed length.
HDF5_VERSION = ("v110", "v110")
# What h5py raises for a damaged file, depending on where the damage is.
DAMAGE = (OSError, KeyError, ValueError, RuntimeError, TypeError, OverflowError)
BLOCK_BYTES = 2**22  # checked at once

Columns = Mapping[str, np.dtype]  # a column's type includes the shape of one row


@dataclass(frozen=True)
class Header:
    """What the root of a patch set holds."""

    recipe: str
    sources: list[tuple[str, str]]  # name and SHA-256
    skipped: str  # a line for each photo that could not be used

    @property
    def digest(self) -> str:
        return hashlib.sha256("\n".join([self.recipe, self.skipped, *map(" ".join, self.sources)]).encode()).hexdigest()


@dataclass(frozen=True)
class Segment:
    """Consecutive rows of one split, and where each column of them starts in one file."""

    path: Path
    split: str
    start: int
    count: int
    offsets: dict[str, int]

    def write(self, file: BinaryIO, name: str, row: int, values: np.ndarray) -> None:
        file.seek(self.offsets[name] + (row - self.start) * values[:1].nbytes)
        file.write(np.ascontiguousarray(values).data)

    def read(self, file: BinaryIO, name: str, kind: np.dtype, row: int, count: int) -> np.ndarray:
        file.seek(self.offsets[name] + (row - self.start) * kind.itemsize)
        return np.frombuffer(file.read(count * kind.itemsize), kind)


def with_checksums(columns: Columns) -> Columns:
    """The columns and their checksums, which stand in the alphabetical order of the columns' names."""
    return {**columns, CHECKSUMS: np.dtype(("<u4", (len(columns),)))}


def checksum(values: np.ndarray, first_row: int) -> np.ndarray:
    """For each row, its number plus 1 plus the sum of its words times odd weights, modulo 2³².

    Any change to one word changes it. Words are four bytes, or the most that divides the row.
    """
    words = np.ascontiguousarray(values).reshape(len(values), -1).view(f"<u{math.gcd(values[0].nbytes, 4)}")
    weights = np.arange(1, 2 * words.shape[1], 2, dtype=np.uint32) * np.uint32(0x9E3779B1)
    return np.einsum("ij,j->i", words, weights) + np.arange(first_row + 1, first_row + len(values) + 1, dtype="u4")


def _key(split: str, name: str) -> str:
    return f"{CHECKSUMS}/{split}" if name == CHECKSUMS else f"{split}/{name}"


def _segment(file: h5py.File, path: Path, split: str, start: int) -> Segment:
    datasets = {name: file[_key(split, name)] for name in (*file[split], CHECKSUMS)}
    count, offsets = len(datasets["low"]), {name: dataset.id.get_offset() for name, dataset in datasets.items()}
    if count and None in offsets.values():
        raise UserError(f"{path} was repacked or compressed: use the original, or undo it with `h5repack -l CONTI`")
    return Segment(path, split, start, count, offsets)


def _write_header(file: h5py.File, header: Header) -> None:
    file.attrs["format_version"] = FORMAT_VERSION
    texts = {"recipe": header.recipe, "noise_model": NOISE_MODEL, "skipped": header.skipped, "sha256": header.digest}
    for name, text in texts.items():
        file.attrs[name] = np.bytes_(text.encode())
    file.attrs["mosaic_levels"] = MOSAIC_BLACK, MOSAIC_WHITE
    encoded = [(name.encode(), digest.encode()) for name, digest in header.sources]
    longest = max((len(name) for name, _ in encoded), default=1)
    file["sources"] = np.array(encoded, [("name", f"S{longest}"), ("sha256", "S64")])


def allocate(path: Path, columns: Columns, rows: Mapping[str, range], header: Header | None = None) -> list[Segment]:
    """Make a file with room for these rows of each split. A shard has no header."""
    with path.open("w+b") as raw, h5py.File(raw, "w", libver=HDF5_VERSION) as file:
        if header:
            _write_header(file, header)
        for split, span in rows.items():
            for name, kind in with_checksums(columns).items():
                early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
                early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
                shape = (len(span), *kind.shape)
                file.create_dataset(_key(split, name), shape, kind.base, dcpl=early, fill_time="never")
            file[split].attrs["first_row"] = span.start
        return [_segment(file, path, split, span.start) for split, span in rows.items()]


def write_index(
    path: Path, columns: Columns, counts: Mapping[str, int], header: Header, shards: Sequence[Segment]
) -> None:
    """Join shards by virtual datasets. Their paths are relative, so the index and its folder can move together."""
    with path.open("w+b") as raw, h5py.File(raw, "w", libver=HDF5_VERSION) as file:
        _write_header(file, header)
        for split, count in counts.items():
            for name, kind in with_checksums(columns).items():
                layout = h5py.VirtualLayout((count, *kind.shape), kind.base)
                for shard in (shard for shard in shards if shard.split == split):
                    relative = f"{shard.path.parent.name}/{shard.path.name}".replace("%", "%%")
                    source = h5py.VirtualSource(relative, _key(split, name), (shard.count, *kind.shape))
                    layout[shard.start : shard.start + shard.count] = source
                file.create_virtual_dataset(_key(split, name), layout)


@dataclass(frozen=True)
class Contents:
    """A patch set's description, without its rows."""

    header: Header
    columns: Columns
    counts: dict[str, int]
    segments: list[Segment]


def read_header(path: Path) -> tuple[Header, list[Path]]:
    """A patch set's header, and the shards that it names."""
    if not path.is_file():
        raise UserError(f"{path} is not a file: check the path, or make it with `toolkit synth`")
    try:
        with path.open("rb") as raw, h5py.File(raw) as file:
            if "format_version" not in file.attrs or "recipe" not in file.attrs:
                raise UserError(f"{path} is not a patch set: make one with `toolkit synth`")
            if (version := file.attrs["format_version"]) != FORMAT_VERSION:
                raise UserError(f"{path} has format {version} and this release reads {FORMAT_VERSION}: upgrade")
            sources = [(name.decode(), digest.decode()) for name, digest in file["sources"][:]]
            header = Header(file.attrs["recipe"].decode(), sources, file.attrs["skipped"].decode())
            if header.digest != file.attrs["sha256"].decode():
                raise UserError(f"{path} is damaged in its recipe or list of sources: make it again")
            virtual = [file[split]["low"] for split in file[CHECKSUMS] if file[split]["low"].is_virtual]
            names = [source.file_name.replace("%%", "%") for low in virtual for source in low.virtual_sources()]
            return header, [path.resolve().parent / name for name in names]
    except (UserError, PermissionError):
        raise
    except DAMAGE as error:
        raise UserError(f"{path} is damaged or not a patch set ({error}): make it again") from None


def read_shard(path: Path) -> Segment:
    """Where a shard's rows are."""
    if not path.is_file():
        raise UserError(f"the shard {path} is missing: put it back, or run the same `toolkit synth` again")
    try:
        with path.open("rb") as raw, h5py.File(raw) as file:
            (split,) = file[CHECKSUMS]
            return _segment(file, path, split, int(file[split].attrs["first_row"]))
    except DAMAGE as error:
        raise UserError(f"the shard {path} is damaged ({error}): run the same `toolkit synth` again") from None


def read_contents(path: Path) -> Contents:
    """Describe a patch set, refusing one that lacks a shard: HDF5 itself would read zeros there."""
    header, shards = read_header(path)
    try:
        with path.open("rb") as raw, h5py.File(raw) as file:
            columns = {name: np.dtype((data.dtype, data.shape[1:])) for name, data in file["train"].items()}
            counts = {split: len(file[split]["low"]) for split in ("train", "test")}
            segments = [read_shard(shard) for shard in shards] or [_segment(file, path, split, 0) for split in counts]
    except UserError:
        raise
    except (*DAMAGE, AttributeError) as error:
        raise UserError(f"{path} is damaged in its structure ({error}): make it again") from None
    segments = sorted((segment for segment in segments if segment.count), key=lambda segment: segment.start)
    for split, count in counts.items():
        parts = [segment for segment in segments if segment.split == split]
        if [0, *(part.start + part.count for part in parts)] != [*(part.start for part in parts), count]:
            raise UserError(f"the shards of {path} do not make up its {split} rows: run the same `toolkit synth` again")
    return Contents(header, columns, counts, segments)


def find_damage(segment: Segment, columns: Columns) -> list[tuple[str, int]]:
    """The column and row of each value that does not match its checksum."""
    kinds, end, found = with_checksums(columns), segment.start + segment.count, []
    with segment.path.open("rb") as file:
        for place, name in enumerate(sorted(columns)):
            step = max(1, BLOCK_BYTES // max(kinds[name].itemsize, kinds[CHECKSUMS].itemsize))
            for row in range(segment.start, end, step):
                count = min(step, end - row)
                expected = segment.read(file, CHECKSUMS, kinds[CHECKSUMS], row, count)[:, place]
                wrong = checksum(segment.read(file, name, kinds[name], row, count), row) != expected
                found += [(name, row + int(index)) for index in np.flatnonzero(wrong)]
    return found
