"""The area under the ROC curve of one measurement, and its interval."""

import numpy as np

from bayestwostep.arrays import Floats

_AREAS = np.linspace(0, 1, 10_001)  # that an interval may end at


def area_under_curve(cases: Floats, controls: Floats) -> float:
    """P(case > control) + P(case = control) / 2: the Mann-Whitney statistic."""
    ordered = np.sort(controls)
    below, not_above = (np.searchsorted(ordered, cases, side) for side in ("left", "right"))
    return float((below + not_above).mean() / (2 * len(controls)))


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
