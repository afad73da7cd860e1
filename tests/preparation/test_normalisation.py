"""Normalisation within samples."""

import numpy as np
import pytest
from scipy.stats import rankdata
from simulate import dataset

from bayestwostep.counting.scales import relative_ranks
from bayestwostep.preparation.housekeeping import fit_housekeeping


@pytest.mark.parametrize("levels", [1, 5, 10**9])
def test_ranks_within_samples(rng, levels):
    values = rng.integers(levels, size=(12, 4)).astype(float).T
    values[rng.random(values.shape) < 0.2] = np.nan
    counts = (~np.isnan(values)).sum(1, keepdims=True)
    expected = (rankdata(values, axis=1, nan_policy="omit") - 0.5) / counts
    np.testing.assert_allclose(relative_ranks(values), expected)


def test_housekeeping_genes_vary_least_over_the_samples_that_detect_them(rng):
    values = rng.lognormal(rng.uniform(0, 9, (40, 1)), rng.uniform(0.1, 1, (40, 1)), (40, 30))
    values[np.arange(40), rng.integers(30, size=40)] = 0
    relative = np.ma.log(values) - np.log(values.mean(axis=0))
    (fitted,) = fit_housekeeping(dataset(values, np.arange(30) % 2), ("auto",), ())
    assert set(fitted.over) == {f"g{row}" for row in relative.var(axis=1).argsort()[:5]}
