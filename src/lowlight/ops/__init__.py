"""Image arithmetic that several methods share."""
