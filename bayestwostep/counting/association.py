"""Whether the classes differ in a row of scores: van der Waerden's test, over independent units."""

from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index, Ints
from bayestwostep.counting import strata
from bayestwostep.counting.significance import chi_square_tail
from bayestwostep.data.dataset import Dataset

_EXACT_SCORES = 1000  # in each tail, which leave an error under 0.0001


@dataclass(frozen=True)
class Units:
    """Each group's mean in each class and batch. Without groups, the samples themselves."""

    cells: Floats  # (rows, units)
    labels: Ints
    batches: Ints | None

    @staticmethod
    def of(cells: Floats, data: Dataset, samples: Index = EVERY) -> "Units":
        """`cells` is (rows, samples), for those `samples` of the data."""
        labels, batches = data.outcome.labels[samples], data.strata_of(samples)
        if data.design.groups is not None:
            keys = data.design.groups.codes[samples] * data.outcome.count + labels
            if batches is not None:
                keys = keys * (batches.max() + 1) + batches
            order = np.argsort(keys, kind="stable")
            _, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
            cells = np.add.reduceat(cells[:, order], starts, axis=1) / sizes.astype(cells.dtype)
            labels = labels[order[starts]]
            batches = None if batches is None else batches[order[starts]]
        if batches is None:
            return Units(cells, labels, None)
        compared = strata.is_mixed(labels, batches)
        if not compared.any():
            return Units(np.zeros_like(cells), labels, None)
        centred = strata.centred_within(cells[:, compared], batches[compared])
        return Units(centred, labels[compared], batches[compared])

    def chi_squares(self, labellings: Ints, classes: int) -> Floats:
        """(N - batches) times the share of the variance within batches that lies between classes.

        It is (labellings, rows). Each labelling is the labels, or a shuffle of them within batches.
        """
        cells, units = self.cells, len(self.labels)
        members = (labellings[:, None] == np.arange(classes)[:, None]).astype(cells.dtype)
        sums = (members.reshape(-1, units) @ cells.T).reshape(len(labellings), classes, -1)
        sums = sums.astype(float)
        of_mean = sums[0].sum(axis=0) ** 2 / units
        if self.batches is None:
            sizes = np.maximum(members.sum(axis=2, keepdims=True), 1)
            between, freedom = (sums**2 / sizes).sum(axis=1) - of_mean, units - 1
        else:
            table = strata.cross_table(self.labels, self.batches, classes)
            between = (sums * (strata.class_precision(table) @ sums)).sum(axis=1)
            freedom = units - int(table.any(axis=1).sum())
        squares = np.einsum("rs,rs->r", cells, cells)
        total = squares - of_mean
        varies = total > np.maximum(squares, 1) * np.finfo(cells.dtype).eps * units  # not rounding
        statistics: Floats = freedom * between / np.where(varies, total, np.inf)
        return statistics


def association(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """Each row's statistic, which by chance is chi-squared with classes - 1 degrees."""
    units = Units.of(cells, data, samples)
    (statistics,) = units.chi_squares(units.labels[None], data.outcome.count)
    return np.asarray(statistics)


def rank_scores(values: Floats) -> Floats:
    """The normal score of each value's rank, with ties averaged: (samples,)."""
    _, numbers, sizes = np.unique(values, return_inverse=True, return_counts=True)
    of_distinct: Floats = _scores_of_half_ranks(len(values)).take(2 * sizes.cumsum() - sizes)
    return of_distinct.take(numbers)


@lru_cache(maxsize=64)
def _scores_of_half_ranks(count: int) -> Floats:
    """The normal quantile of j / 2N for each j; exact in the tails, and interpolated between."""
    steps = np.arange(2 * count)
    knots = np.unique(np.geomspace(1, count, _EXACT_SCORES).round())
    lower = np.array([NormalDist().inv_cdf(knot / (2 * count)) for knot in knots.tolist()])
    scores: Floats = np.interp(
        steps, np.r_[knots, 2 * count - knots[::-1]], np.r_[lower, -lower[::-1]]
    )
    return scores


def p_value_of(values: Floats, data: Dataset) -> float:
    """That the classes differ in one quantity, (samples,), with no value missing."""
    statistic = association(rank_scores(values)[None], data)
    return float(chi_square_tail(statistic, data.outcome.count - 1)[0])


def p_value_of_levels(codes: Ints, data: Dataset) -> float:
    """The same for categories, by Pearson's test on one sample of each group, class and level."""
    labels = data.outcome.labels
    _, firsts = np.unique(np.c_[data.units, labels, codes], axis=0, return_index=True)
    batches = data.strata_of(firsts)
    if batches is None:
        batches = np.zeros(len(firsts), int)
    statistic, freedom = 0.0, 0
    for batch in np.unique(batches):
        inside = firsts[batches == batch]
        table = strata.cross_table(labels[inside], codes[inside])
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(inside)
        statistic += float(((table - expected) ** 2 / expected).sum())
        freedom += (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(chi_square_tail(np.array([statistic]), freedom)[0]) if freedom else 1.0
