"""Progressive Retinex: two pointwise networks refine each other's estimates of illumination and noise."""
