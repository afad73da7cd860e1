"""The areas under the ROC and precision-recall curves, and an interval for one marker's."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.concordance import Statistic, ratio_of_pairs
from bayestwostep.counting.strata import members_of

_AREAS = np.linspace(0, 1, 10_001)  # that an interval may end at


def _by_level(scores: Floats, is_case: Bools, weights: Floats) -> tuple[Ints, Floats, Floats]:
    """Each sample's place among the distinct scores, and the cases and controls at each."""
    levels = np.unique(scores, return_inverse=True)[1]
    cases, controls = (np.bincount(levels, weights * own) for own in (is_case, ~is_case))
    return levels, cases.astype(float), controls.astype(float)


def area_under_curve(
    scores: Floats, is_case: Bools, weights: Floats | None = None, strata: Ints | None = None
) -> Statistic:
    """P(case > control) + P(case = control) / 2, over the pairs that share a stratum."""
    weights = np.ones(len(scores)) if weights is None else weights
    right, compared = np.zeros((2, len(scores)))
    for members in members_of(strata, len(scores)):
        levels, cases, controls = _by_level(scores[members], is_case[members], weights[members])
        controls_below = (controls.cumsum() - controls / 2)[levels]
        cases_above = cases.sum() - (cases.cumsum() - cases / 2)[levels]
        right[members] = np.where(is_case[members], controls_below, cases_above)
        compared[members] = np.where(is_case[members], controls.sum(), cases.sum())
    return ratio_of_pairs(right * weights, compared * weights)


def average_precision(scores: Floats, is_case: Bools, weights: Floats) -> Statistic:
    """The mean, over the cases, of the share of cases among the samples that score as high."""
    levels, cases, controls = _by_level(scores, is_case, weights)
    true, called = (own[::-1].cumsum()[::-1] for own in (cases, cases + controls))
    called[called == 0] = 1
    precisions = true / called
    mean = Statistic.of_mean(precisions[levels], weights * is_case)
    # A sample also moves the precision of every case that scores no higher.
    of_case, of_control = ((cases * own / called).cumsum() for own in (1 - precisions, -precisions))
    moved = np.where(is_case, of_case[levels], of_control[levels]) * weights / (cases.sum() or 1)
    return mean._replace(influence=mean.influence + moved)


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
