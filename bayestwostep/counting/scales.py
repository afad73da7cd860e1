"""Between a quantity's own values, its standard scores, and the normal scores of its ranks."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import Floats, Ints, Numbers, as_floats
from bayestwostep.counting.strata import centred_within
from bayestwostep.records import value_record

NORMAL_MAD = NormalDist().inv_cdf(3 / 4)  # the median absolute value of a standard normal
_EXACT_SCORES = 1000  # in each tail, which leave an error under 0.0001
_KNOTS = 64  # at equal steps of the normal score, which they then give to within 0.02


@value_record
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

    def score_above(self, values: Floats) -> Floats:
        """The scores that part these values from all higher ones."""
        return self.score_of(values)

    def value_at(self, scores: Floats) -> Floats:
        """The values that drawn scores stand for: the inverse of `score_above`."""
        return self.value_of(scores)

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


_NO_VARIANCE = 1e-9  # but for rounding
_ROUNDING = 1e-11  # of the largest eigenvalue


def standardised(values: Floats, strata: Ints | None) -> Floats:
    """Along the last axis. A constant becomes 0."""
    if strata is None:
        centred = values - values.mean(axis=-1, keepdims=True)
    else:
        centred = centred_within(values.reshape(-1, len(strata)), strata).reshape(values.shape)
    deviations = np.sqrt((centred**2).mean(axis=-1, keepdims=True))
    scaled: Floats = centred / np.where(deviations > _NO_VARIANCE, deviations, np.inf)
    return scaled


def whitening(rows: Floats, least: float = 0) -> Floats:
    """The matrix W for which `W @ rows` is an orthonormal basis of the rows.

    A direction is left out if its sum of squares is only rounding error, or below `least`.
    """
    squares, directions = np.linalg.eigh(rows @ rows.T)
    kept = squares > max(least, _ROUNDING * squares.max(initial=0))
    return np.asarray((directions[:, kept] / np.sqrt(squares[kept])).T)


def orthonormal(rows: Floats, least: float = 0) -> Floats:
    """A basis of the rows, without the directions that `whitening` leaves out."""
    return whitening(rows, least) @ rows


def relative_ranks(values: Floats) -> Floats:
    """(rank - 1/2) / count within each row, with ties averaged and missing cells passed over.

    SciPy's rankdata goes row by row as soon as one cell is missing.
    """
    values, width = np.ascontiguousarray(values), values.shape[1]
    row_starts = width * np.arange(len(values))[:, None]
    order = (row_starts + np.argsort(values, axis=1)).ravel()  # places in the flattened rows
    ordered = values.take(order)
    starts_tie = np.ones(values.size, bool)
    starts_tie[1:] = ordered[1:] != ordered[:-1]
    starts_tie[::width] = True
    middles = np.tile(np.arange(width) + 1 / 2, len(values))
    if not starts_tie.all():
        starts = np.flatnonzero(starts_tie)
        sizes = np.diff(starts, append=values.size)
        middles = (middles.take(starts) + (sizes - 1) / 2).repeat(sizes)
    ranks, missing = np.empty(values.shape), np.isnan(values)
    ranks.ravel()[order] = middles
    ranks[missing] = np.nan
    ranks /= np.maximum(width - np.count_nonzero(missing, axis=1, keepdims=True), 1)
    return ranks
