"""Noise estimators: the benchmark, and the survey of a user's photos."""
