"""Weighted sums, and orthonormal rows, against their definitions."""

import numpy as np
import pytest

from bayestwostep.counting.scales import whitening
from bayestwostep.counting.sums import sums


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(), (1,), (3,), (4,), (1, 2), (6, 2)])
def test_sums_of_few_weights_and_of_many(rng, shape, order):
    weights, cells = rng.normal(size=(*shape, 9)), np.asarray(rng.normal(size=(5, 9)), order=order)
    np.testing.assert_allclose(sums(weights, cells), (weights[..., None, :] * cells).sum(axis=-1))


@pytest.mark.parametrize("samples", [12, 100_000])
def test_whitened_rows_span_what_the_singular_vectors_do(rng, samples):
    free = rng.normal(size=(3, samples)) * [[1], [30], [0.1]]
    rows = np.vstack([free, free[0] - free[1], np.zeros(samples)])
    basis = whitening(rows) @ rows
    overlap = basis @ np.linalg.svd(free, full_matrices=False)[2].T
    np.testing.assert_allclose(overlap @ overlap.T, np.eye(3), atol=1e-8)


def test_whitening_leaves_out_a_weak_direction():
    assert len(whitening(np.diag([1, 1e-2, 1e-4]), least=1e-6)) == 2
    assert whitening(np.empty((0, 5))).shape == (0, 0)
