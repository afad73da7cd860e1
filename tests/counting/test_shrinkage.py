"""Posterior shrinkage against a twin that takes one statistic at a time."""

import numpy as np
import pytest
from scipy import stats

from bayestwostep.counting.shrinkage import EM_STEPS, ROOT_GRAIN, posterior_shrinkage


def slow_shrinkage(statistics, freedom):
    inflations = np.array([1, 2, 4, 8, 16, 32, 64])
    densities = [stats.chi2.pdf(x, freedom, scale=inflations) for x in statistics]
    prior = np.full(7, 1 / 7)
    for _ in range(EM_STEPS):
        prior = sum(prior * own / (prior @ own) for own in densities) + 1 / 7
        prior /= len(statistics) + 1
    return [(prior * own) @ (1 - 1 / inflations) / (prior @ own) for own in densities]


@pytest.mark.parametrize(("features", "freedom"), [(1, 1), (8, 4), (60, 1), (60, 2)])
def test_it_is_the_posterior_mean_under_the_fitted_mixture(rng, features, freedom):
    statistics = rng.chisquare(freedom, features) * rng.choice([1, 1, 9], features)
    statistics = (np.ceil(np.sqrt(statistics) / ROOT_GRAIN) * ROOT_GRAIN) ** 2
    found = posterior_shrinkage(statistics, freedom)
    np.testing.assert_allclose(found, slow_shrinkage(statistics, freedom))


def test_the_order_changes_no_bit(rng):
    statistics, order = 2 * rng.chisquare(1, 5000), rng.permutation(5000)
    found = posterior_shrinkage(statistics, 1)
    assert (found[order] == posterior_shrinkage(statistics[order], 1)).all()


def test_a_statistic_is_believed_among_a_few_and_doubted_among_much_noise(rng):
    for others in range(10):
        assert posterior_shrinkage(np.append(12, rng.chisquare(1, others)), 1)[0] > 0.7
    assert posterior_shrinkage(np.append(12, rng.chisquare(1, 3000)), 1)[0] < 0.4


@pytest.mark.parametrize("freedom", [1, 200])
def test_extreme_statistics_leave_it_between_0_and_1(freedom):
    found = posterior_shrinkage(np.array([-1, 0, 1e9]), freedom)
    assert ((found > 0) & (found < 1)).all()
