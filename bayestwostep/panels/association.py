"""Whether the classes differ in a row of scores: van der Waerden's test, over independent units."""

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index, Ints
from bayestwostep.data.dataset import Dataset


def by_unit(cells: Floats, data: Dataset, samples: Index = EVERY) -> tuple[Floats, Ints]:
    """The mean cells of each group in each class, (rows, units), and the label of each.

    `cells` is (rows, samples), for those `samples` of the data. Without groups, it is unchanged.
    """
    labels, classes = data.outcome.labels[samples], data.outcome.count
    if data.design.groups is None:
        return cells, labels
    keys = data.design.groups.codes[samples] * classes + labels
    order = np.argsort(keys, kind="stable")
    units, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
    means = np.add.reduceat(cells[:, order], starts, axis=1) / sizes.astype(cells.dtype)
    return means, units % classes


def association(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """Each row's statistic, which by chance is chi-squared with classes - 1 degrees."""
    means, labels = by_unit(cells, data, samples)
    (statistics,) = chi_squares(means, labels[None], data.outcome.count)
    return np.asarray(statistics)


def chi_squares(cells: Floats, labellings: Ints, classes: int) -> Floats:
    """(N - 1) times the share of the variance that lies between classes: (labellings, rows)."""
    samples = cells.shape[1]
    members = (labellings[:, None] == np.arange(classes)[:, None]).astype(cells.dtype)
    sums = (members.reshape(-1, samples) @ cells.T).reshape(len(labellings), classes, -1)
    sums = sums.astype(float)
    of_mean = sums[0].sum(axis=0) ** 2 / samples
    between = (sums**2 / np.maximum(members.sum(axis=2, keepdims=True), 1)).sum(axis=1) - of_mean
    squares = np.einsum("rs,rs->r", cells, cells)
    total = squares - of_mean
    varies = total > squares * np.finfo(cells.dtype).eps * samples  # beyond rounding error
    statistics: Floats = (samples - 1) * between / np.where(varies, total, np.inf)
    return statistics
