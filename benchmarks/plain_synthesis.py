"""Eq. 8 as one would first write it, with NumPy and colour-demosaicing: the tests' reference and the speed baseline."""

import warnings

import numpy as np

with np.printoptions(), warnings.catch_warnings(action="ignore"):  # importing it changes both
    import colour_demosaicing as cfa

DEMOSAICS = {
    "malvar": cfa.demosaicing_CFA_Bayer_Malvar2004,
    "bilinear": cfa.demosaicing_CFA_Bayer_bilinear,
    "menon": cfa.demosaicing_CFA_Bayer_Menon2007,
}


def plain_eq8(tile, t, sigma_s, sigma_c, curve, rng, *, margin=2, demosaic="malvar", pattern="RGGB"):
    """A uint8 patch with an even margin -> the dark patch. `curve` is a table of irradiances and brightnesses."""
    light, brightness = curve
    frame = cfa.mosaicing_CFA_Bayer(np.interp(tile / 255 * t, brightness, light), pattern)
    frame = frame + rng.normal(0, sigma_s * np.sqrt(frame)) + rng.normal(0, sigma_c, frame.shape)
    rgb = DEMOSAICS[demosaic](frame, pattern)[margin:-margin, margin:-margin]
    return np.rint(255 * np.interp(rgb.clip(0, 1), light, brightness)).astype(np.uint8)
