"""Whether two features depend on each other differently in different classes.

Codes are (features, samples), with at most LEVELS levels.
"""

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats, Ints, spans_of
from bayestwostep.counting.bins import cell_keys, class_counts
from bayestwostep.counting.information import n_log_n

LEVELS = 3  # genotypes, or thirds
_FEWEST_PER_SIDE = 5  # samples on either side of a contrast, below which it is not normal
_TOLERANCE = 1e-4  # of G^2, which moves a p-value by less than its printed digits
_MOST_STEPS = 200  # only a guard: beside an empty cell, each step still cuts the error by 1 / e
_RIDGE = 1e-10  # for each sample, on a Hessian that empty levels and the free mean leave singular
_HESSIAN_CELLS = 1 << 22  # that are held at once: 32 MB
# (cells of a and b, effects): one for each level of a, and for each of b but the first.
_EFFECTS = np.c_[np.eye(LEVELS).repeat(LEVELS, axis=0), np.tile(np.eye(LEVELS), (LEVELS, 1))[:, 1:]]


def freedom(classes: int) -> int:
    """The degrees of both statistics."""
    return (LEVELS - 1) ** 2 * (classes - 1)


def level_contrasts(codes: Codes, labels: Ints, classes: int) -> Floats:
    """Two uncorrelated rows of unit variance for each feature: (features, 2, samples).

    One sets the middle level against the outer ones, and the other those against each other. They
    are centred within each class, so that a feature's own link with the class drops out.
    """
    by_class = class_counts(codes, LEVELS, labels, classes)
    counts = by_class.sum(axis=2)
    low, middle, high = counts.T
    zero = np.zeros(len(codes))
    # Each side is weighted by the other's size, so the contrast sums to zero.
    values = np.array([[-high, zero, low], [-middle, low + high, -middle]])
    values[0] *= np.minimum(low, high) >= _FEWEST_PER_SIDE
    values[1] *= np.minimum(middle, low + high) >= _FEWEST_PER_SIDE
    variances = np.einsum("klf,fl->kf", values**2, counts) / codes.shape[1]
    values /= np.sqrt(np.maximum(variances, np.finfo(float).tiny))[:, None]

    means = np.einsum("klf,flc->kcf", values, by_class) / np.maximum(by_class.sum(axis=1).T, 1)
    centred = np.zeros((2, classes, len(codes), LEVELS + 1), np.float32)  # 0 for a missing cell
    centred[..., :LEVELS] = values.mT[:, None] - means[..., None]
    keys = cell_keys(codes, LEVELS)
    keys += labels * centred[0, 0].size
    return np.stack([table.take(keys) for table in centred], axis=1)


def screen_pairs(first: Floats, second: Floats, spans: list[slice]) -> Floats:
    """A quick chi-squared for every pair, from contrasts whose samples are sorted by class.

    It is sum_c S_c^2 / N_c - (sum_c S_c)^2 / N, added over the four products of contrasts, where
    S_c sums a product over class c. Returns (first features, second features).
    """
    samples = first.shape[2]
    left, right = first.reshape(-1, samples), second.reshape(-1, samples)
    sizes = [span.stop - span.start for span in spans]
    if len(sizes) == 2:  # then it is the square of one weighted sum, which is three times as quick
        signs = np.repeat([1 / sizes[0], -1 / sizes[1]], sizes)
        weights = (signs * np.sqrt(sizes[0] * sizes[1] / samples)).astype(np.float32)
        squares = (left * weights) @ right.T
        squares *= squares
    else:
        squares = -((left @ right.T) ** 2) / samples
        for span, size in zip(spans, sizes):
            squares += (left[:, span] @ right[:, span].T) ** 2 / size
    by_first = squares[0::2] + squares[1::2]
    statistics: Floats = by_first[:, 0::2] + by_first[:, 1::2]
    return statistics


def pair_tables(first: Codes, second: Codes, labels: Ints, classes: int) -> Floats:
    """N(a, b, class) for each row of `first` with that of `second`: (pairs, a, b, classes)."""
    complete = (first != MISSING) & (second != MISSING)
    joint = np.where(complete, first * np.uint8(LEVELS) + second, np.uint8(MISSING))
    return class_counts(joint, LEVELS**2, labels, classes).reshape(-1, LEVELS, LEVELS, classes)


def interaction_statistics(tables: Floats, threshold: float = 0) -> Floats:
    """G^2 of each table against the model in which all three depend only in pairs.

    G^2 is divided by Williams's correction, which keeps it near chi-squared where cells are few.
    A fit stops once it is below `threshold`, so such a result is only an upper bound.
    """
    samples, classes = tables.sum(axis=(1, 2, 3)), tables.shape[3]
    correction = 1 + (LEVELS + 1) ** 2 * (classes + 1) / (6 * np.maximum(samples, 1))
    counts, g_squared = tables.reshape(-1, LEVELS**2, classes), np.empty(len(tables))
    at_once = max(_HESSIAN_CELLS // (_EFFECTS.shape[1] * classes) ** 2, 1)
    for span in spans_of(len(tables), at_once):
        g_squared[span] = _least_deviances(counts[span], threshold * correction[span])
    corrected: Floats = g_squared / correction
    return corrected


def _least_deviances(counts: Floats, low_enough: Floats) -> Floats:
    """That model is a logistic regression of the class on a and b, fitted by Newton's method.

    Proportional fitting would take thousands of rounds where a and b are nearly copies. Counts are
    (tables, cells of a and b, classes). A step that fits worse is tried again at half the length.
    """
    log_odds = np.log(counts.sum(axis=1, keepdims=True) + 1 / 2).repeat(LEVELS**2, axis=1)
    deviances, lengths = _deviances(counts, log_odds), np.ones(len(counts))
    going = np.flatnonzero(deviances > low_enough)
    for _ in range(_MOST_STEPS):
        if not len(going):
            break
        steps, expected_gains = _newton_steps(counts[going], log_odds[going])
        tried = log_odds[going] + lengths[going, None, None] * steps
        of_tried = _deviances(counts[going], tried)
        is_better = of_tried < deviances[going]
        log_odds[going[is_better]] = tried[is_better]
        deviances[going[is_better]] = of_tried[is_better]
        lengths[going] = np.where(is_better, 1, lengths[going] / 2)
        going = going[(expected_gains > _TOLERANCE) & (deviances[going] > low_enough[going])]
    return deviances


def _log_shares(log_odds: Floats) -> Floats:
    below_best = log_odds - log_odds.max(axis=2, keepdims=True)
    log_shares: Floats = below_best - np.log(np.exp(below_best).sum(axis=2, keepdims=True))
    return log_shares


def _deviances(counts: Floats, log_odds: Floats) -> Floats:
    of_cells = (n_log_n(counts) - counts * _log_shares(log_odds)).sum(axis=2)
    deviances: Floats = 2 * (of_cells - n_log_n(counts.sum(axis=2))).sum(axis=1)
    return deviances


def _newton_steps(counts: Floats, log_odds: Floats) -> tuple[Floats, Floats]:
    """The change in the log odds, and the fall in the deviance that it promises."""
    (tables, cells, classes), effects = counts.shape, _EFFECTS.shape[1]
    totals, shares = counts.sum(axis=2, keepdims=True), np.exp(_log_shares(log_odds))
    gradients = (_EFFECTS.T @ (counts - totals * shares)).reshape(tables, -1, 1)
    covariances = (totals * shares)[..., None] * (np.eye(classes) - shares[:, :, None])
    products = (_EFFECTS[:, :, None] * _EFFECTS[:, None]).reshape(cells, -1)
    blocks = products.T @ covariances.reshape(tables, cells, -1)
    hessians = blocks.reshape(tables, effects, effects, classes, classes).swapaxes(2, 3)
    hessians = hessians.reshape(tables, effects * classes, -1)
    hessians += _RIDGE * totals.sum(axis=1, keepdims=True) * np.eye(effects * classes)
    changes = np.linalg.solve(hessians, gradients)
    gains = (changes * gradients).sum(axis=(1, 2))
    return _EFFECTS @ changes.reshape(tables, effects, classes), gains
