"""`toolkit calibrate`: the profile, and the evidence that it fits."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...data.catalogue import sample_photos
from ...data.images import read_image
from ...datasets import named_photos
from ...support.errors import UserError
from ...support.outputs import open_file
from ...support.plots import to_png
from ..darkening import darken
from ..profiles import profile_text
from ..store import NOISE_MODEL
from .calibrating import WELL_EXPOSED, Calibration, Reading, calibrate, flat_table, read_photo
from .measuring import BRIGHTNESS_EDGES, Cells

CHANNELS = {"red": "#c0392b", "green": "#1e8449", "blue": "#2459a8"}
TRIALS = 20
SHOWN = 6


@dataclass(frozen=True)
class Report:
    picture: Path
    lines: list[str]
    skipped: list[str]


def calibrate_files(inputs: Iterable[Path], out: Path, *, force: bool = False) -> Report:
    """Write the profile to `out`, and beside it a picture that compares the photos with what the profile makes."""
    if out.is_dir() or (picture := out.with_suffix(".png")) == out:
        raise UserError(f"`out` must name a JSON file, such as camera.json, and not {out}")
    paths = list(named_photos(inputs, "dark"))
    with open_file(out, "calibrate", picture, inputs=paths, force=force) as output:
        output.claim(picture)
        calibration = calibrate(paths)
        notes = {"photos": len(calibration.readings), "noise_model": NOISE_MODEL}
        profile, synthetic = profile_text(calibration.camera, notes).encode(), _imitate(calibration)
        output.write_all({out: profile, picture: _draw(calibration, synthetic)})
    return Report(picture, _compare(calibration, synthetic), calibration.skipped)


def _imitate(calibration: Calibration) -> list[Reading]:
    """The sample photos through the fitted camera, over its range of exposure, measured as the real ones were."""
    scenes = [read_image(path) for path in sample_photos()]
    exposures = np.geomspace(*calibration.camera.exposure, 2 * TRIALS + 1)[1::2]
    cameras = [replace(calibration.camera, exposure=exposure) for exposure in exposures]
    return [read_photo(darken(scenes[n % len(scenes)], camera, seed=n)) for n, camera in enumerate(cameras)]


def _noise_curve(cells: Cells, channel: int) -> np.ndarray:
    """The median brightness and noise in each band of brightness, or NaN where there are too few cells."""
    points = np.column_stack([cells.mean[:, channel], cells.deviation[:, channel]])
    band = np.digitize(points[:, 0], BRIGHTNESS_EDGES)
    groups = [points[band == value] for value in range(len(BRIGHTNESS_EDGES) + 1)]
    return np.array([np.median(group, 0) if len(group) >= 2 else (np.nan, np.nan) for group in groups]).T


def _compare(calibration: Calibration, synthetic: list[Reading]) -> list[str]:
    sides = (calibration.readings, synthetic)
    rows = {"mean brightness": [np.mean([reading.means.mean() for reading in side]) for side in sides]}
    tables = [flat_table(side) for side in sides]
    for channel, name in enumerate(CHANNELS):
        curves = np.array([_noise_curve(table, channel)[1] for table in tables])
        if (shared := np.isfinite(curves).all(0)).any():
            rows[f"noise in {name}"] = list(curves[:, shared].mean(1))
    title = f"grey levels (photos: {len(calibration.readings)})"
    return [f"{title:28}{'real':>8}{'synthetic':>11}"] + [
        f"{name:28}{a:8.2f}{b:11.2f}" for name, (a, b) in rows.items()
    ]


def _draw(calibration: Calibration, synthetic: list[Reading]) -> bytes:
    figure = Figure(figsize=(12, 7.4))
    crops = figure.add_gridspec(2, SHOWN, left=0.05, right=0.99, top=0.95, bottom=0.43, wspace=0.03, hspace=0.03)
    below = {"left": 0.05, "right": 0.99, "top": 0.37, "bottom": 0.07, "wspace": 0.06}
    plots = figure.subplots(1, 3, sharey=True, squeeze=False, gridspec_kw=below)[0]
    figure.suptitle(
        "Crops from dark to bright, lifted to show their noise. The synthetic ones are of other scenes.", y=0.985
    )
    for row, (label, side) in enumerate({"real": calibration.readings, "synthetic": synthetic}.items()):
        ordered = sorted((reading.crop for reading in side), key=np.mean)
        shown = min(SHOWN, len(ordered))
        for column in range(shown):
            crop, axes = ordered[(2 * column + 1) * len(ordered) // (2 * shown)], figure.add_subplot(crops[row, column])
            axes.imshow((crop * (WELL_EXPOSED / max(crop.mean(), 1))).clip(0, 1), interpolation="nearest")
            axes.set(xticks=[], yticks=[], ylabel="" if column else label)
    real, made = calibration.cells, flat_table(synthetic)
    for channel, (axes, (name, colour)) in enumerate(zip(plots, CHANNELS.items(), strict=True)):
        axes.plot(real.mean[:, channel], real.deviation[:, channel], ".", color=colour, alpha=0.25, label="real areas")
        axes.plot(*_noise_curve(real, channel), color=colour, linewidth=2, label="real, median")
        axes.plot(*_noise_curve(made, channel), "k--", linewidth=2, label="synthetic, median")
        axes.set(xlabel=f"{name} (grey levels)", xlim=(0, None))
    plots[0].set(ylabel="noise (grey levels)", ylim=(0, None))
    plots[1].legend(frameon=False)
    return to_png(figure, 100, pil_kwargs={"compress_level": 1})
