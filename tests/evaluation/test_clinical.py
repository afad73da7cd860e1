"""The expected figures are R's: pROC's ci.auc and roc.test, prop.test, and glm."""

import numpy as np
import pytest
from bayestwostep.evaluation.clinical import delong, textbook_intervals

from bayestwostep.data.outcomes.class_calibration import ClassPrediction
from bayestwostep.evaluation.class_results import calibration_line
from bayestwostep.evaluation.metrics import Key

ARE_CASES = np.arange(20) < 9
CHANCES = np.array([18, 16, 16, 14, 12, 11, 8, 6, 6, 16, 12, 10, 8, 6, 6, 4, 4, 2, 2, 1]) / 20
RIVAL = np.array([5, 9, 3, 7, 2, 6, 8, 1, 4, 6, 2, 7, 3, 5, 1, 4, 2, 3, 6, 1]) / 10


def test_a_locked_model_gets_delong_and_wilson():
    chances = np.stack([1 - CHANCES, CHANCES])
    prediction = ClassPrediction(1 * (CHANCES > 0.5), chances, chances, ())
    found = textbook_intervals(1 * ARE_CASES, prediction, 1)
    auc, sensitivity, gain = (
        found[Key("auc")],
        found[Key("sensitivity")],
        delong(ARE_CASES, CHANCES, RIVAL),
    )
    assert (auc.low, auc.value, auc.high) == pytest.approx((0.6174934, 0.8080808, 0.9986682))
    assert (sensitivity.low, sensitivity.high) == pytest.approx((0.3542021, 0.8794162))
    assert (gain.low, gain.high) == pytest.approx((-0.1090565, 0.4221878))


def test_the_calibration_line_is_a_logistic_regression():
    line = calibration_line(CHANCES, ARE_CASES, np.ones(20))
    assert line["calibration_slope"].value == pytest.approx(1.0844389)
    assert line["calibration_intercept"].value == pytest.approx(0.02756116)


def test_perfect_separation_has_no_delong_interval_and_no_slope():
    chances = np.where(ARE_CASES, 0.8, 0.3)
    assert delong(ARE_CASES, chances) is None
    assert "calibration_slope" not in calibration_line(chances, ARE_CASES, np.ones(20))
