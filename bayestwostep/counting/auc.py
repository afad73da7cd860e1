"""The area under the ROC curve, and its interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints, Numbers
from bayestwostep.counting.concordance import Statistic, ratio_of_pairs
from bayestwostep.counting.strata import members_of

_AREAS = np.linspace(0, 1, 10_001)  # that an interval may end at
_NEARLY_ZERO = 1e-9  # a weight that is left over from a subtraction


@dataclass(frozen=True, eq=False)
class Roc:
    """The curve of one set of scores, under many weightings of the samples at once.

    It turns only at a case's score, so the controls are added up between those levels.
    """

    is_case: Bools  # (samples,)
    places: Ints  # (samples,) a case's level; a control's slot, which is odd if it is on a level
    cases: Floats  # (levels, weightings)
    controls: Floats  # (2 levels + 1, weightings)

    @staticmethod
    def of(scores: Floats, is_case: Bools, weights: Floats) -> "Roc":
        """`weights` is (weightings, samples)."""
        places, others = np.empty(len(scores), np.intp), scores[~is_case]
        levels, places[is_case] = np.unique(scores[is_case], return_inverse=True)
        places[~is_case] = levels.searchsorted(others) + levels.searchsorted(others, "right")
        slots = 2 * len(levels) + 1
        width = slots + len(levels)
        keys = np.arange(len(weights))[:, None] * width + (places + slots * is_case)
        totals = np.bincount(keys.ravel(), weights.ravel(), len(weights) * width)
        by_place = totals.reshape(-1, width).T.astype(float, copy=False)
        return Roc(is_case, places, by_place[slots:], by_place[:slots])

    @cached_property
    def _controls_below(self) -> Floats:
        """At each level, with ties counting half."""
        below: Floats = self.controls.cumsum(axis=0) - self.controls / 2
        return below[1::2]

    @property
    def area(self) -> Floats:
        """P(case > control) + P(case = control) / 2, for each weighting; NaN without both."""
        pairs = self.cases.sum(axis=0) * self.controls.sum(axis=0)
        return ratio_or_nan((self.cases * self._controls_below).sum(axis=0), pairs)

    @property
    def average_precision(self) -> Floats:
        true, false = (own[::-1].cumsum(axis=0)[::-1] for own in (self.cases, self.controls))
        precision = true / np.maximum(true + false[1::2], _NEARLY_ZERO)
        return ratio_or_nan((self.cases * precision).sum(axis=0), self.cases.sum(axis=0))

    def partners(self) -> tuple[Floats, Floats]:
        """Each sample's opposites under the first weighting: those in the right order, and all."""
        on_slots = np.zeros(len(self.controls))
        on_slots[1::2] = self.cases[:, 0]
        cases_above = on_slots.sum() - (on_slots.cumsum() - on_slots / 2)
        right = cases_above[self.places]
        right[self.is_case] = self._controls_below[self.places[self.is_case], 0]
        return right, np.where(self.is_case, self.controls[:, 0].sum(), on_slots.sum())


def ratio_or_nan(above: Floats, below: Numbers) -> Floats:
    return above / np.where(below > _NEARLY_ZERO, below, np.nan)


def area_under_curve(
    scores: Floats, is_case: Bools, weights: Floats | None = None, strata: Ints | None = None
) -> Statistic:
    """Over the pairs of a case and a control that share a stratum."""
    weights = np.ones(len(scores)) if weights is None else weights
    right, compared = np.zeros((2, len(scores)))
    for members in members_of(strata, len(scores)):
        roc = Roc.of(scores[members], is_case[members], weights[None, members])
        right[members], compared[members] = roc.partners()
    return ratio_of_pairs(right * weights, compared * weights)


def score_interval(area: float, cases: int, controls: int, z: float) -> tuple[float, float]:
    """The true areas A from which this one is within z standard errors (Newcombe 2006, method 5).

    The variance is Hanley and McNeil's, with both sample sizes in its numerator taken as their
    mean. Unlike an interval around the observed variance, this has a width at an area of 1.
    """
    others = (cases + controls) / 2 - 1
    overlap = (1 - _AREAS) / (2 - _AREAS) + _AREAS / (1 + _AREAS)
    variances = _AREAS * (1 - _AREAS) * (1 + others * overlap) / (cases * controls)
    inside = _AREAS[(_AREAS - area) ** 2 <= z**2 * variances]
    return float(inside.min(initial=area)), float(inside.max(initial=area))
