"""How well each feature separates the classes on its own.

`members` says which samples are in each class of each training set: (trainings, classes, samples).
"""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.sums import sums
from bayestwostep.panels.classifiers.discriminant import VARIANCE_FLOOR, Trainings

_RELATIVE_ROUNDING = 1e-12
_RESPONSE_GRAIN = 1 / 64  # like that of the contrasts, it makes sums exact


def _class_sums(values: Floats, members: Bools | Floats) -> Floats:
    """(trainings, classes, features), from values (features, samples)."""
    return sums(members.astype(values.dtype, copy=False), values)


def separation_weights(trainings: Trainings) -> Floats:
    """The sums that a separation is made from: (trainings, sums, samples).

    They are over each class, and then any that allow for batches. A regression has the sum over
    its training set, and that with the response.
    """
    if trainings.classes == 1:
        responses = np.rint(trainings.indicators / _RESPONSE_GRAIN) * _RESPONSE_GRAIN
        return np.hstack([trainings.members[:, None], responses])
    if trainings.has_batches:
        return np.hstack([trainings.indicators, trainings.averaging])
    return trainings.indicators


def separation(cells: Floats, trainings: Trainings, weights: Floats | None = None) -> Floats:
    """The variance between equally weighted classes over that within them: (trainings, rows).

    Naive Bayes log-odds that are linear in the bin score separate the classes by this much. For a
    regression, it is a row's squared slope over its residual variance.
    """
    weights = separation_weights(trainings) if weights is None else weights
    squares = sums(weights[:, : trainings.classes], cells * cells)
    return separation_of_sums(sums(weights, cells), squares, weights, trainings)


def separation_of_sums(
    totals: Floats, squares: Floats, weights: Floats, trainings: Trainings
) -> Floats:
    """From the sums of the cells and of their squares, (trainings, sums, rows)."""
    classes = trainings.classes
    sizes = weights[:, :classes].sum(axis=2, keepdims=True)
    means = totals[:, :classes] / sizes
    variances = squares[:, :classes] / sizes - means**2
    if classes == 1:
        between = (totals[:, 1] / sizes[:, 0]) ** 2
        within = variances[:, 0] - between
    else:
        if trainings.has_batches:
            plain_means, means = means, totals[:, classes:]
            variances += (plain_means - means) ** 2
        between, within = means.var(axis=1), variances.mean(axis=1)
    ratio: Floats = between / (within + VARIANCE_FLOOR)
    return ratio


def fisher_ratio(values: Floats, members: Bools) -> Floats:
    """sum_c N_c (mean_c - mean)^2 / sum_c N_c variance_c, of the values: (trainings, features)."""
    present = np.isfinite(values)
    least = np.fmin.reduce(np.where(present, values, np.nan), axis=1, keepdims=True)
    shifted = np.where(present, values - least.astype(float), 0)  # for precision
    sizes = _class_sums(present.astype(float), members)
    totals = _class_sums(shifted, members)
    squares = _class_sums(shifted**2, members).sum(axis=1)
    explained = (totals**2 / np.maximum(sizes, 1)).sum(axis=1)
    between = explained - totals.sum(axis=1) ** 2 / np.maximum(sizes.sum(axis=1), 1)
    within = np.maximum(squares - explained, _RELATIVE_ROUNDING * squares + np.finfo(float).tiny)
    ratio: Floats = np.maximum(between / within, 0)
    return ratio.astype(np.float32)  # so that rounding error breaks no tie


def accuracy_alone(counts: Floats, level_counts: Ints, class_sizes: Ints) -> Floats:
    """The training accuracy of argmax_c P(c) P(a | c), with add-one smoothing: (features,).

    counts is N(a, c), (features, bins, classes). A missing cell is given the commonest class.
    """
    present = counts.sum(axis=1)
    smoothed_totals = present + np.maximum(level_counts, 1)[:, None]
    # One division of whole numbers, so that equal fractions tie, and the first class wins.
    joint = (counts + 1) * (class_sizes + 1) / smoothed_totals[:, None]
    calls = joint.argmax(axis=2, keepdims=True)
    right = np.take_along_axis(counts, calls, axis=2).sum(axis=(1, 2))
    right_by_default = (class_sizes - present)[:, class_sizes.argmax()]
    accuracy: Floats = (right + right_by_default) / class_sizes.sum()
    return accuracy
