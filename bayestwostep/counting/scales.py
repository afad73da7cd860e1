"""Between a quantity's own values and the normal scores of their ranks."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import Floats, Numbers, as_floats

_EXACT_SCORES = 1000  # in each tail, which leave an error under 0.0001
_KNOTS = 64  # at equal steps of the normal score, which they then give to within 0.02


@dataclass(frozen=True)
class Scale:
    """Rising values and their normal scores. Between them it is linear."""

    values: tuple[float, ...]
    scores: tuple[float, ...]

    @staticmethod
    def through(values: Floats, scores: Floats) -> "Scale":
        distinct, firsts = np.unique(values, return_index=True)
        rising = scores[firsts]
        knots = np.unique(np.searchsorted(rising, np.linspace(rising[0], rising[-1], _KNOTS)))
        return Scale(tuple(distinct[knots].tolist()), tuple(rising[knots].round(9).tolist()))

    def score_of(self, values: Numbers) -> Floats:
        return np.interp(as_floats(values), self.values, self.scores)

    def value_of(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.values)


def rank_scores(values: Floats) -> Floats:
    """The normal score of each value's rank, with ties averaged: (samples,)."""
    _, numbers, sizes = np.unique(values, return_inverse=True, return_counts=True)
    of_distinct: Floats = _scores_of_half_ranks(len(values)).take(2 * sizes.cumsum() - sizes)
    return of_distinct.take(numbers)


@lru_cache(maxsize=64)
def _scores_of_half_ranks(count: int) -> Floats:
    """The normal quantile of j / 2N for each j; exact in the tails, and interpolated between."""
    steps = np.arange(2 * count)
    knots = np.unique(np.geomspace(1, count, _EXACT_SCORES).round())
    lower = np.array([NormalDist().inv_cdf(knot / (2 * count)) for knot in knots.tolist()])
    scores: Floats = np.interp(
        steps, np.r_[knots, 2 * count - knots[::-1]], np.r_[lower, -lower[::-1]]
    )
    return scores
