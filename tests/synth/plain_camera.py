"""The whole camera in plain NumPy, in double precision and on whole images: the engine's reference.

It works in the sensor's own units and with libraries' filters, demosaics and JPEG, and shares no code with the engine.
"""

import warnings

import cv2
import numpy as np
from scipy import ndimage, optimize, stats

from lowlight.synth import load_curve

with np.printoptions(), warnings.catch_warnings(action="ignore"):
    import colour_demosaicing

DEMOSAICS = {
    "malvar": colour_demosaicing.demosaicing_CFA_Bayer_Malvar2004,
    "bilinear": colour_demosaicing.demosaicing_CFA_Bayer_bilinear,
    "menon": colour_demosaicing.demosaicing_CFA_Bayer_Menon2007,
}
MARGIN = 48
ROOTS = np.linspace(0, 1, 20001)
BINOMIAL = np.array([1, 2, 1]) / 4


class Settings:
    """The low end of each of a camera's ranges."""

    def __init__(self, camera):
        vars(self).update(
            {name: value[0] if isinstance(value, tuple) and value else value for name, value in vars(camera).items()}
        )


def plain_camera(image, camera, rng, *, angle=0.0, lamp=(0.5, 0.5)):
    """`low` as uint8 and `dark` as floats, for a uint8 image."""
    s, inner = Settings(camera), np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    curve = load_curve(s.crf)
    padded = np.pad(image / 255, ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)), "reflect")
    light = np.interp(s.t * padded, curve(ROOTS**2), ROOTS**2)
    light = expose(through_optics(light, s, angle), s, image.shape, lamp)
    dark = curve(process(light, s, denoise=False).clip(0, 1))[inner]

    matrix, gains = colour_matrix(s), np.array([s.gain_red, 1, s.gain_blue])
    sensed = (np.minimum(light, 1.25) if s.bits else light) @ np.linalg.inv(matrix).T / gains
    masks = np.dstack(colour_demosaicing.masks_CFA_Bayer(light.shape[:2], s.pattern))
    ideal, gain = (sensed * masks).sum(2).clip(0), masks @ gains
    rows = s.row_noise * s.sigma_c * rng.standard_normal((len(light), 1))
    blacks = s.sigma_c * np.array([s.black_red, s.black_green, s.black_blue])
    raw = read_out(ideal, masks @ blacks / gain, s, rng)

    kept = np.sqrt(1 - s.reduction)
    rgb = DEMOSAICS[s.demosaic](gain * (s.aliasing * ideal + kept * (raw - ideal)), s.pattern)
    grain = np.sqrt(s.reduction) * sensor_noise(sensed.clip(0), s, make_grain(light.shape, s, rng))
    rgb += gains * ((1 - s.aliasing) * sensed + grain + rows[..., None]) + (1 - kept) * blacks
    low = np.rint(255 * curve(process(rgb @ matrix.T, s, denoise=True).clip(0, 1))[inner]).astype(np.uint8)
    if s.jpeg_share:
        content = cv2.imencode(".jpg", low[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(s.jpeg_quality)])[1]
        low = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)
    return low, dark


def through_optics(light, s, angle):
    burnt = ((light.mean(2, keepdims=True) - 0.75) / 0.25).clip(0)
    light = light * (1 + (s.highlights - 1) * burnt**3)
    light = ndimage.gaussian_filter(light, (s.softness, s.softness, 0), truncate=2.5)
    if s.motion_blur:
        steps = np.linspace(-0.5, 0.5, int(np.ceil(s.motion_blur)) + 1) * s.motion_blur
        light = np.mean([ndimage.shift(light, (d * np.sin(angle), d * np.cos(angle), 0), order=1) for d in steps], 0)
    halo = ndimage.gaussian_filter(light, (s.glare_radius, s.glare_radius, 0), truncate=2.5) if s.glare else 0
    return (1 - s.veil) * ((1 - s.glare) * light + s.glare * halo) + s.veil * 0.18


def expose(light, s, shape, lamp):
    y, x = np.mgrid[: len(light), : light.shape[1]] - MARGIN
    distance = np.hypot(y - lamp[0] * shape[0], x - lamp[1] * shape[1]) / (np.hypot(*shape[:2]) / 2)
    return light * s.exposure * [s.tint_red, 1, s.tint_blue] / (1 + (2**s.uneven_light - 1) * distance[..., None] ** 2)


def colour_matrix(s):
    near, far = s.green_overlap, 1 - s.green_overlap
    leaks = np.array([[0, near, far], [0.5, 0, 0.5], [far, near, 0]])
    return np.eye(3) + (s.colour_matrix - 1) * 2 / 3 * (np.eye(3) - leaks)


def sensor_noise(light, s, z):
    read = (1 + s.tail * z**2) ** 2 / (1 + 6 * s.tail + 15 * s.tail**2)
    return z * np.sqrt(light * s.sigma_s**2 + s.sigma_c**2 * read)


def read_out(ideal, black, s, rng):
    raw = ideal + sensor_noise(ideal, s, rng.standard_normal(ideal.shape))
    pattern = rng.standard_normal(ideal.shape) + rng.standard_normal(ideal.shape[1])
    raw += s.fixed_pattern * s.sigma_c * pattern / np.sqrt(2)
    raw += (rng.random(ideal.shape) < s.hot_pixels) * rng.random(ideal.shape) ** 4
    if s.black_clipping:
        deviation, means = np.sqrt(ideal * s.sigma_s**2 + s.sigma_c**2), np.geomspace(1e-5, 6, 80)
        centres = [optimize.brentq(lambda t, m=m: t * stats.norm.cdf(t) + stats.norm.pdf(t) - m, -9, 9) for m in means]
        clipped = (raw - deviation * np.interp(ideal / deviation, means, means - centres)).clip(0)
        raw += s.black_clipping * (clipped - raw)
    raw += black
    return np.rint(raw * (2**s.bits - 1)) / (2**s.bits - 1) if s.bits else raw


def make_grain(shape, s, rng):
    z, taps = rng.standard_normal(shape), np.array([1, 2, 3, 2, 1]) / np.sqrt(19)
    z += s.blotches * ndimage.correlate1d(ndimage.correlate1d(z, taps, 0), taps, 1)
    covariance = np.where(np.eye(3), 1, s.channel_correlation)
    values, vectors = np.linalg.eigh(covariance)
    return z / z.std() @ (vectors * np.sqrt(values.clip(0))).T


def smooth(planes, gap):
    taps = np.zeros(2 * gap + 1)
    taps[::gap] = BINOMIAL
    return ndimage.correlate1d(ndimage.correlate1d(planes, taps, 0), taps, 1)


def process(rgb, s, *, denoise):
    denoise = denoise and (s.luma_denoise or s.chroma_denoise)
    if not (denoise or s.sharpening):
        return rgb
    axes = np.array([[0.25, 0.5, 0.25], [0.75, -0.5, -0.25], [-0.25, -0.5, 0.75]])
    planes = np.sqrt(rgb.clip(0, 1)) @ axes.T
    if denoise:
        fine = smooth(planes, 1)
        coarse = smooth(fine, 2)
        variance = (s.sigma_s**2 + s.sigma_c**2 / (fine[..., :1] ** 2 + s.sigma_c + 1e-20)) / 4
        strength = np.array([s.luma_denoise, s.chroma_denoise, s.chroma_denoise])
        bands = (planes - fine, strength), (fine - coarse, strength * [0.25, 1, 1])
        planes = coarse + sum(detail**3 / (detail**2 + k**2 * variance + 1e-20) for detail, k in bands)
    planes[..., 0] += s.sharpening * (planes[..., 0] - smooth(planes[..., 0], 1))
    return (planes @ np.linalg.inv(axes).T).clip(0, 1) ** 2
