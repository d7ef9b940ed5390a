"""A matplotlib figure as a file's bytes."""

import io
import warnings
from typing import Any


def to_png(figure: Any, dpi: int = 130, **options: Any) -> bytes:
    """`options` are those of `savefig`."""
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the tables hold the name in full
        figure.savefig(picture, format="png", dpi=dpi, **options)
    return picture.getvalue()
