"""The benchmarks that train: the two papers' experiments, and how well synthetic data transfers to real photos."""
