"""How far each stage carries light, in pixels. Plain Python, so that tiles can be sized before numba is loaded."""

GAUSSIAN_RADIUS = 2.5  # deviations
DEMOSAIC_RADIUS, MENON_RADIUS = 2, 8
PROCESSING_RADIUS = 4  # 1 + 2 for the two scales of noise reduction, and 1 for sharpening


def radii(softness: float, motion_blur: float, glare: float, glare_radius: float) -> tuple[int, int, int]:
    """Those of the softness, the motion blur and the glare."""
    return (
        int(GAUSSIAN_RADIUS * float(softness) + 0.5),
        int(motion_blur / 2) + 1 if motion_blur else 0,
        int(GAUSSIAN_RADIUS * float(glare_radius) + 0.5) if glare else 0,
    )
