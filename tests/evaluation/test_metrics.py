"""Metrics against scikit-learn's."""

import numpy as np
import pytest
from simulate import (
    metric,
    save,
    study,
)
from sklearn import metrics as reference

from bayestwostep.data.outcomes.class_calibration import ClassPrediction, softmax
from bayestwostep.evaluation.metrics import measure, stability


@pytest.mark.parametrize("classes", [2, 4])
def test_metrics(rng, classes):
    labels, weights = np.arange(40) % classes, rng.exponential(size=40)
    chances = softmax(rng.integers(3, size=(classes, 40)) + np.eye(classes)[labels].T)
    calls, tied = chances.argmax(0), chances[1].round(12)  # rounding must break no tie
    found = measure(labels, ClassPrediction(calls, chances, 0 * chances + 1, ()), weights, None)
    given = {"sample_weight": weights}
    expected = {
        ("accuracy", None): reference.accuracy_score(labels, calls, **given),
        ("balanced_accuracy", None): reference.balanced_accuracy_score(labels, calls, **given),
        ("mcc", None): reference.matthews_corrcoef(labels, calls, **given),
        ("brier", None): reference.brier_score_loss(labels, chances.T, **given),
        ("auc", 1): reference.roc_auc_score(labels == 1, tied, **given),
        ("pr_auc", 1): reference.average_precision_score(labels == 1, tied, **given),
        ("specificity", 1): reference.recall_score(labels != 1, calls != 1, **given),
    }
    assert {key: found[key].value for key in expected} == pytest.approx(expected)


def test_stability_runs_from_chance_to_one(rng):
    assert stability([np.arange(5)] * 4, 100) == 1
    assert abs(stability([rng.choice(100, 20, replace=False) for _ in range(30)], 100)) < 0.03


def test_positive_class(sh):
    save(study(effect=0.8).replace({"c0": "case", "c1": "control"}), sh.folder / "d.tsv")
    for option, name in (("", "case"), ("--positive Control", "control")):
        ran = sh(f"b2s evaluate d.tsv {option}")
        assert metric(ran, "pr_auc") == metric(ran, "pr_auc", label=name)
