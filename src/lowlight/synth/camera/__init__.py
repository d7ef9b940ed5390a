"""The camera: its settings, and the compiled stages that photograph with them."""

from .modes import mixture
from .presets import CAMERAS, EQ8, GENERIC
from .settings import DEMOSAICS, PATTERNS, RANGES, Camera, Mode, Range

__all__ = ["CAMERAS", "DEMOSAICS", "EQ8", "GENERIC", "PATTERNS", "RANGES", "Camera", "Mode", "Range", "mixture"]
