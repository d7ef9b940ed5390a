"""Fit DoRF's curves 50 and 60, and print src/lowlight/synth/fits.py. Needs `toolkit data fetch dorf`.

Each fit is a Bernstein polynomial in √L with rising coefficients, so it is smooth and monotone. A linear program
finds the one whose largest error is least.
"""

import sys

import numpy as np
from scipy.optimize import linprog

from lowlight.synth.curves import bernstein_basis, read_dorf

DEGREE = 39


def fit(light: np.ndarray, brightness: np.ndarray) -> tuple[np.ndarray, float]:
    """The coefficients, and the largest error."""
    root = np.linspace(0, 1, 1000)
    basis, target = bernstein_basis(root, DEGREE), np.interp(root**2, light, brightness)
    error = -np.ones((len(root), 1))
    falls = -np.diff(np.eye(DEGREE + 2)[:-1], axis=0)
    best = linprog(
        np.eye(DEGREE + 2)[-1],
        np.vstack([np.hstack([basis, error]), np.hstack([-basis, error]), falls]),
        np.concatenate([target, -target, np.zeros(DEGREE)]),
        bounds=[(0, 0), *[(0, 1)] * (DEGREE - 1), (1, 1), (0, None)],
    )
    return best.x[:-1], best.x[-1]


if __name__ == "__main__":
    lights, brightnesses = read_dorf()
    print('"""Our fits of two DoRF curves, as Bernstein coefficients in √L. Written by scripts/fit_curves.py."""\n')
    print("FITS = {")
    for number in (50, 60):
        coefficients, worst = fit(lights[number - 1], brightnesses[number - 1])
        print(f"curve {number}: within {255 * worst:.2f} grey levels", file=sys.stderr)
        print(f"    {number}: (")
        for start in range(0, DEGREE + 1, 10):
            print("       " + "".join(f" {abs(value):.6f}," for value in coefficients[start : start + 10]))
        print("    ),")
    print("}  # fmt: skip")
