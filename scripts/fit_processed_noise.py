"""Fit the network and the multiple with which `adaptive` reads noise after noise reduction and JPEG.

Usage: python scripts/fit_processed_noise.py. It needs `bsds500`, and rewrites the weights in the package.

The truth is made as for real cameras: a frame's deviation from the mean of further frames, both saved alike.
Beside our camera's noise reduction it uses OpenCV's filters and libjpeg, so that the network does not learn only ours.
"""

from itertools import pairwise

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from scipy import optimize
from torch.nn import functional

from lowlight import read_image
from lowlight.datasets import clean_photos
from lowlight.models.adaptive import analyse
from lowlight.models.adaptive.processed import OFFSET, WEIGHTS, describe, predict
from lowlight.models.adaptive.spectra import deviation, measure
from lowlight.models.adaptive.surviving import find_plateau, surviving_variance
from lowlight.synth import Camera, darken, load_camera, photograph

SCENES, FRAMES, SIDE, STEPS, WIDTH = 7000, 10, 224, 12_000, 48
CAMERA = Camera(
    crf=("srgb", "srgb", "gamma:2.2", *(f"scurve:{g}:{s}" for g in (2.2, 2.6, 3.0) for s in (0.2, 0.45, 0.7))),
    pattern="any", t=1, exposure=(0.03, 1.6), tint_red=(0.75, 1.3), tint_blue=(0.75, 1.3), softness=(0, 1.6),
    veil=(0, 0.2), colour_matrix=(1, 2), green_overlap=(0.6, 1.2), gain_red=(1.2, 2.5), gain_blue=(1.2, 2.5),
    sigma_s=(0.003, 0.15), sigma_c=(0.0001, 0.02), log_noise=True, tail=(0, 0.08), black_clipping=(0, 1),
)  # fmt: skip
DENOISED = {"luma_denoise": (0, 4), "chroma_denoise": (1, 12), "sharpening": (0, 1.2)}
COARSE = {"reduction": (0.3, 1), "blotches": (0.3, 3), "channel_correlation": (0, 0.9), "aliasing": 0}
REDUCED = {"reduction": (0.3, 1), "blotches": (0, 0.5), "channel_correlation": (0, 0.8), "aliasing": 0, "softness": 0}


def draw_scene(photo, rng):
    """From sharp and busy, as a reduced photo is, to one at full size, whose plain surfaces have no texture at all."""
    zoom = np.exp(rng.uniform(0, 1.8)) if rng.random() < 0.75 else rng.uniform(0.85, 1)
    side = int((SIDE + 8) / zoom)
    y, x = rng.integers(np.subtract(photo.shape[:2], side) + 1)
    scene = cv2.resize(photo[y : y + side, x : x + side], (SIDE + 8, SIDE + 8), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.3:
        return scene
    planes = scene.astype(np.float32)
    for _ in range(rng.integers(1, 8)):  # plain objects, each with a little shading
        outline = cv2.convexHull(rng.integers(-40, SIDE + 48, (rng.integers(3, 7), 2), np.int32))
        mask = cv2.fillConvexPoly(np.zeros(scene.shape[:2], np.uint8), outline, 255, cv2.LINE_AA)[
            ..., None
        ] / np.float32(255)
        corners = rng.uniform(10, 240) * rng.normal(1, rng.uniform(0, 0.4), 3) * rng.normal(1, 0.08, (2, 2, 1))
        planes += mask * (
            cv2.resize(corners.astype(np.float32), scene.shape[:2], interpolation=cv2.INTER_CUBIC) - planes
        )
    return planes.clip(0, 255).round().astype(np.uint8)


def expose(scene, rng, processed):
    chance, seed = rng.random(), int(rng.integers(2**31))
    if not processed and chance < 0.35:  # Gaussian noise, white or blurred, which must not pass for processed
        blur, level = rng.uniform(0.1, 1.1), np.exp(rng.uniform(0, 4))
        noises = [cv2.GaussianBlur(rng.standard_normal(scene.shape, np.float32), (0, 0), blur) for _ in range(FRAMES)]
        lit = scene * rng.uniform(0.1, 1)
        return [(lit + level * noise).clip(0, 255).round().astype(np.uint8) for noise in noises]
    if processed:
        changes = (DENOISED if rng.random() < 0.85 else {}) | (COARSE if chance < 0.25 else {})
    else:
        changes = REDUCED if chance < 0.55 else {}
    camera = load_camera(CAMERA, demosaic="bilinear" if rng.random() < 0.2 else "malvar", **changes)
    settings = photograph(scene, camera, seed=seed)
    first, _ = settings.pop("low"), settings.pop("sigma")
    return [first, *(darken(scene, camera, seed=seed + n, **settings) for n in range(1, FRAMES))]


def denoise(frames, rng):
    """Another maker's noise reduction."""
    tolerance = rng.uniform(1, 8) * (frames[0] - frames[1].astype(np.float32)).std() / 2**0.5 * (rng.random() < 0.25)
    luma_blur, chroma_blur = rng.uniform((0.4, 0.5), (1.3, 4)) * (rng.random(2) < (0.4, 0.5))
    for frame in frames:
        planes = cv2.cvtColor(
            cv2.bilateralFilter(frame, 5, tolerance, 1.5) if tolerance else frame, cv2.COLOR_RGB2YCrCb
        )
        for channel, blur in enumerate((luma_blur, chroma_blur, chroma_blur)):
            if blur:
                planes[..., channel] = cv2.GaussianBlur(planes[..., channel], (0, 0), blur)
        yield cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB)


def compress(frames, rng):
    quality = int(rng.integers(65 if rng.random() < 0.5 else 90, 101))
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420 if rng.random() < 0.5 else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    return [cv2.imdecode(cv2.imencode(".jpg", frame[..., ::-1], options)[1], cv2.IMREAD_COLOR_RGB) for frame in frames]


def examples(photo, number):
    """Two frames' spectra, their true level and whether they were processed; then the same for a small part."""
    rng = np.random.default_rng(number)
    processed = rng.random() < 0.7
    if rng.random() < 0.2:  # most sharp, reduced photos have no noise to speak of
        scale = rng.uniform(0.73, 1)
        small = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        y, x = rng.integers(np.subtract(small.shape[:2], SIDE + 8) + 1)
        frames = [cv2.convertScaleAbs(small[y : y + SIDE + 8, x : x + SIDE + 8], alpha=rng.uniform(0.5, 1.1))] * 3
    else:
        frames = expose(draw_scene(photo, rng), rng, processed)
        frames = list(denoise(frames, rng)) if processed else frames
    saved = [*frames[:2], np.mean(frames[2:], 0, np.float32).round().astype(np.uint8)]
    y, x = rng.integers(8, size=2) * (rng.random() < 0.3)  # a crop may leave JPEG's grid
    images = np.stack(compress(saved, rng) if processed else saved)[:, y : y + SIDE, x : x + SIDE]
    if rng.random() < 0.08:
        images = np.stack([cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in images])[..., None]
    side = 8 * rng.integers(4, 20)
    for part in images.astype(np.float32), images[:, :side, :side].astype(np.float32):
        spectra = measure(torch.from_numpy(part[:2] / 255).permute(0, 3, 1, 2))
        # The mean of a few frames keeps some noise, of which JPEG drops about half.
        variance = (part[:2] - part[2]).var() - (part[0] - part[1]).var() / 2 / (FRAMES - 2) * (0.5 if processed else 1)
        yield spectra, float(variance**0.5), processed


def fit(rows):
    torch.manual_seed(0)
    sizes = [rows.shape[1] - 2, WIDTH, WIDTH, 2]
    layers = [torch.nn.Linear(before, after) for before, after in pairwise(sizes)]
    weights = {f"{name}{n}": tensor for n, layer in enumerate(layers, 1) for name, tensor in layer.named_parameters()}
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=STEPS)
    for _ in range(STEPS):
        batch = rows[torch.randint(len(rows), (256,))]
        features, level, processed = batch[:, :-2], batch[:, -2], batch[:, -1]
        # Real cameras differ from all of these, so no answer may hang on a small difference.
        log_level, logit = predict(features + 0.03 * torch.randn_like(features), weights).unbind(1)
        error = (log_level - (level + OFFSET).log()).abs().mean()
        optimizer.zero_grad()
        (error + 0.2 * functional.binary_cross_entropy_with_logits(logit, processed)).backward()
        optimizer.step()
        schedule.step()
    return {name: tensor.detach() for name, tensor in weights.items()}


def fit_multiple(cases):
    """On the whole colour frames whose fine bands are empty, by the formula's own error."""
    found = [(spectra, *find_plateau(spectra), level) for spectra, level, _ in cases[::2] if level > 1]
    chosen = [
        (spectra.energy, plateau, (level / 255 / spectra.span) ** 2)
        for spectra, plateau, emptied, level in found
        if emptied.min() > 0.5 and spectra.energy.shape[1] == 2
    ]
    energy, plateau, truth = map(torch.cat, zip(*chosen, strict=True))

    def error(multiple):
        return (surviving_variance(energy, plateau * multiple) / truth).log().abs().mean().item()

    return torch.tensor(optimize.minimize_scalar(error, bounds=(1, 30)).x, dtype=torch.float32)


def make_cases(photos, numbers):
    return [case for number in numbers for case in examples(photos[number % len(photos)], number)]


def to_rows(cases):
    return torch.cat([torch.cat([describe(spectra), torch.tensor([rest] * 2)], 1) for spectra, *rest in cases])


if __name__ == "__main__":
    photos = [read_image(path) for path in clean_photos("bsds500").files]
    cases = make_cases(photos[16:], range(SCENES))
    weights = fit(to_rows(cases)) | {"multiple": fit_multiple(cases)}
    save_file(weights, WEIGHTS)
    held_out = [case for case in make_cases(photos[:16], range(SCENES, SCENES + 400))[::2] if case[2] and case[1] > 1]
    levels = [deviation(analyse(spectra).variance, spectra.span) * 255 / level for spectra, level, _ in held_out]
    print(f"Multiple: {weights['multiple']:.2f}")
    print(
        f"Median error on 16 other photos, processed, at a level over 1: {(torch.cat(levels) - 1).abs().median():.1%}"
    )
