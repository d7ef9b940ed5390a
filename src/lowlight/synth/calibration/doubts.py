"""What a set of photos cannot tell about its camera."""

import numpy as np

from .measuring import CHROMA_AXES, LUMA_AXIS, Cells
from .reading import Reading

FEW_PHOTOS = 4
LEAST_SPAN = 1.6  # of the brighter flat areas' grey level over the darker ones': about three times the light
FAINT = 0.6  # grey levels
GREY_NOISE, GREY_MEANS = 1e-3, 0.1  # in a grey photo: chroma's power over luma's, and the channels' gap in grey levels


def find_doubts(readings: list[Reading], cells: Cells) -> list[str]:
    """A sentence for each group of settings that is a guess, with what would settle it."""
    darker, brighter = np.quantile(cells.mean[:, 1], [0.05, 0.95])
    noise = float(np.median(cells.deviation[:, 1]))
    count = "one photo" if len(readings) == 1 else f"{len(readings)} photos"
    grey_noise = np.median(cells.power[:, CHROMA_AXES]) < GREY_NOISE * np.median(cells.power[:, LUMA_AXIS])
    doubts = []
    if len(readings) < FEW_PHOTOS:
        doubts.append(f"{count} cannot tell how exposure, softness and noise vary, and may be unusual: use a dozen")
    if brighter < LEAST_SPAN * (darker + noise):
        doubts.append(
            "the flat areas are all about equally bright, so shot noise (sigma_s) cannot be told from read noise "
            "(sigma_c), nor the curve (crf): add photos with lighter and darker areas"
        )
    if all(np.isnan(reading.softness) for reading in readings):
        doubts.append("no photo shows an edge above its noise, so softness is a guess: add photos with detail")
    if grey_noise and np.ptp(cells.mean, 1).max() < GREY_MEANS:
        doubts.append("the photos are grey, so the gains and the noise's colour are guesses: use colour photos")
    if noise < FAINT:
        doubts.append("the noise is under one grey level, where rounding and texture hide it: add noisier photos")
    return doubts
