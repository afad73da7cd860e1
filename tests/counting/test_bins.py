"""Cuts, bins and counts against slow, obvious twins."""

from collections import Counter
from math import log

import numpy as np
import pytest
from simulate import (
    random_codes,
)
from sklearn import metrics as reference

from bayestwostep.arrays import MISSING
from bayestwostep.counting.bins import assign_bins, class_counts
from bayestwostep.counting.cuts import quantile_cuts
from bayestwostep.counting.information import mutual_information
from bayestwostep.counting.mdl_cuts import mdl_cuts


@pytest.mark.parametrize("samples", [1, 7, 40, 600])
@pytest.mark.parametrize("bins", [2, 3, 10])
def test_quantile_bins(rng, samples, bins):
    values = rng.normal(size=(7, samples))
    values[1, rng.random(samples) < 0.3] = np.nan
    values[2] = np.abs(values[2]) * (rng.random(samples) < 0.1)
    values[3] *= rng.random(samples) < 0.1
    values[4], values[5], values[6] = 3, np.nan, np.minimum(values[6], -1)
    cuts = quantile_cuts(values, bins)
    for row, own, codes in zip(values, cuts, assign_bins(values, cuts)):
        present = row[~np.isnan(row)]
        assert list(codes) == [MISSING if np.isnan(v) else (own < v).sum() for v in row]
        sizes, distinct = np.bincount(codes[codes != MISSING]), len(set(present))
        assert sizes.all() and min(distinct, bins - 1) <= len(sizes) <= bins
        if distinct == len(present) > 0:
            assert np.ptp(sizes) <= 1
        if bins > 2 and (present == 0).mean() > 0.5 if len(present) else False:
            assert set(row[codes == codes[row == 0][0]]) == {0}


def slow_mdl(pairs):
    def entropy(part):
        return -sum(
            n / len(part) * log(n / len(part)) for n in Counter(c for _, c in part).values()
        )

    def kinds(part):
        return len({c for _, c in part})

    def cost(i):
        return i * entropy(pairs[:i]) + (len(pairs) - i) * entropy(pairs[i:])

    places = [i for i in range(1, len(pairs)) if pairs[i - 1][0] < pairs[i][0]]
    if not places:
        return []
    best = min(places, key=lambda i: round(cost(i), 9))
    left, right = pairs[:best], pairs[best:]
    delta = log(3 ** kinds(pairs) - 2) - kinds(pairs) * entropy(pairs)
    delta += kinds(left) * entropy(left) + kinds(right) * entropy(right)
    if len(pairs) * entropy(pairs) - cost(best) <= log(len(pairs) - 1) + delta + 1e-9:
        return []
    return [*slow_mdl(left), (left[-1][0] + right[0][0]) / 2, *slow_mdl(right)]


def test_mdl_cuts(rng):
    labels = np.arange(90) % 3
    values = (rng.normal(size=(8, 90)) + np.arange(8)[:, None] * labels / 2).round(1)
    values[rng.random(values.shape) < 0.1] = np.nan
    found = [list(row[row < np.inf]) for row in mdl_cuts(values, labels, 3, 30)]
    assert found == [
        slow_mdl(sorted(p for p in zip(row, labels) if p[0] == p[0])) for row in values
    ]
    assert max(map(len, found)) >= 2


def test_counts_and_mutual_information(rng):
    codes, labels = random_codes(rng)
    expected = [
        reference.mutual_info_score(row[row != MISSING], labels[row != MISSING]) for row in codes
    ]
    np.testing.assert_allclose(
        mutual_information(class_counts(codes, 3, labels, 3)), expected, atol=1e-12
    )
