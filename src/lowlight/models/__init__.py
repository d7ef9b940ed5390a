"""The two papers' methods and our own: networks, losses, training and shipped weights."""
