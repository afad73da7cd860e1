"""Log determinants of the covariances of sets of variables, which give Gaussian likelihoods.

For columns Y and X, the least log loss of a linear model of Y on X is (N / 2) ln det Cov(Y | X),
and that determinant is det Cov(X, Y) / det Cov(X). A category has a column for each state but one.
"""

from functools import lru_cache

import numpy as np

from bayestwostep.arrays import Floats, Ints, spans_of
from bayestwostep.networks.graphs import members
from bayestwostep.networks.variables import Observations

RIDGE = 1e-6  # added to each variance, so that a copy of a column is not explained infinitely well
_BLOCK_CELLS = 1 << 22
_CACHED_CELLS = 1 << 23


def moments(data: Observations, variables: list[int]) -> tuple[Floats, Floats]:
    """The means and the covariance of these variables' columns, over complete weighted rows."""
    width, total = sum(data.variables[v].width for v in variables), max(data.rows, 1)
    sums, products = np.zeros(width), np.zeros((width, width))
    for span in spans_of(len(data.weights), max(_BLOCK_CELLS // max(width, 1), width)):
        roots = np.sqrt(data.weights[span])
        weighted = data.design(variables, span) * roots
        sums += weighted @ roots
        products += weighted @ weighted.T
    products /= total
    products -= np.outer(sums, sums / total**2)
    products[np.diag_indices(width)] += RIDGE
    return sums / total, products


class Determinants:
    def __init__(self, data: Observations) -> None:
        variables = list(range(len(data.levels)))
        _, self._covariance = moments(data, variables)
        self.widths = np.array([variable.width for variable in data.variables])
        starts = self.widths.cumsum() - self.widths
        self._columns = [range(start, start + w) for start, w in zip(starts, self.widths)]
        self._by_width: list[tuple[Ints, Ints, Floats]] = []  # variables, columns, covariances
        for width in np.unique(self.widths[self.widths > 0]):
            alike = np.flatnonzero(self.widths == width)
            columns = starts[alike, None] + np.arange(width)
            own = self._covariance[columns[:, :, None], columns[:, None]]
            self._by_width.append((alike, columns, own))
        self._are_single = bool((self.widths == 1).all())
        self._variances = self._covariance.diagonal().copy()
        self.with_each = lru_cache(_CACHED_CELLS // len(variables))(self._with_each)

    def _columns_of(self, variables: int) -> list[int]:
        return [column for variable in members(variables) for column in self._columns[variable]]

    def of(self, variables: int) -> float:
        columns = self._columns_of(variables)
        return float(np.linalg.slogdet(self._covariance[np.ix_(columns, columns)])[1])

    def _with_each(self, variables: int) -> Floats:
        """Of the set with each variable added, and last of the set alone: (variables + 1,)."""
        columns = self._columns_of(variables)
        crossed = self._covariance.take(columns, axis=0)
        factor = np.linalg.cholesky(crossed.take(columns, axis=1))
        explained = np.linalg.inv(factor) @ crossed
        found = np.zeros(len(self.widths) + 1)
        if self._are_single:
            left = self._variances - np.einsum("kc,kc->c", explained, explained)
            np.log(np.maximum(left, RIDGE), out=found[:-1])
        else:
            for alike, own_columns, covariances in self._by_width:
                own = explained[:, own_columns]
                residual = covariances - np.einsum("kva,kvb->vab", own, own)
                found[alike] = np.linalg.slogdet(residual).logabsdet
            found[members(variables)] = 0  # which may have come out infinite
        found += 2 * np.log(factor.diagonal()).sum()
        return found

    def of_all_subsets(self) -> Floats:
        """Indexed by their bits. Each variable doubles the sets, by being left out or taken in."""
        found, left = np.zeros(1), self._covariance[None]
        for width in self.widths.tolist():
            own, crossed = left[:, :width, :width], left[:, :width, width:]
            rest = left[:, width:, width:]
            found = np.concatenate([found, found + np.linalg.slogdet(own)[1]])
            left = np.concatenate([rest, rest - crossed.mT @ np.linalg.solve(own, crossed)])
        return found
