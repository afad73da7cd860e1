"""How well each feature separates the classes on its own.

`members` says which samples are in each class of each training set: (trainings, classes, samples).
"""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.panels.classifiers.discriminant import VARIANCE_FLOOR, Trainings, sums

_RELATIVE_ROUNDING = 1e-12
_RESPONSE_GRAIN = 1 / 64  # like that of the contrasts, it makes sums exact


def _class_sums(values: Floats, members: Bools | Floats) -> Floats:
    """(trainings, classes, features), from values (features, samples)."""
    return sums(members.astype(values.dtype, copy=False), values)


def separation(cells: Floats, trainings: Trainings) -> Floats:
    """The variance between equally weighted classes over that within them: (trainings, rows).

    Naive Bayes log-odds that are linear in the bin score separate the classes by this much.
    """
    if trainings.classes == 1:
        return _separation_along(cells, trainings)
    members = trainings.indicators
    sizes = members.sum(axis=2, keepdims=True)
    means = _class_sums(cells, members) / sizes
    mean_squares = _class_sums(cells * cells, members) / sizes
    variances = mean_squares - means**2
    if trainings.has_batches:
        plain_means, means = means, _class_sums(cells, trainings.averaging)
        variances += (plain_means - means) ** 2
    within = variances.mean(axis=1)
    ratio: Floats = means.var(axis=1) / (within + VARIANCE_FLOOR)
    return ratio


def _separation_along(cells: Floats, trainings: Trainings) -> Floats:
    """For a regression: a row's squared slope over its residual variance."""
    members = trainings.members.astype(cells.dtype)
    sizes = members.sum(axis=1, keepdims=True)
    responses = np.rint(trainings.indicators[:, 0] / _RESPONSE_GRAIN) * _RESPONSE_GRAIN
    slopes = sums(responses, cells) / sizes
    variances = sums(members, cells * cells) / sizes - (sums(members, cells) / sizes) ** 2
    ratio: Floats = slopes**2 / (variances - slopes**2 + VARIANCE_FLOOR)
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
