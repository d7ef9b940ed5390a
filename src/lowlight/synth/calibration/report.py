"""`toolkit calibrate`: the profile, and the evidence that it fits."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...data.catalogue import sample_photos
from ...data.images import read_image
from ...datasets import load_dataset, named_photos
from ...support.errors import UserError
from ...support.outputs import open_file
from ...support.plots import to_png
from ...support.wording import counted
from ..camera.drawing import draw_captures
from ..darkening import darken
from ..profiles import load_camera, profile_text
from ..store import NOISE_MODEL
from .calibrating import Calibration, Group, calibrate
from .measuring import BRIGHTNESS_EDGES, Cells
from .ranges import WELL_EXPOSED
from .reading import Reading, flat_table, read_photo

CHANNELS = {"red": "#c0392b", "green": "#1e8449", "blue": "#2459a8"}
KIND_WORDS = {
    "plain": "at full size, with no white balance",
    "developed": "at full size",
    "reduced": "reduced in size",
    "processed": "with noise reduction",
}
VARIED = ("gain_red", "gain_blue", "colour_matrix", "green_overlap", "tint_red", "tint_blue")
PICTURES, SEEDS = 30, 300  # the synthetic pictures, and the draws that they are chosen from
SHOWN = 6  # crops in a row
POOR_FIT = 2**0.5  # of the synthetic noise over the real, or the reverse: twice the variance, as a stop of ISO gives

Comparison = dict[str, list[float]]  # a real and a synthetic figure, in grey levels, under each name


@dataclass(frozen=True)
class Report:
    picture: Path
    lines: list[str]
    findings: list[str]  # the cameras that were found, and what the photos cannot tell
    skipped: list[str]


def calibrate_files(
    inputs: Iterable[Path], out: Path, *, references: bool = False, bits: int | None = None, force: bool = False
) -> Report:
    """Write the profile to `out`, and beside it a picture that compares the photos with what the profile makes."""
    if out.is_dir() or (picture := out.with_suffix(".png")) == out:
        raise UserError(f"`out` must name a JSON file, such as camera.json, and not {out}")
    inputs = list(inputs)
    paths = list(named_photos(inputs, "dark"))
    clean = _references(inputs, paths) if references else None
    with open_file(out, "calibrate", picture, inputs=[*paths, *(clean or ())], force=force) as output:
        output.claim(picture)
        calibration = calibrate(paths, clean, bits=bits)
        photos, synthetic = len(calibration.readings), _imitate(calibration)
        comparison = _compare(calibration, synthetic)
        findings = [*_findings(calibration), *_poor_fit(comparison)]
        notes = {"photos": photos, "findings": findings, "noise_model": NOISE_MODEL}
        profile = profile_text(calibration.camera, notes).encode()
        output.write_all({out: profile, picture: _draw(calibration, synthetic)})
    return Report(picture, _tabulate(comparison, photos), findings, calibration.skipped)


def _references(inputs: list[Path], photos: list[Path]) -> list[Path]:
    sets = [load_dataset(given if given.exists() else str(given), "all").require(pairs=True) for given in inputs]
    known = {item.low.resolve(): item.high for dataset in sets for item in dataset.items if item.high}
    return [known[photo.resolve()] for photo in photos]


def _findings(calibration: Calibration) -> list[str]:
    def describe(group: Group) -> str:
        camera, count = group.camera, len(group.readings)
        low, high = camera.softness
        found = f"{KIND_WORDS[group.kind]}; curve {camera.crf[0]}, softness {low:.1f} to {high:.1f}"
        return f"{counted(count, 'photo')}: {found}."

    return [*map(describe, calibration.groups), *(f"Unsure: {doubt}." for doubt in calibration.doubts)]


def _imitate(calibration: Calibration) -> list[Reading]:
    """The sample photos through the fitted cameras, measured as the real ones were."""
    scenes, draws = [read_image(path) for path in sample_photos()], []
    for group in calibration.groups:
        # So few pictures are a fair sample only at the middle of these ranges, and evenly spread over the noise's.
        camera = load_camera(group.camera, **{name: np.mean(getattr(group.camera, name)) for name in VARIED})
        seeds = np.argsort([draw_captures(camera, np.random.default_rng(n), 1)["sigma_s"][0] for n in range(SEEDS)])
        count = math.ceil(PICTURES * len(group.readings) / len(calibration.readings))
        draws += [(camera, int(seeds[(2 * n + 1) * SEEDS // (2 * count)])) for n in range(count)]
    images = (darken(scenes[n % len(scenes)], camera, seed=seed) for n, (camera, seed) in enumerate(draws))
    return [reading for reading in map(read_photo, images) if reading]


def _noise_curve(cells: Cells, channel: int) -> np.ndarray:
    """The median brightness and noise in each band of brightness, or NaN where there are too few cells."""
    points = np.column_stack([cells.mean[:, channel], cells.deviation[:, channel]])
    band = np.digitize(points[:, 0], BRIGHTNESS_EDGES)
    groups = [points[band == value] for value in range(len(BRIGHTNESS_EDGES) + 1)]
    return np.array([np.median(group, 0) if len(group) >= 2 else (np.nan, np.nan) for group in groups]).T


def _compare(calibration: Calibration, synthetic: list[Reading]) -> Comparison:
    sides = (calibration.readings, synthetic)
    rows = {"mean brightness": [np.mean([reading.means.mean() for reading in side]) for side in sides]}
    tables = [flat_table(side) for side in sides]
    for channel, name in enumerate(CHANNELS):
        curves = np.array([_noise_curve(table, channel)[1] for table in tables])
        if (shared := np.isfinite(curves).all(0)).any():
            rows[f"noise in {name}"] = list(curves[:, shared].mean(1))
    return rows


def _tabulate(comparison: Comparison, photos: int) -> list[str]:
    title = f"grey levels (photos: {photos})"
    rows = (f"{name:28}{real:8.2f}{made:11.2f}" for name, (real, made) in comparison.items())
    return [f"{title:28}{'real':>8}{'synthetic':>11}", *rows]


def _poor_fit(comparison: Comparison) -> list[str]:
    """A warning if the profile does not reproduce the photos' noise."""
    noises = [levels for name, levels in comparison.items() if name.startswith("noise")]
    if all(max(levels) <= POOR_FIT * min(levels) for levels in noises):
        return []
    return [
        "Unsure: the synthetic noise is far from the real, as the table shows: use a dozen photos from each camera."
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
