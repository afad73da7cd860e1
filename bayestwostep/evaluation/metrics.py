"""Figures of merit for one set of predictions, under many weightings of the samples at once.

`weights` is (weightings, samples), and every result has one value per weighting.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints, Numbers
from bayestwostep.counting.strata import balancing_weights
from bayestwostep.panels.prediction import Prediction

_NEARLY_ZERO = 1e-9  # a weight that is left over from a subtraction


class Key(NamedTuple):
    metric: str
    label: int | None = None  # the class, or None for overall


def _ratio(above: Floats, below: Numbers) -> Floats:
    return above / np.where(below > _NEARLY_ZERO, below, np.nan)


def _mean_of_known(by_class: Floats) -> Floats:
    """Over the classes, leaving out those that the test set lacks."""
    return _ratio(np.nansum(by_class, axis=1), (~np.isnan(by_class)).sum(axis=1))


def threshold_counts(scores: Floats, positive: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """True and false positives as the threshold falls past each distinct score, from zero."""
    order = np.argsort(-scores, kind="stable")
    last_of_tie = np.flatnonzero(np.append(np.diff(scores[order]) != 0, True))
    ordered_weights = weights[:, order]

    def running_total(counted: Bools) -> Floats:
        totals: Floats = (ordered_weights * counted[order]).cumsum(axis=1)[:, last_of_tie]
        return np.pad(totals, ((0, 0), (1, 0)))

    return running_total(positive), running_total(~positive)


def curve_areas(scores: Floats, positive: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """The area under the ROC curve, with ties counting half, and the average precision.

    Both change only at a positive sample's score, so the other samples are added up between those.
    """
    levels, places = np.unique(scores[positive], return_inverse=True)
    if not len(levels):
        return np.full(len(weights), np.nan), np.full(len(weights), np.nan)
    others = scores[~positive]
    # Even slots lie between the levels, and odd ones on them.
    slots = np.empty(len(scores), np.intp)
    slots[positive] = 2 * len(levels) + 1 + places
    slots[~positive] = np.searchsorted(levels, others) + np.searchsorted(levels, others, "right")
    totals = _slot_totals(slots, 3 * len(levels) + 1, weights)
    false, true = totals[: -len(levels)], totals[-len(levels) :]
    false_above, true_above = (own[::-1].cumsum(axis=0)[::-1] for own in (false, true))
    below = false_above[0] - false_above[1::2] + false[1::2] / 2
    precision = true_above / np.maximum(true_above + false_above[1::2], _NEARLY_ZERO)
    area = _ratio((true * below).sum(axis=0), true_above[0] * false_above[0])
    return area, _ratio((true * precision).sum(axis=0), true_above[0])


def _slot_totals(slots: Ints, count: int, weights: Floats) -> Floats:
    """(slots, weightings)."""
    keys = np.arange(len(weights))[:, None] * count + slots
    totals = np.bincount(keys.ravel(), weights.ravel(), len(weights) * count)
    return totals.reshape(-1, count).T.astype(float, copy=False)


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
    labels: Ints, prediction: Prediction, weights: Floats, positive: int | None
) -> dict[Key, Floats]:
    """Overall sensitivity, specificity and both AUCs are the positive class's, or else a mean."""
    classes = np.arange(len(prediction.probabilities))[:, None]
    in_class, called_as = labels == classes, prediction.calls == classes
    actual = weights @ in_class.T
    called = weights @ called_as.T
    hits = weights @ (in_class & called_as).T
    total = weights.sum(axis=1)
    others = total[:, None] - actual
    areas = [curve_areas(*one, weights) for one in zip(prediction.probabilities, in_class)]
    by_class = {
        "auc": np.stack([roc_area for roc_area, _ in areas], axis=1),
        "pr_auc": np.stack([average_precision for _, average_precision in areas], axis=1),
        "sensitivity": _ratio(hits, actual),
        "specificity": _ratio(others - (called - hits), others),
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
