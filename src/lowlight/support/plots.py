"""A matplotlib figure as a file's bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def quiet_glyphs() -> Iterator[None]:
    """No warning for a letter that the font lacks: the tables hold the name in full."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def render(figure: Any, kind: str, **options: Any) -> bytes:
    """As "png" or "pdf". `options` are those of `savefig`."""
    picture = io.BytesIO()
    with quiet_glyphs():
        figure.savefig(picture, format=kind, **options)
    return picture.getvalue()


def to_png(figure: Any, dpi: int = 130, **options: Any) -> bytes:
    return render(figure, "png", dpi=dpi, **options)
