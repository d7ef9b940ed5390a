"""Low light as a transform for a training pipeline."""

import os
from collections.abc import Callable, MutableMapping
from copy import copy
from typing import Any

import numpy as np
import torch

from ..datasets.words import words
from ..support.arrays import convert
from ..support.errors import UserError
from .burst import Burst
from .darkening import checked_camera
from .kinds import Frames, is_pil, torchvision_types
from .labels import MAP_WORDS, REFERENCE_WORDS
from .profiles import CameraLike

OVERSHOOT = 0.5  # more than resampling adds to 0..1, and less than normalising does
LABELS = {*MAP_WORDS, *REFERENCE_WORDS, "target", "targets", "box", "boxes", "bbox", "bboxes", "keypoints"}
# How sure it is that a part of a sample is an image. What has two axes may well be boxes or a mask.
NO, FLAT, PLAIN, CERTAIN = range(4)


class RandomLowLight(torch.nn.Module):
    """A transform that photographs a sample's image again in low light. Boxes, masks and labels stay as they are.

    It follows the conventions of torchvision's `v2` transforms. Put it before `Normalize`. Each sample of a batch has
    its own draw. The draws follow `torch.manual_seed`, and differ between distributed ranks.

    Args:
        camera: "generic", "eq8", a profile's path or a `Camera`.
        p: The chance, from 0 to 1, that a sample is darkened.
        sequence: Plain tensors and arrays are videos, with time as the axis before the image's own, or as a list.
        **settings: Fields of `Camera` to replace, each a number or a range.

    Raises:
        UserError: A setting is unknown or outside its limits.

    Examples:
        >>> import torch
        >>> from lowlight.synth import RandomLowLight
        >>> image, label = RandomLowLight(exposure=(0.01, 0.1))(torch.full((3, 32, 32), 0.8), 7)
        >>> image.shape, label
        (torch.Size([3, 32, 32]), 7)
    """

    def __init__(
        self, camera: CameraLike = "generic", p: float = 1.0, *, sequence: bool = False, **settings: Any
    ) -> None:
        super().__init__()
        if not 0 <= p <= 1:
            raise UserError(f"p is {p!r}: it must be from 0 to 1")
        self.camera, self.p, self.sequence = checked_camera(camera, **settings), p, sequence
        given = {"camera": camera, "p": p} | ({"sequence": True} if sequence else {}) | settings
        self._arguments = ", ".join(f"{name}={value!r}" for name, value in given.items())
        self._pickled_rank = 0

    def forward(self, *sample: Any, **_from_albumentations: Any) -> Any:
        """Darken one sample.

        Args:
            *sample: An image of any kind that `darken` takes, or any nesting of tuples, lists and dicts that holds one.
                Its `tv_tensors.Image`s, `Video`s and RGB PIL images are darkened, with the same settings. If it has
                none, its first other image is. What lies under a key such as `mask` or `target` never is.
            **_from_albumentations: The keywords that `albumentations.Lambda` passes, which are ignored.

        Returns:
            The same nesting, in which each image has the kind, shape and type that it had.

        Raises:
            UserError: The sample holds no image, or its floats are not on 0..1.
        """
        parts: list[tuple[Any, int]] = []
        _map(lambda part: parts.append((part, _certainty(part))), sample)
        best = max((certainty for _, certainty in parts), default=NO)
        if best == NO:
            raise UserError("the sample holds no image: pass a PIL image, an array or a tensor, without a keyword")
        places = [place for place, (_, certainty) in enumerate(parts) if certainty == best]
        if best != CERTAIN:
            size = [np.shape(parts[place][0]) for place in places]
            places = [place for place, one in zip(places, size, strict=True) if one == size[0]]
            places = places if self.sequence else places[:1]

        seed = [int(torch.randint(2**63 - 1, (), device="cpu")), self._rank()]
        results = [part for part, _ in parts]
        for view, place in enumerate(places):
            results[place] = self._darken(results[place], seed, view)
        remaining = iter(results)
        return _map(lambda _: next(remaining), sample if len(sample) > 1 else sample[0])

    def _darken(self, image: Any, seed: list[int], view: int) -> Any:
        """Views of one sample, such as a stereo pair, share its settings and have their own noise."""
        frames = Frames(image, self.sequence)
        clips = frames.clips
        if clips.dtype.kind == "f" and not (clips.min() >= -OVERSHOOT and clips.max() <= 1 + OVERSHOOT):
            raise UserError(
                f"a float image must be on 0..1, but this one runs from {clips.min():.3g} to {clips.max():.3g}: "
                "scale it, and put RandomLowLight before Normalize"
            )
        results, changed = [], False
        for clip, rng in zip(clips, np.random.default_rng(seed).spawn(len(clips)), strict=True):
            if rng.random() < self.p:
                # A sensor for each sample, or a network would learn the one fixed pattern.
                burst, changed = Burst(self.camera, key := int(rng.integers(2**63)), sensor=key), True
                clip = [_photograph(burst, frame, (view << 32) + number) for number, frame in enumerate(clip)]
            results += list(clip)
        return frames.like_input(results) if changed else image

    def _rank(self) -> int:
        """Ranks are often seeded alike. A spawned worker has no process group, so its parent's rank travels with it."""
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            return torch.distributed.get_rank()
        return max(0, int(os.environ.get("RANK") or self._pickled_rank))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_pickled_rank": self._rank()}

    def extra_repr(self) -> str:
        return self._arguments


def _photograph(burst: Burst, frame: np.ndarray, number: int) -> np.ndarray:
    """Floats go through 8 bits, like the photos that a network will meet, whose rounding shows in the dark."""
    return burst.photograph(convert(frame, np.uint8) if frame.dtype.kind == "f" else frame, number)["low"]


def _certainty(part: Any) -> int:
    if kinds := torchvision_types(part):
        return CERTAIN if kinds & {"Image", "Video"} else NO
    if is_pil(part):  # a grey or palette one beside a photo is its mask
        return CERTAIN if len(part.getbands()) >= 3 else PLAIN
    if not isinstance(part, torch.Tensor | np.ndarray) or part.ndim < 2:
        return NO
    return PLAIN if part.ndim > 2 else FLAT


def _map(function: Callable[[Any], Any], sample: Any) -> Any:
    """The same nesting, with `function` of each part. What a key calls a label is not looked into."""
    if isinstance(sample, MutableMapping):
        result = copy(sample)
        result.update({key: _map(function, part) for key, part in sample.items() if not LABELS & {*words(str(key))}})
        return result
    if isinstance(sample, tuple | list):
        parts = [_map(function, part) for part in sample]
        return type(sample)(*parts) if hasattr(sample, "_fields") else type(sample)(parts)
    return function(sample)
