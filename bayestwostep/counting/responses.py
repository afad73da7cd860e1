"""A graded outcome as one number for each sample, which features are then correlated with."""

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.scales import rank_scores
from bayestwostep.counting.strata import centred_within, members_of
from bayestwostep.counting.survival import martingale_residuals
from bayestwostep.data.outcome import Continuous, Survival

_NO_VARIANCE = 1e-9  # but for rounding


def response_of(outcome: Continuous | Survival, strata: Ints | None) -> Floats:
    """Normal scores or martingale residuals, with mean 0 in each stratum and variance 1."""
    if isinstance(outcome, Continuous):
        return standardised(rank_scores(outcome.values), strata)
    residuals = np.empty(len(outcome.times))
    for members in members_of(strata, len(residuals)):
        residuals[members] = martingale_residuals(outcome.subset(members))
    return standardised(residuals, strata)


def standardised(values: Floats, strata: Ints | None) -> Floats:
    """Along the last axis. A constant becomes 0."""
    if strata is None:
        centred = values - values.mean(axis=-1, keepdims=True)
    else:
        centred = centred_within(values.reshape(-1, len(strata)), strata).reshape(values.shape)
    deviations = np.sqrt((centred**2).mean(axis=-1, keepdims=True))
    scaled: Floats = centred / np.where(deviations > _NO_VARIANCE, deviations, np.inf)
    return scaled
