"""A number as an outcome."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from bayestwostep.arrays import Floats, Index, Ints
from bayestwostep.counting.concordance import Statistic, spearman
from bayestwostep.counting.scales import Scale, rank_scores, standardised
from bayestwostep.data.columns import Columns
from bayestwostep.data.disclosure import FEWEST_PEOPLE, closing_places, people_with
from bayestwostep.data.outcomes.outcome import Outcome
from bayestwostep.data.outcomes.regression import (
    LEAST_SPREAD,
    Regression,
    RegressionScale,
    upper_half,
)
from bayestwostep.records import record, value_record

COVERAGE = 0.9  # of a prediction's interval


@value_record
class ValueScale(RegressionScale):
    scale: Scale
    reach: float  # of the interval, on each side of the score

    def columns(self, scores: Floats, horizon: float | None) -> Columns:
        sides = {"predicted": 0, "low": -self.reach, "high": self.reach}
        return {name: self.scale.value_of(scores + side).tolist() for name, side in sides.items()}


@record
class Continuous(Regression):
    kind, order_metric, high_means = "outcome", "spearman", "higher values"
    marker_columns = "points_to spearman q_value direction p_value"
    # A number says far more of a sample than a class or a censored time, so small gains are real.
    marker_price = Outcome.marker_price / 5

    values: Floats  # (samples,)

    @property
    def quantity(self) -> Floats:
        return self.values

    @property
    def summary(self) -> str:
        return f"{self.column} from {self.values.min():g} to {self.values.max():g}"

    def table(self) -> Columns:
        return {"outcome": self.values.tolist()}

    def subset(self, chosen: Index) -> Self:
        return replace(self, values=self.values[chosen])

    @property
    def codes(self) -> Ints:
        return np.unique(self.values, return_inverse=True)[1]

    @cached_property
    def strata(self) -> Ints:
        return upper_half(self.values).astype(int)

    @property
    def informative(self) -> tuple[int, str]:
        count = len(self.values) - int(np.bincount(self.codes).max())
        return count, f"values of {self.column!r} other than the most common"

    def response(self, batches: Ints | None) -> Floats:
        """Normal scores."""
        return standardised(rank_scores(self.values), batches)

    def agreement(self, scores: Floats, batches: Ints | None) -> Statistic:
        return spearman(self.values, scores, batches)

    def slope(self, unit_scores: Floats, batches: Ints | None) -> float:
        return max(float(unit_scores @ rank_scores(self.values) / len(unit_scores)), LEAST_SPREAD)

    def scale(self, scores: Floats, people: Ints) -> ValueScale:
        """The interval is conformal: a new error is below this quantile of n in 90% of cases."""
        normal = rank_scores(self.values)
        targets = normal - (normal - scores).mean()
        reach = np.quantile(np.abs(targets - scores), COVERAGE, method="weibull")
        scale = _with_tails(self._pooled_scale(targets, people), self.values)
        return ValueScale(scale, float(reach))

    def _pooled_scale(self, targets: Floats, people: Ints) -> Scale:
        """Each knot is the mean of several people's values, and of their scores."""
        codes = self.codes
        ends = closing_places(people_with(codes, people), FEWEST_PEOPLE)
        # A value that enough people share, such as a floor of 0, stays as it is.
        pools = np.searchsorted(ends, codes)
        sizes = np.bincount(pools)
        lowest = np.sort(self.values)[sizes.cumsum() - sizes]
        values = lowest + np.bincount(pools, self.values - lowest[pools]) / sizes
        return Scale.through(values, np.bincount(pools, targets) / sizes)


def _with_tails(scale: Scale, training: Floats) -> Scale:
    """One more knot at each end, as 2 / (n + 1) of new values lie beyond those of training.

    Each continues the last unit of the score. A common extreme is a bound, and so is zero.
    """
    values, scores = list(scale.values), list(scale.scores)
    extremes = training.min(), training.max()
    for end, outwards in ((0, -1), (-1, 1)):
        if np.count_nonzero(training == extremes[end]) < FEWEST_PEOPLE:
            beyond = 2 * values[end] - float(scale.value_of(np.array(scores[end] - outwards)))
            place = 0 if end == 0 else len(values)
            scores.insert(place, scores[end] + outwards)
            values.insert(place, max(beyond, 0) if extremes[0] >= 0 else beyond)
    return Scale(tuple(values), tuple(scores))
