"""Whether two features depend on each other differently in different classes.

Codes are (features, samples), with at most LEVELS levels.
"""

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats, Ints
from bayestwostep.counting.bins import cell_keys, class_counts
from bayestwostep.counting.information import n_log_n

LEVELS = 3  # genotypes, or thirds
_FEWEST_PER_SIDE = 5  # samples on either side of a contrast, below which it is not normal
_FITTING_ROUNDS = 20  # of proportional fitting; an unfinished fit errs by far less than a nat


def freedom(classes: int) -> int:
    """The degrees of both statistics."""
    return (LEVELS - 1) ** 2 * (classes - 1)


def level_contrasts(codes: Codes, labels: Ints, classes: int) -> Floats:
    """Two uncorrelated rows of unit variance for each feature: (features, 2, samples).

    One sets the middle level against the outer ones, and the other those against each other. They
    are centred within each class, so that a feature's own link with the class drops out.
    """
    counts = class_counts(codes, LEVELS, labels, classes).sum(axis=2)
    low, middle, high = counts.T
    zero = np.zeros(len(codes))
    # Each side is weighted by the other's size, so the contrast sums to zero.
    values = np.array([[-high, zero, low, zero], [-middle, low + high, -middle, zero]])
    values[0] *= np.minimum(low, high) >= _FEWEST_PER_SIDE
    values[1] *= np.minimum(middle, low + high) >= _FEWEST_PER_SIDE
    variances = np.einsum("klf,fl->kf", values[:, :LEVELS] ** 2, counts) / codes.shape[1]
    values /= np.sqrt(np.maximum(variances, np.finfo(float).tiny))[:, None]

    keys, present = cell_keys(codes, LEVELS), (codes != MISSING)[:, None]
    rows = np.stack([table.T.astype(np.float32).take(keys) for table in values], axis=1)
    for label in range(classes):
        members = np.flatnonzero(labels == label)
        own, seen = rows[:, :, members], present[:, :, members]
        means = own.sum(axis=2, keepdims=True) / np.maximum(seen.sum(axis=2, keepdims=True), 1)
        rows[:, :, members] = (own - means) * seen
    return rows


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


def interaction_statistics(tables: Floats) -> Floats:
    """G^2 of each table against the model in which all three depend only in pairs.

    That model is found by iterative proportional fitting. G^2 is divided by Williams's correction,
    which keeps it near chi-squared where cells are few.
    """
    fitted = np.ones(tables.shape)
    margins = {axis: tables.sum(axis, keepdims=True) for axis in (1, 2, 3)}
    for _ in range(_FITTING_ROUNDS):
        for axis, margin in margins.items():
            fitted *= margin / np.maximum(fitted.sum(axis, keepdims=True), np.finfo(float).tiny)
    log_fitted = np.log(np.maximum(fitted, np.finfo(float).tiny))
    g_squared = 2 * (n_log_n(tables) - tables * log_fitted).sum(axis=(1, 2, 3))
    samples, classes = tables.sum(axis=(1, 2, 3)), tables.shape[3]
    correction = 1 + (LEVELS + 1) ** 2 * (classes + 1) / (6 * np.maximum(samples, 1))
    corrected: Floats = g_squared / correction
    return corrected
