"""The metrics of one set of class predictions, under many weightings of the samples at once.

`weights` is (weightings, samples), and every result has one value per weighting.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.auc import Roc, ratio_or_nan
from bayestwostep.counting.strata import balancing_weights
from bayestwostep.data.outcomes.class_calibration import ClassPrediction

_NEARLY_ZERO = 1e-9  # a weight that is left over from a subtraction


class Key(NamedTuple):
    metric: str
    label: int | None = None  # the class, or None for overall


def _mean_of_known(by_class: Floats) -> Floats:
    """Over the classes, leaving out those that the test set lacks."""
    return ratio_or_nan(np.nansum(by_class, axis=1), (~np.isnan(by_class)).sum(axis=1))


def _brier(probabilities: Floats, truth: Bools, weights: Floats) -> Floats:
    """The squared error summed over classes; for two classes, the usual half of that."""
    errors = ((probabilities - truth) ** 2).sum(axis=0) / (2 if len(truth) == 2 else 1)
    mean: Floats = weights @ errors / weights.sum(axis=1)
    return mean


def _matthews(actual: Floats, called: Floats, hits: Floats) -> Floats:
    """Gorodkin's form for any number of classes, from totals (weightings, classes)."""
    total = actual.sum(axis=1)
    covariance = hits.sum(axis=1) * total - (called * actual).sum(axis=1)
    variances = (total**2 - (called**2).sum(axis=1)) * (total**2 - (actual**2).sum(axis=1))
    correlation: Floats = covariance / np.sqrt(np.maximum(variances, 1e-6))  # 0 if one is constant
    return correlation


def measure(
    labels: Ints, prediction: ClassPrediction, weights: Floats, positive: int | None
) -> dict[Key, Floats]:
    """Overall sensitivity, specificity and both AUCs are the positive class's, or else a mean."""
    classes = np.arange(len(prediction.probabilities))[:, None]
    in_class, called_as = labels == classes, prediction.calls == classes
    actual = weights @ in_class.T
    called = weights @ called_as.T
    hits = weights @ (in_class & called_as).T
    total = weights.sum(axis=1)
    others = total[:, None] - actual
    curves = [Roc.of(*one, weights) for one in zip(prediction.probabilities, in_class)]
    by_class = {
        "auc": np.stack([roc.area for roc in curves], axis=1),
        "pr_auc": np.stack([roc.average_precision for roc in curves], axis=1),
        "sensitivity": ratio_or_nan(hits, actual),
        "specificity": ratio_or_nan(others - (called - hits), others),
    }
    result = {
        Key("accuracy"): hits.sum(axis=1) / total,
        Key("balanced_accuracy"): _mean_of_known(by_class["sensitivity"]),
    }
    for name, values in by_class.items():
        result[Key(name)] = _mean_of_known(values) if positive is None else values[:, positive]
    result[Key("mcc")] = _matthews(actual, called, hits)
    result[Key("brier")] = _brier(prediction.probabilities, in_class, weights)
    if prediction.uncalibrated is not None:
        result[Key("brier_uncalibrated")] = _brier(prediction.uncalibrated, in_class, weights)
    for name, values in by_class.items():
        result |= {Key(name, label): values[:, label] for label in range(len(classes))}
    return result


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
