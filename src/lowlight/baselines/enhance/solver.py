"""The one linear solver of the variational methods.

Each of their steps minimises a weighted fit plus weighted squared differences, which is the five-point system
A·u = (diag(fidelity) + Dᵀ·diag(smoothness)·D)·u = target. It is solved by conjugate gradients, preconditioned by the
modified incomplete Cholesky factor M (Gustafsson 1978).

Applying M⁻¹ makes each pixel wait for the ones above it and to its left. Planes are therefore stored by antidiagonals:
no pixel depends on another of its own diagonal, so every loop is vectorised. A border of unconnected cells spares the
loops every test for an edge.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from ...support.compiling import compiled

TOLERANCE = 1e-4
MAX_STEPS = 2000
MIN_FIDELITY = 1e-12  # keeps the system definite on a black frame
BAND = 64  # rows stored at a time, so that those being read stay in the cache

_vectorised = njit(fastmath=True, error_model="numpy")


def solve(fidelity: ArrayLike, smoothness: ArrayLike, target: np.ndarray, *, start: np.ndarray) -> np.ndarray:
    """The H×W float32 solution, from a first guess. `smoothness` broadcasts to 2×H×W, as `gradient` is laid out."""
    height, width = shape = target.shape
    origins, diagonals = _lay_out(height, width)
    planes = np.zeros((7, (height + 2) * (width + 2)), np.float32)
    own, down, across, solution, pivots, direction, work = planes
    weights = np.broadcast_to(np.asarray(smoothness, np.float32), (2, *shape))
    fidelity = np.maximum(fidelity, MIN_FIDELITY, dtype=np.float32)
    for plane, stored in (fidelity, own), (start, solution), (target, work):
        _store(np.broadcast_to(np.asarray(plane, np.float32), shape), origins, stored)
    _store(weights[0, :-1], origins, down)
    _store(weights[1, :, :-1], origins, across)
    # Under large weights the residual's terms nearly cancel, so it alone needs double precision.
    _conjugate_gradients(diagonals, (own, down, across, pivots), solution, work.astype(np.float64), direction, work)
    return _fetch(solution, origins, np.empty(shape, np.float32))


def _lay_out(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Where the pixels are stored: (y, x) lies at origins[y + x] + y.

    Each diagonal also has a row of its length and of the places of its first pixel, of the cell above that and of the
    one to its right. The cells to the left and below follow those two. Unsigned places need no test for a sign.
    """
    numbers = np.arange(height + width + 3)
    first, last = np.maximum(numbers - width - 1, 0), np.minimum(numbers, height + 1)
    zeroth = np.cumsum(last - first + 1) - last - 1  # where each diagonal would meet the top border
    top, inner = first[2:-2] + 1, last[2:-2] - first[2:-2] - 1
    diagonals = np.stack([inner, zeroth[2:-2] + top, zeroth[1:-3] + top - 1, zeroth[3:-1] + top], 1)
    return zeroth[2:] + 1, diagonals.astype(np.uint64)


@compiled
def _store(plane: np.ndarray, origins: np.ndarray, stored: np.ndarray) -> None:
    height, width = plane.shape
    for top in range(0, height, BAND):
        bottom = min(top + BAND, height)
        for number in range(top, bottom + width - 1):
            origin = origins[number]
            for y in range(max(top, number - width + 1), min(bottom, number + 1)):
                stored[np.uint64(origin + y)] = plane[np.uint64(y), np.uint64(number - y)]


@compiled
def _fetch(stored: np.ndarray, origins: np.ndarray, plane: np.ndarray) -> np.ndarray:
    for y in range(plane.shape[0]):
        for x in range(plane.shape[1]):
            plane[y, x] = stored[np.uint64(origins[y + x] + y)]
    return plane


@compiled
def _conjugate_gradients(
    diagonals: np.ndarray, system: Any, solution: np.ndarray, residual: np.ndarray, direction: np.ndarray, z: np.ndarray
) -> None:
    """Improve `solution` in place. `residual` comes in as the target. A step reads the planes only twice."""
    _factorise(diagonals, system, z)
    # r·M⁻¹·r stands for the squared error in the system's own norm, and the same form of the target for the solution's.
    goal = TOLERANCE**2 * _sweep_down(diagonals, system, 0.0, solution, residual, z)
    if goal == 0:
        solution[:] = 0
        return
    error = previous = _sweep_down(diagonals, system, 1.0, solution, residual, z)
    for _ in range(MAX_STEPS):
        if error <= goal:
            return
        step = error / _sweep_up(diagonals, system, z, np.float32(error / previous), direction)
        for i in range(len(solution)):
            solution[i] += step * direction[i]
        previous, error = error, _sweep_down(diagonals, system, step, direction, residual, z)


@_vectorised
def _factorise(diagonals: np.ndarray, system: Any, passed_on: np.ndarray) -> None:
    """Find M's inverse pivots: eliminate in order, moving the fill-in to the diagonal so that row sums are kept.

    Carrying each row's sum, and not its pivot, avoids a subtraction that would cancel under large weights.
    """
    own, down, across, pivots = system
    for number in range(len(diagonals)):
        length, firsts = _diagonal(diagonals, number)
        for n in range(length):
            here, above, left, _, _ = _places(firsts, n)
            row_sum = own[here] + down[above] * passed_on[above] + across[left] * passed_on[left]
            pivots[here] = np.float32(1) / (row_sum + down[here] + across[here])
            passed_on[here] = row_sum * pivots[here]


@_vectorised
def _sweep_down(diagonals: np.ndarray, system: Any, step: float, u: np.ndarray, r: np.ndarray, z: np.ndarray) -> float:
    """r −= step·A·u, and then the first half of z = M⁻¹·r. Returns r·M⁻¹·r."""
    own, down, across, pivots = system
    error = 0.0
    for number in range(len(diagonals)):
        length, firsts = _diagonal(diagonals, number)
        for n in range(length):
            here, above, left, right, below = _places(firsts, n)
            centre = np.float64(u[here])
            vertical = down[above] * (centre - u[above]) + down[here] * (centre - u[below])
            horizontal = across[left] * (centre - u[left]) + across[here] * (centre - u[right])
            r[here] -= step * (own[here] * centre + vertical + horizontal)
        for n in range(length):
            here, above, left, _, _ = _places(firsts, n)
            gathered = np.float32(r[here]) + down[above] * z[above] + across[left] * z[left]
            z[here] = pivots[here] * gathered
            error += gathered * z[here]
    return error


@_vectorised
def _sweep_up(diagonals: np.ndarray, system: Any, z: np.ndarray, memory: np.float32, d: np.ndarray) -> float:
    """The second half of z = M⁻¹·r, and then d = z + memory·d. Returns d·A·d."""
    own, down, across, pivots = system
    energy = 0.0
    for number in range(len(diagonals) - 1, -1, -1):
        length, firsts = _diagonal(diagonals, number)
        last = length - np.uint64(1)  # falling addresses throughout, which a processor can fetch ahead
        for n in range(length):
            here, _, _, right, below = _places(firsts, last - n)
            z[here] += pivots[here] * (down[here] * z[below] + across[here] * z[right])
        for n in range(length):
            here, _, _, right, below = _places(firsts, last - n)
            d[here] = centre = z[here] + memory * d[here]
            vertical, horizontal = centre - d[below], centre - d[right]
            energy += own[here] * centre * centre + down[here] * vertical**2 + across[here] * horizontal**2
    return energy


@njit
def _diagonal(diagonals: np.ndarray, number: int) -> tuple[int, tuple[int, int, int]]:
    """As numbers: a loop that read them from the table each time would not be vectorised."""
    return diagonals[number, 0], (diagonals[number, 1], diagonals[number, 2], diagonals[number, 3])


@njit
def _places(firsts: tuple[int, int, int], n: Any) -> tuple[Any, ...]:
    """Of a diagonal's nth pixel, and of the cells above it, to its left, to its right and below it."""
    here, above, right = firsts
    return here + n, above + n, above + n + np.uint64(1), right + n, right + n + np.uint64(1)
