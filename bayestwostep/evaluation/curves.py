"""The tables behind the report's figures."""

from collections.abc import Iterator

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.metrics import Key, measure, threshold_counts
from bayestwostep.evaluation.permutations import PermutationTest
from bayestwostep.evaluation.results import Evaluation

_MOST_POINTS = 500  # of a curve: about its width in pixels
_SAMPLES_FOR_TEN_BANDS = 200  # so that a band holds 20 or so


def _one_against_rest(
    result: Evaluation, method: str
) -> Iterator[tuple[str, Floats, Bools, Floats]]:
    """Each class of interest, with its probabilities, truth and weights over all splits."""
    splits = result.pooled(method)
    labels = np.concatenate([split.labels for split in splits])
    probabilities = np.hstack([split.prediction.probabilities for split in splits])
    weights = np.concatenate([split.weights for split in splits])
    for label in range(result.outcome.count) if result.positive is None else [result.positive]:
        yield result.outcome.names[label], probabilities[label], labels == label, weights


def threshold_table(result: Evaluation) -> Columns:
    """Points of the ROC and precision-recall curves: by method, or for many classes by class."""
    methods = [method for method in result.tested if method != "majority"]
    rows = [
        (method, name, *point)
        for method in (methods if result.positive is not None else [OWN_METHOD])
        for name, probabilities, truth, weights in _one_against_rest(result, method)
        if truth.any() and not truth.all()
        for point in _threshold_points(probabilities, truth, weights)
    ]
    return columns_of("method class sensitivity false_positive_rate precision", rows)


def _threshold_points(
    probabilities: Floats, truth: Bools, weights: Floats
) -> Iterator[tuple[float, float, float]]:
    counts = weights > 0
    (true,), (false,) = threshold_counts(
        probabilities[counts], truth[counts], weights[None, counts]
    )
    sensitivity, false_positive_rate = true / true[-1], false / false[-1]
    precision = true[1:] / (true + false)[1:]
    precision = np.insert(precision, 0, precision[0])  # it is undefined before the first call
    for point in np.unique(np.linspace(0, len(true) - 1, _MOST_POINTS).astype(int)):
        yield float(sensitivity[point]), float(false_positive_rate[point]), float(precision[point])


def size_table(result: Evaluation) -> Columns:
    """Held-out performance when each method is held to a panel size."""
    metrics, rows = ("accuracy", "balanced_accuracy", "auc"), []
    for method, folds in result.tested.items():
        for size in sorted(set.intersection(*(set(fold.by_size) for fold in folds))):
            by_split = [
                measure(s.labels, s.prediction, s.weights[None], result.positive)
                for s in result.pooled(method, size)
            ]
            means = [float(np.mean([found[Key(m)] for found in by_split])) for m in metrics]
            rows.append((method, size, *means))
    return columns_of(f"method size {' '.join(metrics)}", rows)


def confusion_table(result: Evaluation) -> Columns:
    classes = result.outcome.names
    cells = np.ndenumerate(result.confusion())
    rows = ((classes[label], classes[call], float(count)) for (label, call), count in cells)
    return columns_of("class predicted samples", rows)


def calibration_table(result: Evaluation) -> Columns:
    """How often the class was right among predictions of about the same probability."""
    _, *by_class = zip(*_one_against_rest(result, OWN_METHOD))
    probabilities, truth, weights = map(np.concatenate, by_class)
    bands = 10 if len(result.ids) >= _SAMPLES_FOR_TEN_BANDS else 5
    band_of = np.minimum(probabilities * bands, bands - 1).astype(int)
    rows = []
    for band in np.unique(band_of[weights > 0]):
        inside = band_of == band
        predicted, observed = (
            float(np.average(values[inside], weights=weights[inside]))
            for values in (probabilities, truth)
        )
        rows.append((predicted, observed, int(inside.sum())))
    return columns_of("predicted observed predictions", rows)


def permutation_table(test: PermutationTest) -> Columns:
    rows = [("real", test.observed), *(("shuffled", value) for value in test.null.tolist())]
    return columns_of("labels balanced_accuracy", rows)
