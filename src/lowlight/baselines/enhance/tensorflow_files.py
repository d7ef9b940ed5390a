"""Reading a TensorFlow 1 checkpoint without TensorFlow.

NAME.index is an uncompressed LevelDB table from each tensor's name to its shape and its place in NAME.data-*.
"""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import torch

from .protobuf import read_fields, read_varint, to_floats

FOOTER_BYTES, MAGIC = 48, (0xDB4775248B80FB57).to_bytes(8, "little")
SHAPE, OFFSET, SIZE = 2, 4, 5  # fields of an entry


def read_convolutions(index: Path, scope: str) -> dict[str, torch.Tensor]:
    """The kernels and biases under `scope`, with PyTorch's names and order of axes."""
    entries = dict(_read_table(index.read_bytes()))
    data, state = index.with_suffix(".data-00000-of-00001").read_bytes(), dict[str, torch.Tensor]()
    for name, entry in entries.items():
        layer, _, kind = name.decode().removeprefix(f"{scope}/").partition("/")
        if kind in ("kernel", "bias"):
            fields = read_fields(entry)
            start = sum(fields[OFFSET])  # a zero is left out
            shape = [read_fields(axis)[1][0] for axis in read_fields(fields[SHAPE][0])[2]]
            tensor = to_floats(data[start : start + fields[SIZE][0]]).view(shape)
            state |= {f"{layer}.bias": tensor} if kind == "bias" else {f"{layer}.weight": tensor.permute(3, 2, 0, 1)}
    return state


def _read_table(table: bytes) -> Iterator[tuple[bytes, bytes]]:
    if not table.endswith(MAGIC):
        raise ValueError("not a LevelDB table")
    footer = BytesIO(table[-FOOTER_BYTES:])
    _metadata, index = _find_block(table, footer), _find_block(table, footer)
    for _, handle in _read_block(index):
        yield from _read_block(_find_block(table, BytesIO(handle)))


def _find_block(table: bytes, handle: BytesIO) -> bytes:
    start = read_varint(handle)
    return table[start : start + read_varint(handle)]


def _read_block(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each key shares a prefix with the one before. The block ends with a list for seeking, and that list's length."""
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    stream, key = BytesIO(block), b""
    while stream.tell() < end:
        shared, own, size = (read_varint(stream) for _ in range(3))
        key = key[:shared] + stream.read(own)
        yield key, stream.read(size)
