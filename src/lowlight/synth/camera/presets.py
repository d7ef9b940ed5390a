"""The cameras that have names."""

from dataclasses import replace

from .modes import mixture
from .settings import Camera

EQ8 = Camera()
"""The camera "eq8": Eq. 8 of Progressive Retinex (Wang et al., ACM MM 2019), with the paper's ranges."""

_S_CURVES = tuple(f"scurve:{gamma}:{contrast}" for gamma in (2.2, 2.6, 3.0, 3.4) for contrast in (0.2, 0.45, 0.7))
_SENSOR = Camera(
    pattern="any",
    t=(1, 1),
    highlights=(1, 8),
    uneven_light=(0, 1),
    green_overlap=(0.6, 1.1),
    gain_red=(1.3, 2.4),
    gain_blue=(1.3, 2.6),
    log_noise=True,
    tail=(0, 0.05),
    row_noise=(0, 0.1),
)
# A RAW file developed at full size, with no noise reduction.
_DEVELOPED = replace(
    _SENSOR,
    crf=("srgb", "srgb", "scurve:2.6:0.45"),
    exposure=(0.04, 1),
    tint_red=(0.55, 1.9),
    tint_blue=(0.55, 1.7),
    softness=(0.8, 2.8),
    veil=(0, 0.4),
    colour_matrix=(1, 1.9),
    sigma_s=(0.015, 0.2),
    sigma_c=(0.0008, 0.045),
    black_clipping=(1, 1),
    bits=(12, 12),
)
# A camera's own JPEG.
_PROCESSED = replace(
    _SENSOR,
    crf=("srgb", *_S_CURVES[:6]),
    exposure=(0.15, 1),
    tint_red=(0.8, 1.25),
    tint_blue=(0.8, 1.25),
    softness=(0.5, 2.7),
    colour_matrix=(1.2, 2),
    sigma_s=(0.008, 0.07),
    sigma_c=(0.0002, 0.006),
    bits=(12, 12),
    luma_denoise=(0, 2.5),
    chroma_denoise=(0, 8),
    sharpening=(0, 1),
    jpeg_share=0.9,
)
# A short exposure that was reduced in size, as in most low-light datasets.
_DARK = replace(
    _SENSOR,
    crf=(*["srgb"] * 6, "gamma:2.0", "scurve:2.6:0.45"),
    exposure=(0.006, 0.12),
    highlights=(1, 4),
    tint_red=(0.9, 1.11),
    tint_blue=(0.87, 1.15),
    softness=(0, 0.8),
    veil=(0, 0.15),
    colour_matrix=(1, 1.15),
    sigma_s=(0.002, 0.011),
    sigma_c=(0.00007, 0.0006),
    black_red=(-3, 0),
    black_green=(-0.2, 0.1),
    black_blue=(-2.5, 0),
    aliasing=(0, 0.3),
    reduction=(0.7, 1),
    channel_correlation=(0, 0.5),
    blotches=(0, 0.2),
    jpeg_share=0.05,
)
GENERIC = replace(mixture([_DEVELOPED, _PROCESSED, _DARK], [7, 3, 7]), noise_follows_exposure=0.5)
"""The camera "generic", for unknown cameras: a mixture of developed RAW files, camera JPEGs and short exposures."""
CAMERAS = {"eq8": EQ8, "generic": GENERIC}

# Sharp, reduced photos over a wide range of light and noise. The shipped networks' recipes start from it.
REDUCED = Camera(
    crf=(*["srgb"] * 5, *(f"gamma:{gamma}" for gamma in (1.8, 2.0, 2.2)), *_S_CURVES),
    t=(1, 1),
    exposure=(0.008, 0.7),
    highlights=(1, 16),
    uneven_light=(0, 1),
    tint_red=(0.9, 1.11),
    tint_blue=(0.87, 1.15),
    colour_matrix=(1, 1.5),
    gain_red=(1.1, 2.4),
    gain_blue=(1.1, 2.2),
    sigma_s=(0.0004, 0.09),
    sigma_c=(0.000015, 0.009),
    log_noise=True,
    noise_follows_exposure=0.35,
    tail=(0, 0.1),
    row_noise=(0, 0.12),
    black_red=(-2, 0.5),
    black_green=(-0.3, 0.3),
    black_blue=(-2, 0.5),
    aliasing=(0, 0.3),
    reduction=(0, 1),
    channel_correlation=(0, 0.8),
    blotches=(0, 0.6),
    jpeg_share=0.4,
)
# The dark photos of the `sample` set have mild noise.
SAMPLE_CAMERA = replace(
    REDUCED,
    crf=("srgb",),
    exposure=(0.02, 0.1),
    highlights=(1, 3),
    sigma_s=(0.003, 0.006),
    sigma_c=(0.0002, 0.0005),
    black_red=(-0.7, 0.3),
    black_blue=(-0.7, 0.3),
    jpeg_share=0,
)
