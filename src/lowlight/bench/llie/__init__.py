"""The benchmark of low-light enhancers."""
