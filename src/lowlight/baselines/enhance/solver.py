"""The one linear solver of the variational methods.

Each of their steps minimises a weighted fit plus weighted squared differences, which is the five-point system
(diag(fidelity) + Dᵀ·diag(smoothness)·D)·u = target. It is solved by conjugate gradients, preconditioned by the
modified incomplete Cholesky factor (Gustafsson 1978).
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from ...support.compiling import compiled

TOLERANCE = 1e-4
MAX_STEPS = 2000
MIN_FIDELITY = 1e-12  # keeps the system definite on a black frame


def solve(fidelity: ArrayLike, smoothness: ArrayLike, target: np.ndarray, *, start: np.ndarray) -> np.ndarray:
    """The H×W float32 solution, from a first guess. `smoothness` broadcasts to 2×H×W, as `gradient` is laid out."""
    height, width = target.shape
    # A border of unconnected cells spares the kernels every test for an edge.
    own, down, across = np.zeros((3, height + 2, width + 2), np.float32)
    own[1:-1, 1:-1] = fidelity
    weights = np.broadcast_to(smoothness, (2, height, width))
    down[1:-2, 1:-1], across[1:-1, 1:-2] = weights[0, :-1], weights[1, :, :-1]
    solution, residual = np.zeros((2, height + 2, width + 2))
    solution[1:-1, 1:-1], residual[1:-1, 1:-1] = start, target
    _conjugate_gradients(np.maximum(own, MIN_FIDELITY, out=own), down, across, solution, residual)
    return solution[1:-1, 1:-1].astype(np.float32)


@compiled
def _conjugate_gradients(
    own: np.ndarray, down: np.ndarray, across: np.ndarray, solution: np.ndarray, residual: np.ndarray
) -> None:
    """Improve `solution` in place. `residual` comes in as the target."""
    pivots = _inverse_pivots(own, down, across)
    direction, work = np.zeros(own.shape), np.zeros(own.shape)
    # r·M⁻¹·r stands for the squared error in the system's own norm, and the same form of the target for the solution's.
    goal = TOLERANCE**2 * _precondition(pivots, down, across, residual, work)
    if goal == 0:
        solution[:] = 0
        return
    _multiply(own, down, across, solution, work)
    residual -= work
    previous = 1.0
    x, r, d, w = solution.reshape(-1), residual.reshape(-1), direction.reshape(-1), work.reshape(-1)
    for _ in range(MAX_STEPS):
        error = _precondition(pivots, down, across, residual, work)
        if error <= goal:
            return
        memory, previous = error / previous, error
        for i in range(len(d)):
            d[i] = w[i] + memory * d[i]
        step = error / _multiply(own, down, across, direction, work)
        for i in range(len(d)):
            x[i] += step * d[i]
            r[i] -= step * w[i]


@njit(fastmath=True)
def _multiply(own: np.ndarray, down: np.ndarray, across: np.ndarray, u: np.ndarray, product: np.ndarray) -> float:
    """product = A·u. Returns u·A·u."""
    energy = 0.0
    for y in range(1, u.shape[0] - 1):
        for x in range(u.shape[1] - 2):
            centre = u[y, x + 1]
            vertical = down[y - 1, x + 1] * (centre - u[y - 1, x + 1]) + down[y, x + 1] * (centre - u[y + 1, x + 1])
            horizontal = across[y, x] * (centre - u[y, x]) + across[y, x + 1] * (centre - u[y, x + 2])
            product[y, x + 1] = own[y, x + 1] * centre + vertical + horizontal
            energy += centre * product[y, x + 1]
    return energy


@njit(fastmath=True)
def _inverse_pivots(own: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Eliminate in raster order, moving the fill-in to the diagonal so that row sums are kept.

    Carrying each row's sum, and not its pivot, avoids a subtraction that would cancel under large weights.
    """
    pivots, passed_on = np.zeros(own.shape), np.zeros(own.shape[1])
    for y in range(1, own.shape[0] - 1):
        for x in range(1, own.shape[1] - 1):
            row_sum = own[y, x] + down[y - 1, x] * passed_on[x] + across[y, x - 1] * passed_on[x - 1]
            pivots[y, x] = 1 / (row_sum + down[y, x] + across[y, x])
            passed_on[x] = row_sum * pivots[y, x]
    return pivots


@njit(fastmath={"contract"})
def _precondition(pivots: np.ndarray, down: np.ndarray, across: np.ndarray, r: np.ndarray, z: np.ndarray) -> float:
    """z = M⁻¹·r, by a sweep down and a sweep up. Returns r·z."""
    height, width = r.shape
    product = 0.0
    for y in range(1, height - 1):
        last = 0.0
        for x in range(1, width - 1):
            # Bracketed so that only one multiply-add waits for the pixel before.
            last = pivots[y, x] * (r[y, x] + down[y - 1, x] * z[y - 1, x]) + (pivots[y, x] * across[y, x - 1]) * last
            z[y, x] = last
    for y in range(height - 2, 0, -1):
        last = 0.0
        for x in range(width - 2, 0, -1):
            last = (z[y, x] + pivots[y, x] * down[y, x] * z[y + 1, x]) + (pivots[y, x] * across[y, x]) * last
            z[y, x] = last
            product += r[y, x] * last
    return product
