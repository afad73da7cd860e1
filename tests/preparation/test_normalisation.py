"""Normalisation within samples."""

import numpy as np
import pytest
from scipy.stats import rankdata

from bayestwostep.counting.scales import relative_ranks


@pytest.mark.parametrize("levels", [1, 5, 10**9])
def test_ranks_within_samples(rng, levels):
    values = rng.integers(levels, size=(12, 4)).astype(float).T
    values[rng.random(values.shape) < 0.2] = np.nan
    counts = (~np.isnan(values)).sum(1, keepdims=True)
    expected = (rankdata(values, axis=1, nan_policy="omit") - 0.5) / counts
    np.testing.assert_allclose(relative_ranks(values), expected)
