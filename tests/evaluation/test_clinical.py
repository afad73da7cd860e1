"""The expected figures are R's: pROC's ci.auc and roc.test, prop.test, and glm."""

import numpy as np
import pytest

from bayestwostep.counting.auc import area_under_curve
from bayestwostep.counting.concordance import Statistic
from bayestwostep.evaluation.class_results import calibration_line
from bayestwostep.evaluation.intervals import Z, estimate_of

ARE_CASES = np.arange(20) < 9
CHANCES = np.array([18, 16, 16, 14, 12, 11, 8, 6, 6, 16, 12, 10, 8, 6, 6, 4, 4, 2, 2, 1]) / 20
RIVAL = np.array([5, 9, 3, 7, 2, 6, 8, 1, 4, 6, 2, 7, 3, 5, 1, 4, 2, 3, 6, 1]) / 10


def locked(statistic):
    return estimate_of([statistic], [np.arange(20)], 1, (0, 1))


def test_the_variance_of_an_auc_is_delongs():
    """DeLong divides each class's sum of squares by n - 1, and the jackknife by n."""
    auc = area_under_curve(CHANCES, ARE_CASES)
    gain = auc.less(area_under_curve(RIVAL, ARE_CASES))
    for own, expected in ((auc, (0.6174934, 0.9986682)), (gain, (-0.1090565, 0.4221878))):
        half = Z * np.sqrt(own.influence**2 @ np.where(ARE_CASES, 9 / 8, 11 / 10))
        assert (own.value - half, own.value + half) == pytest.approx(expected)


def test_a_locked_proportion_gets_wilsons_interval():
    sensitivity = locked(Statistic.of_mean(CHANCES > 0.5, 1.0 * ARE_CASES))
    assert (sensitivity.low, sensitivity.high) == pytest.approx((0.3542021, 0.8794162))


def test_the_calibration_line_is_a_logistic_regression():
    line = calibration_line(CHANCES, ARE_CASES, np.ones(20))
    assert line["calibration_slope"].value == pytest.approx(1.0844389)
    assert line["calibration_intercept"].value == pytest.approx(0.02756116)


def test_perfect_separation_leaves_doubt_and_has_no_slope():
    chances = np.where(ARE_CASES, 0.8, 0.3)
    assert 0.7 < locked(area_under_curve(chances, ARE_CASES)).low < 0.9
    assert "calibration_slope" not in calibration_line(chances, ARE_CASES, np.ones(20))
