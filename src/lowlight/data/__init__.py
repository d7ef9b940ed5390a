"""Image files in and out, folders of them, and the data home."""
