"""The camera: its settings, and the compiled stages that photograph with them."""

from .modes import mixture
from .presets import CAMERAS, EQ8, GENERIC
from .settings import PATTERNS, RANGES, Camera, Mode, Range

__all__ = ["CAMERAS", "EQ8", "GENERIC", "PATTERNS", "RANGES", "Camera", "Mode", "Range", "mixture"]
