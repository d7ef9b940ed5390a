"""The guided filter (He, Sun and Tang 2013)."""

import cv2
import numpy as np


def guided_filter(guide: np.ndarray, source: np.ndarray, *, radius: int, eps: float) -> np.ndarray:
    """Smooth `source` (H×W or H×W×C) while keeping the edges of `guide` (H×W). The result is float32.

    In each window of side 2·radius + 1, mirrored at the borders, the source is fitted as a·guide + b with a ridge
    penalty `eps` on a; each pixel takes the mean of its windows' fits.
    """
    if source.ndim == 3:
        planes = [guided_filter(guide, plane, radius=radius, eps=eps) for plane in source.transpose(2, 0, 1)]
        return np.stack(planes, axis=2)

    def mean(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(plane, (2 * radius + 1, 2 * radius + 1), borderType=cv2.BORDER_REFLECT)

    guide, source = (np.ascontiguousarray(plane, np.float32) for plane in (guide, source))
    guide_mean, source_mean = mean(guide), mean(source)
    variance = np.maximum(mean(guide * guide) - guide_mean**2, 0)
    slope = (mean(guide * source) - guide_mean * source_mean) / (variance + eps)
    return mean(slope) * guide + mean(source_mean - slope * guide_mean)
