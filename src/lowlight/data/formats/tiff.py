"""TIFF, through tifffile.

OpenCV misreads several kinds without a word: it scrambles 16-bit planes, cuts 16-bit grey with alpha to 8 bits,
leaves 16-bit negatives inverted and multiplies colours by their alpha.
"""

from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, SAMPLEFORMAT

from .. import metadata
from .stored import Stored, check_size, unsupported

CHANNELS: dict[int, int] = {
    PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.PALETTE: 1, PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3, PHOTOMETRIC.SEPARATED: 4,
}  # fmt: skip
SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
MOST_BANDS = 6  # CMYK, alpha and a mask


def all_pages(file: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """With those that hang below the first, where a file that starts with its thumbnail keeps its picture."""
    return [page.aspage() for page in (*file.pages, *(file.pages.first.pages or ()))]


def decode(path: Path) -> Stored:
    with tifffile.TiffFile(path) as file:
        pages = all_pages(file)
        if any(page.photometric in SENSOR_DATA for page in pages):
            from . import raw

            return raw.decode(path)
        pictures = [page for page in pages if not (page.is_reduced or page.is_mask)]
        page = pictures[0] if pictures else max(pages, key=lambda page: page.size)
        channels = _check(page)
        planes = page.asarray(squeeze=False)[:, 0]  # planes × H × W × interleaved samples; one of the outer two is 1
        bands = planes.transpose(1, 2, 0, 3).reshape(page.imagelength, page.imagewidth, -1)
        extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNASSALPHA
        has_alpha = bands.shape[2] > channels and extra != EXTRASAMPLE.UNSPECIFIED
        samples, white = _samples(page, bands[..., :channels])
        return Stored(
            samples,
            bands[..., channels] if has_alpha else None,
            premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
            white=white,
            icc=page.iccprofile or b"",
            orientation=page.tags.valueof("Orientation", 1),
            exif=metadata.of_tiff(path) if any(code in pages[0].tags for code in metadata.KEPT) else b"",
            xmp=bytes(page.tags.valueof("XMP") or b""),
            pictures=max(1, len(pictures)) * page.imagedepth,
        )


def _check(page: tifffile.TiffPage) -> int:
    """Refuse what we cannot read, from the header alone. Return how many of the bands are colour."""
    check_size(page.imagewidth, page.imagelength * page.imagedepth)
    kind, bands, floats = page.photometric, page.samplesperpixel, page.sampleformat == SAMPLEFORMAT.IEEEFP
    # The JPEG decoder turns YCbCr into RGB.
    if kind not in CHANNELS or (kind == PHOTOMETRIC.YCBCR and page.compression != COMPRESSION.JPEG):
        raise unsupported(f"a TIFF whose colours are {getattr(kind, 'name', kind)}", "save it as RGB, grey or CMYK")
    channels = 3 if kind == PHOTOMETRIC.MINISBLACK and bands == 3 else CHANNELS[kind]  # as GDAL writes RGB
    if bands > min(2 * channels, MOST_BANDS):
        raise unsupported(f"a TIFF of {bands} bands", "save the ones that you want as RGB or grey")
    if floats and kind not in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK):
        raise unsupported(f"a float TIFF whose colours are {PHOTOMETRIC(kind).name}", "save it as RGB or grey")
    if not floats and (page.sampleformat != SAMPLEFORMAT.UINT or page.dtype is None or page.dtype.itemsize > 2):
        what = "signed" if page.sampleformat == SAMPLEFORMAT.INT else page.dtype
        raise unsupported(f"a TIFF of {what} samples", "save it with unsigned samples of 8 or 16 bits")
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        raise unsupported(f"its compression, {getattr(page.compression, 'name', page.compression)},")
    return channels


def _samples(page: tifffile.TiffPage, samples: np.ndarray) -> tuple[np.ndarray, int | None]:
    """The colour bands as grey, RGB or CMYK, and their white if the file states it."""
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False), None
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)  # some writers store 8 bits
        return colours.astype(np.uint8)[samples[..., 0].astype(np.uint16)], None
    if isinstance(page.bitspersample, tuple):  # such as 5, 6 and 5, which tifffile scales
        return samples, None
    if samples.dtype == bool:
        samples = samples.astype(np.uint8)
    white = 2**page.bitspersample - 1
    # Some writers put the picture's own maximum here, or 255 whatever the depth. Only a bit depth is a range.
    stated = int(np.max(page.tags.valueof("MaxSampleValue", 0)))
    if 255 <= stated < white and (stated + 1).bit_count() == 1 and samples.max() <= stated:
        white = stated
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        samples = white - samples
    return samples, None if white == 65535 else white
