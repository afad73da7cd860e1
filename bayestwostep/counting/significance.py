"""From test statistics to p-values and false discovery rates."""

import math
from functools import cache

import numpy as np

from bayestwostep.arrays import Floats


def chi_square_tail(statistics: Floats, freedom: int) -> Floats:
    """P(X > x) for chi-squared with whole degrees of freedom, by its finite series.

    With h = x / 2, each two further degrees add e^-h h^a / Gamma(a + 1), where a is half of the
    degrees so far. SciPy has this, but importing it takes 0.2 s, a third of a small job.
    """
    half = np.maximum(np.asarray(statistics, float) / 2, np.finfo(float).tiny)
    if freedom % 2:
        tail = np.array(list(map(math.erfc, np.sqrt(half).tolist())))
    else:
        tail = np.zeros(len(half))
    log_half = np.log(half)
    for degrees in range(freedom % 2, freedom, 2):
        tail += np.exp(degrees / 2 * log_half - half - math.lgamma(degrees / 2 + 1))
    tail[tail > 1] = 1  # by rounding
    return tail


@cache
def chi_square_quantile(tail: float, freedom: int) -> float:
    """The x that chi-squared exceeds with this probability, to within a thousandth."""
    surprise = -math.log(tail)
    # Laurent and Massart's upper bound.
    low, high = 0.0, freedom + 2 * math.sqrt(freedom * surprise) + 2 * surprise
    while high - low > 1e-3:
        middle = (low + high) / 2
        if chi_square_tail(np.array([middle]), freedom)[0] > tail:
            low = middle
        else:
            high = middle
    return high


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's: the least false discovery rate at which each would be called."""
    order = np.argsort(p_values)
    rates = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    result = np.empty(len(order))
    result[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return result
