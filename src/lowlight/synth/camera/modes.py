"""Cameras that are a mixture of several."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .settings import LEAST_SHARE, RANGES, Camera, Mode

NARROWEST = 0.01  # in the log of exposure, so that a fixed one has a width


def mixture(cameras: Sequence[Camera], shares: Sequence[float]) -> Camera:
    """One camera that has each of these as a mode. What is not a range, such as `demosaic`, is the first one's.

    Its ranges span theirs, so changing one afterwards stretches every mode's part of it.
    """
    if len(cameras) == 1:
        return cameras[0]
    spans: dict[str, Any] = {
        name: (min(one.scale(name)[0] for one in cameras), max(one.scale(name)[1] for one in cameras))
        for name in RANGES
    }
    compressed = round(float(np.average([one.jpeg_share for one in cameras], weights=shares)), 3)
    whole = replace(cameras[0], crf=sum((one.crf for one in cameras), ()), jpeg_share=compressed, **spans)
    curve_ends = np.cumsum([0, *(len(one.crf) for one in cameras)]) / len(whole.crf)
    modes = []
    for number, (one, share) in enumerate(zip(cameras, shares, strict=True)):
        parts = {name: _part(whole, one, name) for name in RANGES if getattr(one, name) != getattr(whole, name)}
        if one.jpeg_share != compressed:  # a picture is compressed if its place is below the whole camera's share
            width = min(compressed, 1 - compressed)
            parts["jpeg_share"] = compressed + width * (np.array([0, 1]) - one.jpeg_share)
        parts["crf"] = curve_ends[number : number + 2]
        modes.append({"share": share} | {name: np.round(part, 4).tolist() for name, part in parts.items()})
    return replace(whole, modes=tuple(modes))


def _part(whole: Camera, one: Camera, name: str) -> np.ndarray:
    low, high, log = whole.scale(name)
    ends = one.scale(name)[:2]
    if log:
        return np.interp(np.log(np.maximum(ends, low)), np.log([low, high]), [0, 1])
    return np.interp(ends, [low, high], [0, 1])


def modes_within(camera: Camera, exposure: tuple[float, float]) -> tuple[Mode, ...]:
    """The modes for a new range of exposure: those that reach it, by how much of them does, or else all.

    A mode's noise suits its own exposures. That of a bright one would drown a dark picture.
    """
    (low, high), modes = np.log(exposure), []
    for mode in camera.modes:
        start, end = np.interp(np.array(mode.get("exposure", (0, 1))), (0, 1), np.log(camera.exposure))
        first, last = max(start, low), min(end, high)
        if first <= last:
            share = mode["share"] * (last - first + NARROWEST) / (end - start + NARROWEST)
            part = np.interp((first, last), (low, high), (0, 1)).tolist()
            modes.append({**mode, "share": max(share, LEAST_SHARE), "exposure": part})
    return tuple(modes) or camera.modes
