"""Normalisation within samples."""

import numpy as np
from scipy.stats import rankdata

from bayestwostep.counting.scales import relative_ranks


def test_ranks_within_samples(rng):
    values = rng.integers(5, size=(4, 12)).astype(float)
    values[rng.random(values.shape) < 0.2] = np.nan
    counts = (~np.isnan(values)).sum(1, keepdims=True)
    expected = (rankdata(values, axis=1, nan_policy="omit") - 0.5) / counts
    np.testing.assert_allclose(relative_ranks(values), expected)
