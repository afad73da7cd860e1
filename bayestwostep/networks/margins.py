"""A measured variable's own distribution, whatever its parents."""

from functools import cached_property
from itertools import pairwise
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.counting.scales import Scale
from bayestwostep.networks.variables import Variable
from bayestwostep.records import value_record

_USUAL_SCORE = 2  # an outer bin that ends here has its middle near its mean
_EXACT_WHOLES = 2**53  # every double beyond this is whole


@value_record
class Margin(Scale):
    """A scale that also knows how the rows lie on it. Models before version 3 have only a scale."""

    counts: tuple[int, ...]  # of the rows at the first value, between it and the next, at that...
    is_whole: bool
    spread: float | None = None  # the value's rise for each unit of score, unless it is by ranks

    @staticmethod
    def of(values: Floats, scores: Floats) -> "Margin":
        """A value that many rows share lies far from its neighbours' scores, so it is a knot."""
        scale, rising = Scale.through(values, scores), np.sort(values)
        ends = [np.searchsorted(rising, scale.values, side) for side in ("left", "right")]
        counts = np.diff(np.column_stack(ends).ravel())
        is_whole = bool(((values == values.round()) & (abs(values) < _EXACT_WHOLES)).all())
        return Margin(scale.values, scale.scores, tuple(counts.tolist()), is_whole)

    @property
    def rows(self) -> int:
        return sum(self.counts)

    @property
    def _shares(self) -> Floats:
        """Of the rows, below each value and then up to it."""
        shares: Floats = np.cumsum([0, *self.counts]) / self.rows
        return shares

    @cached_property
    def _edges(self) -> Floats:
        """The drawn scores that have `_shares` below them.

        Tied rows share one score, and drawn scores have no ties. These are normal quantiles, moved
        as far as each value's score has been spaced away from its plain normal score.
        """
        plain = self._quantiles((self._shares[:-1] + self._shares[1:]) / 2)
        plain -= np.average(plain, weights=self.counts)
        plain /= np.sqrt(np.average(plain**2, weights=self.counts))
        moves = np.repeat(self.scores - plain[::2], 2)
        edges: Floats = np.maximum.accumulate(self._quantiles(self._shares) + moves)
        return edges

    def score_above(self, values: Floats) -> Floats:
        return np.interp(values, np.repeat(self.values, 2), self._edges)

    def value_at(self, scores: Floats) -> Floats:
        return self.quantile(np.interp(scores, self._edges, self._shares))

    def _quantiles(self, shares: Floats) -> Floats:
        return np.array([NormalDist().inv_cdf(share) for share in self._inside(shares)])

    def _inside(self, shares: Floats) -> Floats:
        return np.clip(shares, 0.5 / self.rows, 1 - 0.5 / self.rows)

    def covariance_of_scores(self, scores: Floats) -> Floats:
        """How the scores of fixed values vary between samples, but for a shift and a stretch.

        That is (min(p, q) - pq) / (phi(y) phi(z)) - 1 - yz / 2 over N, for scores y and z with the
        shares p and q below them. A regression's own errors already hold the shift and the stretch.
        """
        normal = NormalDist()
        shares = self._inside(np.array([normal.cdf(score) for score in scores]))
        scores = self._quantiles(shares)
        densities = np.array([normal.pdf(score) for score in scores])
        of_shares = np.minimum.outer(shares, shares) - np.outer(shares, shares)
        of_scores: Floats = of_shares / np.outer(densities, densities)
        return (of_scores - 1 - np.outer(scores, scores) / 2) / self.rows

    def quantile(self, shares: Floats) -> Floats:
        """The values that have these shares of the rows below them."""
        bounds = self._shares
        values: Floats = np.interp(shares, bounds, np.repeat(self.values, 2))
        if not self.is_whole:
            return values
        # Rounding must not move the rows between two knots on to either.
        part = np.minimum(np.searchsorted(bounds, shares, "right"), len(self.counts)) - 1
        low, high = np.take(self.values, part // 2), np.take(self.values, (part + 1) // 2)
        least, most = np.minimum(low + 1, high), np.maximum(high - 1, low)
        whole: Floats = np.clip(values.round(), least, most)
        return whole


def values_of_scores(scale: Scale, scores: Floats, population: Floats) -> Floats:
    """The values that drawn scores stand for. `population` is a sorted sample of such scores.

    Each takes the value of the same rank, as drawn scores have no ties and need not be normal.
    """
    if not isinstance(scale, Margin):
        return scale.value_of(scores)
    shares = (np.arange(len(population)) + 0.5) / len(population)
    return scale.quantile(np.interp(scores, population, shares))


def values_of_bins(variable: Variable) -> tuple[tuple[str, float], ...]:
    """Each bin's label, with the middle of the bin. Without a scale, the outer bins have no end."""
    if variable.cuts is None:
        return ()
    if not variable.cuts:
        return ((variable.states[0], 0.0),)
    cuts, least, most = variable.cuts, -np.inf, np.inf
    if scale := variable.scale:
        least, most = scale.value_of(np.array([-_USUAL_SCORE, _USUAL_SCORE])).tolist()
        least, most = min(least, cuts[0]), most if most > cuts[-1] else scale.values[-1]
    middles = ((low + high) / 2 for low, high in pairwise([least, *cuts, most]))
    return tuple(zip(variable.states, middles))
