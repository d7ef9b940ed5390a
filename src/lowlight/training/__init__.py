"""The one training loop, its data, checkpoints and weights files. It knows no model."""
