"""NAI2: denoise first, then brighten by interpolating the illumination. It trains without references."""
