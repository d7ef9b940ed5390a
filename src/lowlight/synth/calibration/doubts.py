"""What a set of photos cannot tell about its camera."""

import numpy as np

from .measuring import CHROMA, LUMA, Cells
from .ranges import SOFTNESS_IF_UNSEEN
from .reading import Reading

FEW_PHOTOS = 4
LEAST_SPAN = 1.6  # of the brighter flat areas' grey level over the darker ones': about three times the light
FAINT = 0.6  # grey levels


def find_doubts(readings: list[Reading], cells: Cells) -> list[str]:
    """A sentence for each group of settings that is a guess, with what would settle it."""
    darker, brighter = np.quantile(cells.mean[:, 1], [0.05, 0.95])
    noise = float(np.median(cells.deviation[:, 1]))
    count = "one photo" if len(readings) == 1 else f"{len(readings)} photos"
    tests = {
        f"{count} cannot tell how exposure, softness and noise vary, and may be unusual: use a dozen": (
            len(readings) < FEW_PHOTOS
        ),
        "the flat areas are all about equally bright, so shot noise (sigma_s) cannot be told from read noise (sigma_c), "
        "nor the curve (crf): add photos with lighter and darker areas": brighter < LEAST_SPAN * (darker + noise),
        "no photo shows an edge above its noise, so softness is a guess, {:g} to {:g}: add photos with detail".format(
            *SOFTNESS_IF_UNSEEN
        ): all(np.isnan(reading.softness) for reading in readings),
        "the photos are grey, so the gains and the noise's colour are guesses: use colour photos": (
            np.median(cells.power[:, CHROMA]) < 1e-3 * np.median(cells.power[:, LUMA])
            and np.ptp(cells.mean, axis=1).max() < 0.1
        ),
        "the noise is under one grey level, where rounding and texture hide it: add photos at a higher ISO": noise
        < FAINT,
    }
    return [doubt for doubt, holds in tests.items() if holds]
