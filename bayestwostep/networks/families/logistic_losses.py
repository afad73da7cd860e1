"""The logistic regressions that a search asks for. Each is fitted once, and as few as possible."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import Codes, Floats
from bayestwostep.networks.families.logistic import Logistic, fit_likeliest
from bayestwostep.networks.families.terms import Amount, design_of
from bayestwostep.networks.graphs import members, set_of
from bayestwostep.networks.variables import Observations

_FIT_WORK, _WORK_PER_CELL = 250_000, 50  # in word operations; a cell is one weight in one row


class _Fitted(NamedTuple):
    start: Floats  # for families with one more parent
    log_loss: float
    with_prior: float


class LogisticLosses:
    def __init__(self, data: Observations) -> None:
        self._data = data
        self._widths = [variable.width for variable in data.variables]
        # A bootstrap replicate leaves a third of the rows out.
        self._rows = slice(None) if data.weights.all() else np.flatnonzero(data.weights)
        self._frequencies = data.weights[self._rows].astype(float)
        self._fits: dict[tuple[int, int], _Fitted] = {}
        self._amounts = cache(self._amounts_of)
        self.work = 0

    def log_loss(self, child: int, parents: int) -> float:
        return self._fit(child, parents).log_loss

    def with_prior(self, child: int, parents: int) -> float:
        """What the fit minimises."""
        return self._fit(child, parents).with_prior

    def least_losses(self, child: int, everyone: int) -> Callable[[int], float]:
        """No subset of some parents does better than all their scores and amounts together."""
        columns, amounts = self._columns(everyone)
        owners = [parent for parent in members(everyone) for _ in range(self._widths[parent])]
        owners += [owners[place] for place in amounts]
        columns = np.vstack([columns, *amounts.values()])
        latest = np.zeros((self._widths[child], 1 + len(owners)))

        @cache
        def least_loss(parents: int) -> float:
            kept = np.array([True, *(bool(parents >> owner & 1) for owner in owners)])
            fit = Logistic.fit(columns[kept[1:]], *self._states(child), latest[:, kept])
            latest[:, kept] = fit.weights
            return -fit.log_likelihood - fit.log_prior

        return least_loss

    def _amounts_of(self, parent: int) -> Floats:
        data = self._data
        column: Floats = design_of([Amount.of(data, parent)], data.cells, len(data.weights))[0]
        return column[self._rows]

    def _place(self, parent: int, parents: int) -> int:
        """Of its first column, among those of the parents."""
        return sum(self._widths[other] for other in members(parents & (1 << parent) - 1))

    def _columns(self, parents: int) -> tuple[Floats, dict[int, Floats]]:
        """The design, and by their places in it the measured parents' own values."""
        measured = (parent for parent in members(parents) if parent in self._data.scores)
        amounts = {self._place(parent, parents): self._amounts(parent) for parent in measured}
        return self._data.design(members(parents), self._rows), amounts

    def _states(self, child: int) -> tuple[Codes, int, Floats]:
        return self._data.codes[child, self._rows], self._data.levels[child], self._frequencies

    def _fit(self, child: int, parents: int) -> _Fitted:
        if (child, parents) not in self._fits:
            start = self._start(child, parents)
            columns, amounts = self._columns(parents)
            choice = fit_likeliest(columns, amounts, *self._states(child), start)
            weights = choice.plain_weights
            self._fits[child, parents] = _Fitted(weights, -choice.fit.log_likelihood, choice.loss)
            self.work += _FIT_WORK + _WORK_PER_CELL * weights.size * len(self._frequencies)
        return self._fits[child, parents]

    def _start(self, child: int, parents: int) -> Floats | None:
        """The best fit so far that lacks one parent, with weights of zero for that one."""
        smaller = [p for p in members(parents) if (child, parents ^ 1 << p) in self._fits]
        if not smaller:
            return None
        added = min(smaller, key=lambda p: self.with_prior(child, parents ^ 1 << p))
        weights = self._fits[child, parents ^ 1 << added].start
        place = 1 + self._place(added, parents)
        zeros = np.zeros((len(weights), self._widths[added]))
        return np.concatenate([weights[:, :place], zeros, weights[:, place:]], axis=1)


def contending_sets(
    required: int,
    optional: list[int],
    cost: Callable[[int], float],
    penalty: Callable[[int], float],
    least_loss: Callable[[int], float],
) -> dict[int, float]:
    """The costs of some sets of parents, among them all that beat every one of their subsets.

    This is branch and bound. The `penalty` rises with a set, and `least_loss` is a bound for all of
    a set's subsets. It prunes most if the strongest of the `optional` parents come first.
    """
    costs: dict[int, float] = {}
    best_within: dict[int, float] = {}

    def best_below(parents: int) -> float:
        return min(best_within.get(parents ^ 1 << p, math.inf) for p in members(parents))

    def visit(parents: int, to_beat: float, first: int) -> None:
        costs[parents] = cost(parents)
        best_within[parents] = min(to_beat, costs[parents])
        penalties = [penalty(parents | 1 << parent) for parent in optional[first:]]
        bounds = []
        for place in range(first, len(optional)):
            if (least_penalty := min(penalties[place - first :])) == math.inf:
                break
            loss = least_loss(parents | set_of(optional[place:]))
            if loss + least_penalty >= best_within[parents]:
                break
            bounds.append((place, loss + penalties[place - first]))
        for place, bound in reversed(bounds):  # so that subsets come earlier
            grown = parents | 1 << optional[place]
            if bound < (to_beat := best_below(grown)):
                visit(grown, to_beat, place + 1)

    visit(required, math.inf, 0)
    return costs
