"""A noisy Bayer frame as a DNG file."""

import io
from typing import Any

import numpy as np
import tifffile

from ..support.errors import UserError
from .camera import Camera
from .profiles import load_camera
from .rendering import MOSAIC_BLACK, MOSAIC_WHITE

# What a RAW converter does with a frame: the sRGB curve, at full size, and nothing else.
DEVELOPED: dict[str, Any] = {
    "crf": "srgb", "aliasing": 1, "reduction": 0, "luma_denoise": 0, "chroma_denoise": 0, "sharpening": 0,
    "jpeg_share": 0,
}  # fmt: skip
XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
D65 = 21  # EXIF's code for the light
SMALLEST_SIDE = 22  # LibRaw's


def raw_camera(camera: Camera) -> Camera:
    """The camera without the stages that a RAW file cannot hold, so that its pictures are those of its DNG files."""
    return load_camera(camera, **DEVELOPED)


def encode_dng(mosaic: np.ndarray, settings: dict[str, Any]) -> bytes:
    """The frame with its pattern, levels, white balance and colour matrix. `settings` are those drawn for it."""
    from .camera.sensor import colour_matrix

    if min(mosaic.shape) < SMALLEST_SIDE:
        raise UserError(f"it is too small for a DNG, which needs {SMALLEST_SIDE} pixels on each side: remove it")
    capture: Any = {"colour_matrix": 1, "green_overlap": 0.5} | settings
    correction = np.reshape(colour_matrix.py_func(capture), (3, 3))
    neutral = 1 / np.array([settings.get("gain_red", 1), 1, settings.get("gain_blue", 1)])
    from_xyz = neutral[:, None] * np.linalg.inv(correction) @ XYZ_TO_SRGB
    tags: list[Any] = [
        ("Make", "s", 0, "lowlight-toolkit"),
        ("Model", "s", 0, "synthetic"),
        ("Orientation", "H", 1, 1),
        (33421, "H", 2, (2, 2)),  # CFARepeatPatternDim
        (33422, "B", 4, ["RGB".index(colour) for colour in settings["pattern"]]),  # CFAPattern
        ("DNGVersion", "B", 4, (1, 4, 0, 0)),
        ("UniqueCameraModel", "s", 0, "lowlight-toolkit synthetic"),
        ("BlackLevel", "H", 1, MOSAIC_BLACK),
        ("WhiteLevel", "H", 1, MOSAIC_WHITE),
        ("ColorMatrix1", "2i", 9, _fractions(from_xyz)),
        ("AsShotNeutral", "2I", 3, _fractions(neutral)),
        ("CalibrationIlluminant1", "H", 1, D65),
    ]
    tifffile.imwrite(file := io.BytesIO(), mosaic, photometric="cfa", subfiletype=0, extratags=tags, metadata=None)
    return file.getvalue()


def _fractions(values: np.ndarray) -> list[int]:
    return [term for value in values.flat for term in (round(value * 10**6), 10**6)]
