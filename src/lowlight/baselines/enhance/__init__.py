"""Other people's low-light enhancers, one file each, and the filters and solvers that they share."""
