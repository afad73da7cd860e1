"""Roots and maxima of likelihoods in one or two parameters.

Importing scipy.optimize would add a fifth to the time of a small job.
"""

from collections.abc import Callable

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.counting.concordance import Statistic

_NEWTON_STEPS, _SETTLED = 50, 1e-8
_LONGEST_STEP = 2  # in log odds; a longer one may overshoot where the curve is flat
_LEAST_INFORMATION = 1e-9  # of a sample whose probability is 0 or 1


def bisect_logarithm(
    is_too_high: Callable[[Floats], Bools], low: Floats, high: Floats, steps: int
) -> Floats:
    """Where a rising test turns true, for many problems at once. The limits are logarithms."""
    for _ in range(steps):
        middle = (low + high) / 2
        too_high = is_too_high(np.exp(middle))
        low, high = np.where(too_high, low, middle), np.where(too_high, middle, high)
    return np.exp((low + high) / 2)


def logistic_coefficient(
    terms: Floats, offsets: Floats, are_cases: Bools, weights: Floats
) -> Statistic:
    """The coefficient of the last of terms (terms, samples), by Newton's method."""
    coefficients = np.zeros(len(terms))
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh((offsets + coefficients @ terms) / 2)) / 2
        information = terms * (weights * chances * (1 - chances) + _LEAST_INFORMATION) @ terms.T
        influence = np.linalg.solve(information, terms * (weights * (are_cases - chances)))
        step = influence.sum(axis=1)
        coefficients += step / max(np.abs(step).max() / _LONGEST_STEP, 1)
        if np.abs(step).max() < _SETTLED:
            break
    return Statistic(float(coefficients[-1]), influence[-1])
