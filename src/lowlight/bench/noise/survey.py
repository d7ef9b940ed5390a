"""`toolkit noise`: the noise level of each of a user's photos."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...data.folders import for_each, gather_images, output_names
from ...data.images import open_photo
from ...data.transparency import visible_part
from ...estimation import estimate_noise, estimate_noise_curve
from ...methods import get_estimator
from ...methods.loading import announce_place, load_method
from ...support.arrays import white_level
from ...support.devices import pick_device
from ...support.outputs import Output, open_folder
from ...support.plots import to_png
from ..escaping import escape_plot

CHANNELS = ("red", "green", "blue")


@dataclass(frozen=True)
class Survey:
    """A row for each photo that could be measured, on the 0–255 scale, and a line for each of the others."""

    rows: list[dict[str, Any]]
    failures: list[str]

    def json(self) -> str:
        return json.dumps(self.rows, indent=2)

    def text(self) -> str:
        import pandas as pd  # JSON need not wait for it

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
    inputs: Sequence[Path],
    *,
    method: str = "adaptive",
    plots: Path | None = None,
    bits: int | None = None,
    device: str = "auto",
    force: bool = False,
) -> Survey:
    """Measure these photos and folders. With `plots`, also find each one's curves and draw them in that folder."""
    load_method(get_estimator(method), pick_device(device))
    place, names = str(pick_device(device)), output_names(gather_images(inputs, out=plots))
    targets = {path: plots / name.with_suffix(".curve.png") for path, name in names.items()} if plots else {}
    with open_folder(plots, "noise", targets.values(), inputs=names, force=force) if plots else nullcontext() as output:
        announce_place(get_estimator(method), device)
        return Survey(
            *for_each(
                lambda path: _measure(path, bits, method, place, output, targets.get(path)), names, "Measuring", 1
            )
        )


def _measure(
    path: Path, bits: int | None, method: str, device: str, output: Output | None, plot: Path | None
) -> dict[str, Any]:
    photo = open_photo(path, bits=bits)
    image, (height, width) = visible_part(photo.pixels, photo.alpha), photo.pixels.shape[:2]
    scale = 255 / white_level(image.dtype)
    sigma = round(scale * estimate_noise(image, method, device=device), 4)
    row = {"image": str(path), "width": width, "height": height, "method": method, "sigma": sigma}
    if output is None or plot is None:
        return row
    curves = (scale * estimate_noise_curve(image, device=device)).round(4)
    output.write_all({plot: _draw(curves, path.name)})
    named = zip(CHANNELS, curves.transpose(0, 2, 1).tolist(), strict=True)
    return row | {"curve": {name: {"brightness": x, "sigma": y} for name, (x, y) in named}, "plot": str(plot)}


def _draw(curves: np.ndarray, name: str) -> bytes:
    from matplotlib.figure import Figure  # only the curves need it

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.add_subplot(title=escape_plot(name), xlabel="brightness (0–255)", ylabel="noise σ (0–255)")
    for channel, curve, marker in zip(CHANNELS, curves, "os^", strict=True):
        axes.plot(*curve.T, color=f"tab:{channel}", marker=marker, markersize=4, label=channel)
    axes.set_ylim(0, 1.1 * curves[..., 1].max() or 1)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False)
    return to_png(figure)
