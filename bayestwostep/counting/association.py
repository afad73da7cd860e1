"""Whether a row of scores follows the outcome: van der Waerden's test, over independent units."""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index, Ints
from bayestwostep.counting import strata
from bayestwostep.counting.responses import response_of, standardised
from bayestwostep.counting.scales import rank_scores
from bayestwostep.counting.significance import chi_square_tail
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes


@dataclass(frozen=True, eq=False)
class Units:
    """Each group's mean in each class and batch. Without groups, the samples themselves."""

    cells: Floats  # (rows, units)
    labels: Ints
    batches: Ints | None
    classes: int
    response: Floats | None = None  # (units,) of a graded outcome, in place of the labels

    @staticmethod
    def of(cells: Floats, data: Dataset, samples: Index = EVERY) -> "Units":
        """`cells` is (rows, samples), for those `samples` of the data."""
        outcome = data.outcome if samples is EVERY else data.outcome.subset(samples)
        labels, batches, classes = outcome.labels, data.strata_of(samples), outcome.count
        response = None if isinstance(outcome, Classes) else response_of(outcome, batches)
        if data.design.groups is not None:
            # A graded outcome's two sides are not averaged apart: a group would then count twice.
            keys = data.design.groups.codes[samples] * classes + (labels if response is None else 0)
            if batches is not None:
                keys = keys * (batches.max() + 1) + batches
            firsts, cells = _group_means(keys, cells)
            labels, batches = labels[firsts], None if batches is None else batches[firsts]
            if response is not None:
                response = standardised(_group_means(keys, response[None])[1][0], batches)
        if batches is None:
            return Units(cells, labels, None, classes, response)
        if response is not None:
            return Units(strata.centred_within(cells, batches), labels, batches, classes, response)
        compared = strata.is_mixed(labels, batches)
        if not compared.any():
            return Units(np.zeros_like(cells), labels, None, classes)
        centred = strata.centred_within(cells[:, compared], batches[compared])
        return Units(centred, labels[compared], batches[compared], classes)

    def chi_squares(self, orders: Ints | None = None) -> Floats:
        """(N - batches) times the share of the variance within batches that the outcome explains.

        It is (orders, rows). Each order shuffles the units' outcomes within batches.
        """
        cells, units = self.cells, len(self.labels)
        orders = np.arange(units)[None] if orders is None else orders
        if self.response is None:
            between, of_mean = self._between_classes(self.labels[orders])
        else:
            between = (self.response[orders].astype(cells.dtype) @ cells.T).astype(
                float
            ) ** 2 / units
            of_mean = cells.sum(axis=1, dtype=float) ** 2 / units
        freedom = units - (1 if self.batches is None else len(np.unique(self.batches)))
        squares = np.einsum("rs,rs->r", cells, cells)
        total = squares - of_mean
        varies = total > np.maximum(squares, 1) * np.finfo(cells.dtype).eps * units  # not rounding
        statistics: Floats = freedom * between / np.where(varies, total, np.inf)
        return statistics

    def _between_classes(self, labellings: Ints) -> tuple[Floats, Floats]:
        """The sums of squares of the classes, (labellings, rows), and of the mean, (rows,)."""
        cells, units, classes = self.cells, len(self.labels), self.classes
        members = (labellings[:, None] == np.arange(classes)[:, None]).astype(cells.dtype)
        sums = (members.reshape(-1, units) @ cells.T).reshape(len(labellings), classes, -1)
        sums = sums.astype(float)
        of_mean = sums[0].sum(axis=0) ** 2 / units
        if self.batches is None:
            sizes = np.maximum(members.sum(axis=2, keepdims=True), 1)
            return (sums**2 / sizes).sum(axis=1) - of_mean, of_mean
        table = strata.cross_table(self.labels, self.batches, classes)
        return (sums * (strata.class_precision(table) @ sums)).sum(axis=1), of_mean


def _group_means(keys: Ints, cells: Floats) -> tuple[Ints, Floats]:
    """A sample of each key, and the means of its cells. Most keys may have just the one."""
    _, firsts, numbers, sizes = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    means, shared = cells.take(firsts, axis=1), sizes > 1
    if shared.any():
        key_by_key = np.argsort(numbers, kind="stable")
        is_sharing = shared[numbers]
        sharing = key_by_key[is_sharing[key_by_key]]
        starts = sizes[shared].cumsum() - sizes[shared]
        totals = np.add.reduceat(cells.take(sharing, axis=1), starts, axis=1)
        means[:, shared] = totals / sizes[shared].astype(cells.dtype)
    return firsts, means


def association(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """Each row's statistic, which by chance is chi-squared with classes - 1 degrees, or one."""
    (statistics,) = Units.of(cells, data, samples).chi_squares()
    return np.asarray(statistics)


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
