"""A TIFF page as upright RGB.

OpenCV misreads several kinds without a word: it scrambles 16-bit planes, cuts 16-bit grey with alpha to 8 bits,
leaves 16-bit negatives inverted and multiplies colours by their alpha.
"""

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, SAMPLEFORMAT

from ..support.arrays import white_level
from ..support.errors import UserError

# For each EXIF orientation but the upright one: whether to mirror, and then the anticlockwise quarter turns.
ORIENTATIONS = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}
JPEG = tifffile.COMPRESSION.JPEG  # its decoder turns YCbCr into RGB


def decode_page(page: tifffile.TiffPage) -> np.ndarray:
    """H×W×3, uint8, uint16 or float32."""
    floats = page.sampleformat == SAMPLEFORMAT.IEEEFP and page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK)
    if not floats and (page.sampleformat != SAMPLEFORMAT.UINT or page.bitspersample > 16):
        raise UserError(f"its samples are {page.dtype}; save it with 8 or 16 bits")
    planes = page.asarray(squeeze=False)[:, 0]  # planes × H × W × interleaved samples; one of the outer two is 1
    samples = planes.transpose(1, 2, 0, 3).reshape(page.imagelength, page.imagewidth, -1)
    mirrored, turns = ORIENTATIONS.get(page.tags.valueof("Orientation"), (False, 0))
    colours = [0, 1, 2] if samples.shape[2] >= 3 else [0, 0, 0]
    pixels = samples[..., colours].astype(np.float32) if floats else _to_rgb(page, samples)
    return np.ascontiguousarray(np.rot90(pixels[:, ::-1] if mirrored else pixels, turns))


def _to_rgb(page: tifffile.TiffPage, samples: np.ndarray) -> np.ndarray:
    kind = page.photometric
    if kind == PHOTOMETRIC.PALETTE and page.colormap is not None:
        return (page.colormap.T >> 8).astype(np.uint8)[samples[..., 0].astype(np.uint16)]
    dtype = np.uint8 if page.bitspersample <= 8 else np.uint16
    white = int(white_level(dtype))
    if page.bitspersample not in (8, 16):
        samples = np.rint(samples * np.float32(white / (2**page.bitspersample - 1))).astype(dtype)
    if kind == PHOTOMETRIC.RGB or (kind == PHOTOMETRIC.YCBCR and page.compression == JPEG):
        return samples[..., :3]
    if kind in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        return (samples[..., :1] if kind == PHOTOMETRIC.MINISBLACK else white - samples[..., :1]).repeat(3, 2)
    if kind == PHOTOMETRIC.SEPARATED:
        return np.rint((white - samples[..., :3]) * (1 - samples[..., 3:4] / np.float32(white))).astype(dtype)
    raise UserError(f"its colours are {getattr(kind, 'name', kind)}; save it as RGB, grey or CMYK")
