"""Fit the network with which `adaptive` reads noise after noise reduction and JPEG.

Usage: python scripts/fit_processed_noise.py. It needs `bsds500`, and rewrites the weights in the package.

Each scene is photographed twice, so that the two frames' difference gives the true level, as a mean of many would.
Beside our camera's noise reduction it uses OpenCV's filters and libjpeg, so that the network does not learn only ours.
"""

import cv2
import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn import functional

from lowlight import read_image
from lowlight.datasets import clean_photos
from lowlight.models.adaptive.processed import OFFSET, WEIGHTS, describe, predict
from lowlight.models.adaptive.spectra import measure
from lowlight.synth import Camera, darken, load_camera, photograph

SCENES, SIDE, STEPS, WIDTH = 8000, 256, 12_000, 48
CAMERA = Camera(
    crf=("srgb", "srgb", "gamma:2.2", *(f"scurve:{g}:{s}" for g in (2.2, 2.6, 3.0) for s in (0.2, 0.45, 0.7))),
    pattern="any", t=1, exposure=(0.03, 1.6), tint_red=(0.75, 1.3), tint_blue=(0.75, 1.3), softness=(0, 1.6),
    veil=(0, 0.2), colour_matrix=(1, 2), green_overlap=(0.6, 1.2), gain_red=(1.2, 2.5), gain_blue=(1.2, 2.5),
    sigma_s=(0.002, 0.15), sigma_c=(0.00005, 0.02), log_noise=True, tail=(0, 0.08), black_clipping=(0, 1),
)  # fmt: skip
DENOISED = {"luma_denoise": (0, 4), "chroma_denoise": (1, 12), "sharpening": (0, 1.2)}
COARSE = {"reduction": (0.3, 1), "blotches": (0.3, 3), "channel_correlation": (0, 0.9), "aliasing": 0}
REDUCED = {"reduction": (0.3, 1), "blotches": (0, 0.5), "channel_correlation": (0, 0.8), "aliasing": 0, "softness": 0}


def draw_scene(photo, rng):
    """From sharp and busy, as a reduced photo is, to as smooth as one at full size."""
    zoom = rng.uniform(1, 4) if rng.random() < 0.7 else rng.uniform(0.85, 1)
    side = int((SIDE + 8) / zoom)
    y, x = rng.integers(np.subtract(photo.shape[:2], side) + 1)
    scene = photo[y : y + side, x : x + side]
    if rng.random() < 0.5:
        scene = cv2.bilateralFilter(scene, 5, rng.uniform(5, 40), 2)
    return cv2.resize(scene, (SIDE + 8, SIDE + 8), interpolation=cv2.INTER_CUBIC)


def expose_twice(scene, rng, processed):
    chance, seed = rng.random(), int(rng.integers(2**31))
    if not processed and chance < 0.35:  # Gaussian noise, white or blurred, which must not pass for processed
        blur, level = rng.uniform(0.1, 1.1), np.exp(rng.uniform(0, 4))
        noises = [cv2.GaussianBlur(rng.standard_normal(scene.shape, np.float32), (0, 0), blur) for _ in "ab"]
        lit = scene * rng.uniform(0.1, 1)
        return [(lit + level * noise).clip(0, 255).round().astype(np.uint8) for noise in noises]
    if processed:
        changes = (DENOISED if rng.random() < 0.85 else {}) | (COARSE if chance < 0.25 else {})
    else:
        changes = REDUCED if chance < 0.55 else {}
    camera = load_camera(CAMERA, demosaic="bilinear" if rng.random() < 0.2 else "malvar", **changes)
    settings = photograph(scene, camera, seed=seed)
    first, _ = settings.pop("low"), settings.pop("sigma")
    return [first, darken(scene, camera, seed=seed + 1, **settings)]


def finish(frames, rng):
    """Another maker's noise reduction, and JPEG."""
    tolerance = rng.uniform(1, 8) * true_level(frames) * (rng.random() < 0.25)
    chroma_blur = rng.uniform(0.5, 4) * (rng.random() < 0.5)
    quality = int(rng.integers(65 if rng.random() < 0.5 else 90, 101))
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420 if rng.random() < 0.5 else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    y, x = rng.integers(8, size=2) * (rng.random() < 0.3)  # a crop may leave JPEG's grid
    for frame in frames:
        planes = cv2.cvtColor(
            cv2.bilateralFilter(frame, 5, tolerance, 1.5) if tolerance else frame, cv2.COLOR_RGB2YCrCb
        )
        if chroma_blur:
            planes[..., 1:] = cv2.GaussianBlur(planes[..., 1:], (0, 0), chroma_blur)
        content = cv2.imencode(".jpg", cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR), options)[1]
        yield cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)[y:, x:]


def true_level(frames):
    return float((frames[0] - frames[1].astype(np.float32)).std()) / 2**0.5


def examples(photo, number):
    """Rows of features, the true level and whether it was processed: for both frames, and for a small part."""
    rng = np.random.default_rng(number)
    processed = rng.random() < 0.7
    frames = expose_twice(draw_scene(photo, rng), rng, processed)
    frames = np.stack([frame[:SIDE, :SIDE] for frame in (finish(frames, rng) if processed else frames)])
    if rng.random() < 0.08:
        frames = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames])[..., None]
    side = 8 * rng.integers(4, 20)
    for part, count in (frames, 2), (frames[:, :side, :side], 1):
        features = describe(measure(torch.from_numpy(part[:count] / np.float32(255)).permute(0, 3, 1, 2)))
        yield torch.cat([features, torch.tensor([[true_level(part), processed]] * count, dtype=torch.float32)], 1)


def fit(rows):
    torch.manual_seed(0)
    sizes = [rows.shape[1] - 2, WIDTH, WIDTH, 2]
    layers = [torch.nn.Linear(before, after) for before, after in zip(sizes, sizes[1:], strict=False)]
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


def make_rows(photos, numbers):
    return torch.cat([rows for number in numbers for rows in examples(photos[number % len(photos)], number)])


if __name__ == "__main__":
    photos = [read_image(path) for path in clean_photos("bsds500").files]
    weights = fit(make_rows(photos[16:], range(SCENES)))
    save_file(weights, WEIGHTS)
    held_out = make_rows(photos[:16], range(SCENES, SCENES + 400))
    held_out = held_out[(held_out[:, -1] == 1) & (held_out[:, -2] > 1)]
    errors = (predict(held_out[:, :-2], weights)[:, 0].exp() - OFFSET) / held_out[:, -2] - 1
    print(f"Median error on 16 other photos, processed, with a level over 1: {errors.abs().median():.1%}")
