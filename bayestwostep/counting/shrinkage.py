"""Empirical Bayes shrinkage of test statistics, under a prior that is fitted to all of them.

The prior on the effects is a mixture of normals with mean 0, as in Stephens (2017), "False
discovery rates: a new deal". An effect of variance v - 1, in squared standard errors, makes its
statistic v times a chi-squared, and its posterior mean is 1 - 1 / v of what was observed.
"""

import numpy as np

from bayestwostep.arrays import Floats

# From no effect to one that is shrunk by under 2%. Mixtures of neighbours stand for those between.
INFLATIONS = 2.0 ** np.arange(7)
# One imagined feature, spread evenly over the inflations, so that a few real ones rule none out.
PRIOR_FEATURES = 1
EM_STEPS = 200  # a fixed number, so that no rounding decides when to stop
# Roots of statistics are rounded to this, a small part of their standard error of 1. The fit then
# sees only a histogram, which is short for any number of features and the same in any order.
ROOT_GRAIN = 1 / 32


def posterior_shrinkage(statistics: Floats, freedom: int) -> Floats:
    """E[1 - 1 / v | x] for each statistic x, (features,). It is above 0 and below 1.

    The likelihood of v is v^(-freedom / 2) exp(-x / 2v), and its prior is fitted by EM.
    """
    steps = np.rint(np.sqrt(np.maximum(statistics, 0)) / ROOT_GRAIN)
    distinct, places, counts = np.unique(steps, return_inverse=True, return_counts=True)
    rounded = (distinct * ROOT_GRAIN) ** 2
    inflations = INFLATIONS[:, None]
    log_likelihoods = -(freedom * np.log(inflations) + rounded / inflations) / 2
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=0))  # (inflations, distinct)

    prior = np.ones(len(INFLATIONS))  # in proportion
    for _ in range(EM_STEPS):
        expected_features = prior * (likelihoods @ (counts / (prior @ likelihoods)))
        prior = expected_features + PRIOR_FEATURES / len(INFLATIONS)
    shrinkage: Floats = (prior * (1 - 1 / INFLATIONS)) @ likelihoods / (prior @ likelihoods)
    return shrinkage[places]
