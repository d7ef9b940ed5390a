"""`toolkit noise`: the noise level of each of a user's photos."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...data.folders import gather_images, output_names, refuse_overwriting_inputs
from ...data.images import read_image
from ...estimation import estimate_noise, estimate_noise_curve
from ...methods import get_estimator
from ...support.arrays import white_level
from ...support.errors import UserError
from ...support.files import atomic_path
from ...support.progress import note, progress
from ...support.tensors import pick_device
from ..escaping import escape_plot, printable

CHANNELS = ("red", "green", "blue")


@dataclass(frozen=True)
class Survey:
    """A row for each photo that could be measured, on the 0–255 scale, and the others' paths."""

    rows: list[dict[str, Any]]
    failed: list[Path]

    def json(self) -> str:
        return json.dumps(self.rows, indent=2)

    def text(self) -> str:
        import pandas as pd  # --json need not wait for it

        from ..tables import Table, to_text

        levels = pd.DataFrame(self.rows, columns=["image", "width", "height", "method", "sigma"], dtype=object)
        tables = [Table("Noise, as a standard deviation on the 0–255 scale", levels)]
        for row in self.rows:
            if "curve" in row:
                columns = {
                    f"{name} {key}": row["curve"][name][key] for name in CHANNELS for key in ("brightness", "sigma")
                }
                tables.append(Table(f"{row['image']}, plotted in {row['plot']}", pd.DataFrame(columns)))
        return "\n".join(map(to_text, tables)).rstrip()


def survey_photos(
    inputs: Sequence[Path], *, method: str = "adaptive", plots: Path | None = None, device: str = "auto"
) -> Survey:
    """Measure these photos and folders. With `plots`, also find each one's curves and draw them in that folder."""
    get_estimator(method)
    place = pick_device(device)
    photos = gather_images(inputs, skip=plots)
    targets = {}
    if plots:
        targets = {path: plots / name.with_suffix(".curve.png") for path, name in output_names(photos).items()}
        refuse_overwriting_inputs(photos, targets.values())
    survey = Survey([], [])
    with progress("Estimating noise", len(photos)) as advance:
        for path in photos:
            try:
                survey.rows.append(_measure(path, method, targets.get(path), str(place)))
            except UserError as error:
                note(printable(f"error: {error}" if str(path) in str(error) else f"error: {path}: {error}"))
                survey.failed.append(path)
            advance(1)
    return survey


def _measure(path: Path, method: str, plot: Path | None, device: str) -> dict[str, Any]:
    image = read_image(path)
    scale = 255 / white_level(image.dtype)
    sigma = round(scale * estimate_noise(image, method, device=device), 4)
    row = {"image": str(path), "width": image.shape[1], "height": image.shape[0], "method": method, "sigma": sigma}
    if plot is None:
        return row
    curves = (scale * estimate_noise_curve(image, device=device)).round(4)
    _draw(curves, path.name, plot)
    named = zip(CHANNELS, curves.transpose(0, 2, 1).tolist(), strict=True)
    return row | {"curve": {name: {"brightness": x, "sigma": y} for name, (x, y) in named}, "plot": str(plot)}


def _draw(curves: np.ndarray, name: str, path: Path) -> None:
    from matplotlib.figure import Figure  # only --curve needs it

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(title=escape_plot(name), xlabel="brightness (0–255)", ylabel="noise σ (0–255)")
    for channel, curve, marker in zip(CHANNELS, curves, "os^", strict=True):
        axes.plot(*curve.T, color=f"tab:{channel}", marker=marker, markersize=4, label=channel)
    axes.set_ylim(0, 1.1 * curves[..., 1].max() or 1)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    with atomic_path(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(partial, format="png", dpi=130)
