"""The metrics of one set of class predictions."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.auc import area_under_curve, average_precision
from bayestwostep.counting.concordance import Statistic
from bayestwostep.counting.strata import balancing_weights
from bayestwostep.data.outcomes.class_calibration import ClassPrediction

_NEARLY_ZERO = 1e-9  # a weight that is left over from a subtraction


class Key(NamedTuple):
    metric: str
    label: int | None = None  # the class, or None for overall


def measure(
    labels: Ints, prediction: ClassPrediction, weights: Floats, positive: int | None
) -> dict[Key, Statistic]:
    """Overall sensitivity, specificity and both AUCs are the positive class's, or else a mean."""
    classes, calls = np.arange(len(prediction.probabilities)), prediction.calls
    in_class = labels == classes[:, None]
    ranked = list(zip(prediction.ranking_scores, in_class))
    by_class = {
        "auc": [area_under_curve(*one, weights) for one in ranked],
        "pr_auc": [average_precision(*one, weights) for one in ranked],
        "sensitivity": [Statistic.of_mean(calls == c, weights * in_class[c]) for c in classes],
        "specificity": [Statistic.of_mean(calls != c, weights * ~in_class[c]) for c in classes],
    }
    balanced = Statistic.averaged(by_class["sensitivity"])
    result = {
        Key("accuracy"): Statistic.of_mean(calls == labels, weights),
        Key("balanced_accuracy"): balanced,
    }
    for name, own in by_class.items():
        result[Key(name)] = Statistic.averaged(own) if positive is None else own[positive]
    result[Key("mcc")] = balanced._replace(**_matthews(labels, calls, weights, len(classes)))
    for name, chances in (
        ("brier", prediction.probabilities),
        ("brier_uncalibrated", prediction.uncalibrated),
    ):
        if chances is not None:  # summed over the classes; for two, the usual half of that
            errors = ((chances - in_class) ** 2).sum(axis=0) / (2 if len(classes) == 2 else 1)
            result[Key(name)] = Statistic.of_mean(errors, weights)
    for name, own in by_class.items():
        result |= {Key(name, label): statistic for label, statistic in enumerate(own)}
    return result


def _matthews(labels: Ints, calls: Ints, weights: Floats, classes: int) -> dict[str, Any]:
    """The value and influence of Gorodkin's form, for any number of classes. One call gives 0."""
    shares, is_right = weights / weights.sum(), calls == labels
    actual, called = (np.bincount(own, shares, classes) for own in (labels, calls))
    of_actual, of_called = 1 - actual @ actual, 1 - called @ called
    if min(of_actual, of_called) < _NEARLY_ZERO:
        return {"value": 0.0, "influence": np.zeros(len(labels))}
    deviations = math.sqrt(of_actual * of_called)
    value = (is_right @ shares - actual @ called) / deviations
    slopes = (is_right - actual[calls] - called[labels]) / deviations
    slopes += value * (actual[labels] / of_actual + called[calls] / of_called)
    return {"value": float(value), "influence": (slopes - slopes @ shares) * shares}


def balanced_accuracy(labels: Ints, calls: Ints, batches: Ints | None = None) -> float:
    weights = balancing_weights(labels, batches)
    sizes, hits = np.bincount(labels), np.bincount(labels, weights * (calls == labels))
    return float(np.mean(hits[sizes > 0] / sizes[sizes > 0]))


def stability(panels: Sequence[Sequence[str]], features: int) -> float:
    """Nogueira's index: 1 if every fold chooses one panel, 0 if folds agree only by chance."""
    chosen = Counter(marker for panel in panels for marker in panel)
    shares = np.array(sorted(chosen.values())) / len(panels)
    variance = (shares * (1 - shares)).sum() * len(panels) / (len(panels) - 1)
    mean_size = shares.sum()
    variance_by_chance = mean_size * (1 - mean_size / features)
    return float(1 - variance / variance_by_chance) if variance_by_chance > _NEARLY_ZERO else 1.0
