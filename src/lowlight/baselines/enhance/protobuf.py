"""Protocol buffers without a schema: enough to take the tensors out of Caffe's, ONNX's and TensorFlow's files."""

from collections import defaultdict
from io import BytesIO
from typing import Any

import numpy as np
import torch

VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5


def read_fields(message: bytes) -> defaultdict[int, list[Any]]:
    """Each field's values, by its number: integers, or else bytes, which may be a message in turn."""
    fields, stream = defaultdict[int, list[Any]](list), BytesIO(message)
    while stream.tell() < len(message):
        number, kind = divmod(read_varint(stream), 8)
        if kind == VARINT:
            fields[number].append(read_varint(stream))
        else:
            fields[number].append(stream.read(read_varint(stream) if kind == SIZED else {FIXED64: 8, FIXED32: 4}[kind]))
    return fields


def read_varint(stream: BytesIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        [byte] = stream.read(1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value


def to_floats(data: bytes) -> torch.Tensor:
    """Packed little-endian float32."""
    return torch.from_numpy(np.frombuffer(data, "<f4").astype(np.float32))
