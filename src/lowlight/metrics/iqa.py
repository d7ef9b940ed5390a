"""Any metric of pyiqa. The `iqa` extra installs its dependencies."""

import contextlib
import functools
import io
import warnings
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any

import numpy as np

from ..data import catalogue
from ..support.arrays import check_image
from ..support.errors import UserError, out_of_memory
from ..support.wording import size_of
from .planes import check_pair

INSTALL = "install the [iqa] extra and pyiqa, in the two steps that docs/guide/install.md gives"


def configurations() -> Mapping[str, Mapping[str, Any]]:
    """pyiqa's table of metrics, or nothing where it is not installed."""
    if find_spec("pyiqa") is None:
        return {}
    from pyiqa.default_model_configs import DEFAULT_CONFIGS

    return DEFAULT_CONFIGS


@functools.cache
def load(name: str, device: str) -> Callable[..., Any]:
    """pyiqa's network. NIQE's model comes from the data home; pyiqa itself downloads the weights of others."""
    import pyiqa

    from ..support.tensors import seeded

    options = {}
    if name == "niqe":
        options["pretrained_model_path"] = str(catalogue.require("niqe") / "modelparameters.mat")
    try:
        with contextlib.redirect_stdout(io.StringIO()), seeded(0):  # it announces every load among our results
            return pyiqa.create_metric(name, device=device, **options)
    except OSError as error:
        raise UserError(f"pyiqa could not get the weights of {name} ({error}): run once with a network") from error


def score(name: str, device: str, image: np.ndarray, reference: np.ndarray | None = None) -> float:
    """One image's score. Where the metric is undefined (too small or flat an image) it is an error, never NaN."""
    from ..support.tensors import to_tensor

    if reference is None:
        check_image(image)
    else:
        check_pair(image, reference)
    network = load(name, device)
    batches = [
        to_tensor(one, device).expand(-1, 3, -1, -1).contiguous() for one in (image, reference) if one is not None
    ]
    undefined = f"{name} is undefined for this {size_of(image.shape)} image, which may be too small or flat"
    try:
        with warnings.catch_warnings(action="ignore"):  # they come with a NaN, which is reported below
            value = float(network(*batches))
    except (AssertionError, RuntimeError) as error:
        if out_of_memory(error):
            raise
        first_line = str(error).partition("\n")[0]
        raise UserError(f"{undefined}: {first_line}") from error
    if not np.isfinite(value):
        raise UserError(undefined)
    return value
