"""Whether a row of scores follows the outcome: van der Waerden's test, over independent units."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting import strata
from bayestwostep.counting.scales import standardised
from bayestwostep.counting.sums import sums
from bayestwostep.records import record


class Tests(Protocol):
    """Of each row. By chance a statistic is chi-squared, with the outcome's freedom."""

    def chi_squares(self) -> Floats:
        """(1, rows)."""

    def shuffled_chi_squares(self, count: int, rng: np.random.Generator) -> Floats:
        """(count, rows), with the outcome shuffled as the design allows."""


@record
class Units(ABC):
    """Each group's mean in each batch. Without groups, the samples themselves."""

    cells: Floats  # (rows, units), centred within any batches
    batches: Ints | None

    @abstractmethod
    def _explained(self, orders: Ints) -> tuple[Floats, Floats]:
        """The sums of squares of the outcome, (orders, rows), and of the mean, (rows,)."""

    def chi_squares(self, orders: Ints | None = None) -> Floats:
        """(N - batches) times the share of the variance within batches that the outcome explains.

        It is (orders, rows). Each order shuffles the units' outcomes within batches.
        """
        cells, units = self.cells, self.cells.shape[1]
        between, of_mean = self._explained(np.arange(units)[None] if orders is None else orders)
        freedom = units - (1 if self.batches is None else len(np.unique(self.batches)))
        squares = np.einsum("rs,rs->r", cells, cells)
        total = squares - of_mean
        varies = total > np.maximum(squares, 1) * np.finfo(cells.dtype).eps * units  # not rounding
        statistics: Floats = freedom * between / np.where(varies, total, np.inf)
        return statistics

    def shuffled_chi_squares(self, count: int, rng: np.random.Generator) -> Floats:
        in_order = np.arange(self.cells.shape[1])
        orders = [strata.shuffled_within(in_order, self.batches, rng) for _ in range(count)]
        return self.chi_squares(np.stack(orders))


@record
class ClassUnits(Units):
    labels: Ints
    classes: int

    @staticmethod
    def of(
        cells: Floats, labels: Ints, classes: int, groups: Ints | None, batches: Ints | None
    ) -> "ClassUnits":
        if groups is not None:
            pooling = Pooling.of(groups * classes + labels, batches)
            firsts, cells = pooling.firsts, pooling.means(cells)
            labels, batches = labels[firsts], None if batches is None else batches[firsts]
        if batches is None:
            return ClassUnits(cells, None, labels, classes)
        compared = strata.is_mixed(labels, batches)
        if not compared.any():
            return ClassUnits(np.zeros_like(cells), None, labels, classes)
        centred = strata.centred_within(cells[:, compared], batches[compared])
        return ClassUnits(centred, batches[compared], labels[compared], classes)

    def _explained(self, orders: Ints) -> tuple[Floats, Floats]:
        cells, units, classes = self.cells, len(self.labels), self.classes
        members = (self.labels[orders][:, None] == np.arange(classes)[:, None]).astype(cells.dtype)
        totals = sums(members, cells).astype(float)
        of_mean = totals[0].sum(axis=0) ** 2 / units
        if self.batches is None:
            sizes = np.maximum(members.sum(axis=2, keepdims=True), 1)
            return (totals**2 / sizes).sum(axis=1) - of_mean, of_mean
        table = strata.cross_table(self.labels, self.batches, classes)
        return (totals * (strata.class_precision(table) @ totals)).sum(axis=1), of_mean


@record
class ResponseUnits(Units):
    response: Floats  # (units,) with mean 0 in each batch, and variance 1

    @staticmethod
    def of(
        cells: Floats, response: Floats, groups: Ints | None, batches: Ints | None
    ) -> "ResponseUnits":
        if groups is not None:
            pooling = Pooling.of(groups, batches)
            (response,), cells = pooling.means(response[None]), pooling.means(cells)
            batches = None if batches is None else batches[pooling.firsts]
            response = standardised(response, batches)
        if batches is not None:
            cells = strata.centred_within(cells, batches)
        return ResponseUnits(cells, batches, response)

    def _explained(self, orders: Ints) -> tuple[Floats, Floats]:
        cells, units = self.cells, len(self.response)
        products = (self.response[orders].astype(cells.dtype) @ cells.T).astype(float)
        return products**2 / units, cells.sum(axis=1, dtype=float) ** 2 / units


@record
class Pooling:
    """The samples of each key in each batch, which count by their mean. Most keys have just one."""

    firsts: Ints  # (units,) a sample of each
    sizes: Ints  # (units,)
    sharing: Ints  # the samples of the units that have several, unit by unit

    @staticmethod
    def of(keys: Ints, batches: Ints | None) -> "Pooling":
        if batches is not None:
            keys = keys * (batches.max() + 1) + batches
        _, firsts, numbers, sizes = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        key_by_key = np.argsort(numbers, kind="stable")
        return Pooling(firsts, sizes, key_by_key[sizes[numbers[key_by_key]] > 1])

    def means(self, cells: Floats) -> Floats:
        """(rows, units), from (rows, samples)."""
        means = cells.take(self.firsts, axis=1)
        if len(self.sharing):
            sizes = self.sizes[self.sizes > 1]
            starts = sizes.cumsum() - sizes
            totals = np.add.reduceat(cells.take(self.sharing, axis=1), starts, axis=1)
            means[:, self.sizes > 1] = totals / sizes.astype(cells.dtype)
        return means
