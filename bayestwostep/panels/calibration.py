"""Turn scores into probabilities that hold for new samples."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints

SLOPE_RANGE = 1e-3, 4.0
_BISECTIONS = 12  # narrow that range to a fifth of a percent


def softmax(scores: Floats) -> Floats:
    """Probabilities over the classes, which are the second axis from the end."""
    powers = np.exp(scores - scores.max(axis=-2, keepdims=True))
    probabilities: Floats = powers / powers.sum(axis=-2, keepdims=True)
    return probabilities


def balanced_mean(values: Floats | Bools, labels: Ints) -> Floats:
    """The mean over classes of the mean over their samples, which are the last axis."""
    weights = 1 / np.bincount(labels)[labels]
    mean: Floats = values @ weights / weights.sum()
    return mean


def fit_slopes(scores: Floats, labels: Ints) -> Floats:
    """The b that minimises the log loss of softmax(b scores), for (sizes, classes, samples).

    As in Platt's method each class is credited with part of an error, so that b stays finite when
    every sample is right. The loss is convex, and bisection finds where its derivative is zero.
    """
    classes = scores.shape[1]
    error = 0.3 / (np.bincount(labels)[labels] + 2)
    targets = np.where(labels == np.arange(classes)[:, None], 1 - error, error / (classes - 1))
    low, high = (np.full(len(scores), np.log(end)) for end in SLOPE_RANGE)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        residuals = softmax(np.exp(middle)[:, None, None] * scores) - targets
        too_steep = balanced_mean((residuals * scores).sum(axis=1), labels) > 0
        low, high = np.where(too_steep, low, middle), np.where(too_steep, middle, high)
    slopes: Floats = np.exp((low + high) / 2)
    return slopes
