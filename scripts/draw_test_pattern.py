"""Draw docs/images/test-pattern.png, after Progressive Retinex's Fig. 5: white noise beside Eq. 8."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lowlight.synth import darken

T = 0.7
HUES = np.array([[1, 1, 1], [1, 0.35, 0.3], [0.35, 1, 0.35], [0.35, 0.45, 1]])
steps = np.linspace(20, 250, 8)
pattern = np.kron(HUES[:, None] * steps[:, None], np.ones((36, 26, 1))).round().astype(np.uint8)
eq8 = darken(pattern, crf=50, t=T, sigma_s=0.06, sigma_c=0.01, seed=0)
ideal = T * pattern
white = np.random.default_rng(0).normal(ideal, (eq8 - ideal).std()).clip(0, 255).round().astype(np.uint8)

figure = Figure(figsize=(11, 2.3), layout="constrained")
*pictures, plot = figure.subplots(1, 4)
images = {"test pattern": pattern, "darkened, white noise": white, "darkened, Eq. 8": eq8}
for axes, (title, image) in zip(pictures, images.items(), strict=True):
    axes.imshow(image, interpolation="nearest")
    axes.set(title=title, xticks=[], yticks=[])
for label, image in ("white noise", white), ("Eq. 8", eq8):
    plot.plot(T * steps, image[:34].reshape(34, 8, 26, 3)[:, :, 2:-2].std((0, 2, 3)), "o-", label=label)
plot.set(title="noise in the grey row", xlabel="grey level", ylim=(0, None))
plot.legend(frameon=False)
figure.savefig(Path(__file__).parents[1] / "docs" / "images" / "test-pattern.png", dpi=90)
