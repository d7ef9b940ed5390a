"""Every metric by name, with its direction and what it is compared against."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..support.arrays import check_image, convert
from ..support.errors import UserError, unknown_name
from . import iqa
from .entropy import de
from .fidelity import psnr, psnr_gtmean
from .lightness_order import loe
from .local_contrast import eme
from .structure import ssim, ssim_luma


@dataclass(frozen=True)
class Metric:
    """A metric, with how to call it and how to read it.

    Args:
        name: Its column in the benchmarks' files.
        function: It takes the enhanced image and then, if `needs` names one, the reference or the dark input.
        needs: "reference", "input" or None.
        higher_is_better: Its direction.
        digits: The decimals that are worth printing.
        note: What it measures, in a phrase.

    Examples:
        >>> from lowlight.metrics import METRICS
        >>> METRICS["loe"].needs, METRICS["loe"].higher_is_better
        ('input', False)
    """

    name: str
    function: Callable[..., float]
    needs: Literal["reference", "input"] | None
    higher_is_better: bool
    digits: int  # the decimals worth printing
    note: str

    @property
    def arrow(self) -> str:
        """`↑` if higher is better, and otherwise `↓`."""
        return "↑" if self.higher_is_better else "↓"

    @property
    def legend(self) -> str:
        """A sentence for whoever meets its name in a table."""
        return f"{self.name}: {self.note}; {'higher' if self.higher_is_better else 'lower'} is better."

    def score(self, output: np.ndarray, *, dark: np.ndarray, reference: np.ndarray | None = None) -> float:
        """Score an enhancer's output as the benchmarks do: with every image rounded to 8 bits first.

        Args:
            output: An H×W or H×W×3 RGB array of uint8, uint16 or floats on 0..1.
            dark: The enhancer's input, of the same shape.
            reference: The true image, of the same shape, if there is one.

        Returns:
            The score, in the metric's own unit.

        Raises:
            UserError: The metric needs a reference and there is none, or the images cannot be compared.

        Examples:
            >>> import numpy as np
            >>> from lowlight.metrics import METRICS
            >>> dark, output, reference = (np.full((8, 8), level) for level in (0.0, 0.2, 0.4))
            >>> round(METRICS["psnr"].score(output, dark=dark, reference=reference), 2)
            13.98
        """
        images = [output]
        if self.needs == "input":
            images.append(dark)
        elif self.needs == "reference":
            if reference is None:
                raise UserError(f"{self.name} needs a reference image: use a paired dataset")
            images.append(reference)
        for image in images:
            check_image(image)
        return self.function(*(convert(image, np.uint8) for image in images))


# fmt: off
METRICS = {metric.name: metric for metric in (
    Metric("psnr", psnr, "reference", True, 2, "peak signal-to-noise ratio to the reference, in dB, over RGB"),
    Metric("ssim", ssim, "reference", True, 3, "structural similarity to the reference, the mean over R, G and B"),
    Metric("ssim_luma", ssim_luma, "reference", True, 3, "SSIM of the luma, which is blind to colour noise"),
    Metric("psnr_gtmean", psnr_gtmean, "reference", True, 2, "PSNR after taking the brightness from the reference"),
    Metric("loe", loe, "input", False, 1, "lightness order error: points that swap order since the dark input"),
    Metric("eme", eme, None, True, 1, "contrast within 8×8 blocks, which noise also raises"),
    Metric("de", de, None, True, 3, "entropy of the grey histogram, in bits"),
)}
"""The built-in metrics, by name."""
# fmt: on
_PYIQA_NOTES = {
    "lpips": "perceptual distance from the reference in AlexNet's features, by pyiqa",
    "lpips-vgg": "perceptual distance from the reference in VGG-16's features, by pyiqa",
    "niqe": "distance from the statistics of natural photos, by pyiqa",
    "fsim": "similarity to the reference in edges and phase, by pyiqa",
}


def get_metric(name: str, *, device: str = "cpu") -> Metric:
    """Find a metric by its name.

    Args:
        name: A key of `METRICS`, or else the name of one of pyiqa's metrics, such as "niqe" or "lpips".
        device: Where pyiqa's metric runs: "cpu", "cuda" or "cuda:N". The built-in ones always run on the CPU.

    Returns:
        The metric. One of pyiqa's is already loaded, so that missing weights are noticed before any work is done.

    Raises:
        UserError: The name is unknown, or pyiqa or its weights are missing.

    Examples:
        >>> from lowlight.metrics import get_metric
        >>> get_metric("de").legend
        'de: entropy of the grey histogram, in bits; higher is better.'
    """
    if name in METRICS:
        return METRICS[name]
    known = iqa.configurations()
    if not known:
        raise UserError(f"the metric {name!r} is not built in ({', '.join(METRICS)}): for pyiqa's, {iqa.INSTALL}")
    if name not in known:
        raise unknown_name("metric", name, [*METRICS, *sorted(known.keys() - METRICS.keys())])
    iqa.load(name, device)
    paired, lower = known[name]["metric_mode"] == "FR", known[name].get("lower_better", False)
    function = functools.partial(iqa.score, name, device)
    note = _PYIQA_NOTES.get(name, f"pyiqa's metric of that name, {'with' if paired else 'without'} the reference")
    return Metric(name, function, "reference" if paired else None, not lower, 3, note)
