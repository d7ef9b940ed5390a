import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

from lowlight.baselines.enhance.planes import gradient, gradient_adjoint
from lowlight.baselines.enhance.solver import solve


def difference_matrix(height, width):
    def along(side):
        return sparse.diags_array(1.0 * (np.arange(side) < side - 1)) @ (np.eye(side, k=1) - np.eye(side))

    down, across = (along(height), sparse.eye_array(width)), (sparse.eye_array(height), along(width))
    return sparse.vstack([sparse.kron(*down), sparse.kron(*across)])


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (8, 1), (23, 31)])
@pytest.mark.parametrize("decades", [0, 3, 6])
def test_matches_a_direct_solve(shape, decades):
    random = np.random.default_rng(decades)
    fidelity, target = random.uniform(0.1, 1, (2, *shape))
    smoothness = 10 ** random.uniform(-1, decades, (2, *shape))
    d = difference_matrix(*shape)
    matrix = sparse.diags_array(fidelity.ravel()) + d.T @ sparse.diags_array(smoothness.ravel()) @ d
    expected = spsolve(sparse.csc_array(matrix), target.ravel()).reshape(shape)
    np.testing.assert_allclose(solve(fidelity, smoothness, target, start=target), expected, atol=2e-3)


def test_a_singular_system_of_zeros_gives_zeros():
    assert not solve(0, 1, np.zeros((5, 6)), start=np.ones((5, 6))).any()


def test_gradient_and_its_adjoint_are_the_matrix():
    random = np.random.default_rng(0)
    plane, field, d = random.random((5, 7)), random.random((2, 5, 7)), difference_matrix(5, 7)
    np.testing.assert_allclose(gradient(plane).ravel(), d @ plane.ravel())
    np.testing.assert_allclose(gradient_adjoint(field).ravel(), d.T @ field.ravel())
