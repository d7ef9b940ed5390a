"""Errors, safe file writing, progress, executors and devices: what every other part stands on."""
