import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile


@pytest.fixture
def write_png():
    """`write_png("a.png", image, gAMA=b"...")` adds chunks to a PNG."""

    def write(path, image, **chunks):
        png = cv2.imencode(".png", image[..., ::-1] if image.ndim == 3 else image)[1].tobytes()
        named = ((name.encode() + content, len(content)) for name, content in chunks.items())
        added = b"".join(struct.pack(">I", size) + body + struct.pack(">I", zlib.crc32(body)) for body, size in named)
        Path(path).write_bytes(png[:33] + added + png[33:])
        return path

    return write


@pytest.fixture
def write_dng():
    """`write_dng("a.dng", mosaic, *tags)` writes a 12-bit RGGB frame, below a thumbnail as cameras do."""

    def write(path, mosaic, *tags, black=0, neutral=(1, 1) * 3, **options):
        sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50714, "H", 1, black), (50717, "H", 1, 4095)]
        camera = [(271, "s", 0, "Maker"), (50706, "B", 4, (1, 4, 0, 0)), (50728, "2I", 3, neutral)]
        with tifffile.TiffWriter(path) as file:
            file.write(np.zeros((8, 12, 3), np.uint8), subfiletype=1, subifds=1, extratags=camera, metadata=None)
            samples = np.rint(mosaic).astype(np.uint16)
            file.write(samples, photometric="cfa", extratags=[*sensor, *tags], metadata=None, **options)
        return path

    return write
