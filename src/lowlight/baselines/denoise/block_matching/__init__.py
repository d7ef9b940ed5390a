"""BM3D: collaborative filtering of similar blocks (Dabov, Foi, Katkovnik and Egiazarian 2007).

`tiles` is the entry point. It hands pieces of the image to `filtering`, whose kernel finds groups with `matching`.
Both compute on the 8×8 values of `blocks`.
"""
