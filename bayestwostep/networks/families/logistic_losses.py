"""The logistic regressions that a search asks for. Each is fitted once, and as few as possible."""

import math
from collections.abc import Callable

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.networks.families.logistic import Logistic
from bayestwostep.networks.graphs import members, set_of
from bayestwostep.networks.variables import Observations

_FIT_WORK, _WORK_PER_CELL = 150_000, 30  # in word operations; a cell is one weight in one row


class LogisticLosses:
    def __init__(self, data: Observations) -> None:
        self._data = data
        self._widths = [variable.width for variable in data.variables]
        # A bootstrap replicate leaves a third of the rows out.
        self._rows = slice(None) if data.weights.all() else np.flatnonzero(data.weights)
        self._frequencies = data.weights[self._rows].astype(float)
        self._fits: dict[tuple[int, int], tuple[Floats, float, float]] = {}
        self.work = 0

    def log_loss(self, child: int, parents: int) -> float:
        return self._fit(child, parents)[1]

    def with_prior(self, child: int, parents: int) -> float:
        """What the fit minimises, so that one more parent can never raise it."""
        return self._fit(child, parents)[2]

    def _fit(self, child: int, parents: int) -> tuple[Floats, float, float]:
        if (child, parents) not in self._fits:
            data, rows = self._data, self._rows
            fit = Logistic.fit(
                data.design(members(parents), rows),
                data.codes[child, rows],
                data.levels[child],
                self._frequencies,
                self._start(child, parents),
            )
            loss = -fit.log_likelihood
            self._fits[child, parents] = fit.weights, loss, loss - fit.log_prior
            self.work += _FIT_WORK + _WORK_PER_CELL * fit.weights.size * len(self._frequencies)
        return self._fits[child, parents]

    def _start(self, child: int, parents: int) -> Floats | None:
        """The best fit so far that lacks one parent, with weights of zero for that one."""
        smaller = [p for p in members(parents) if (child, parents ^ 1 << p) in self._fits]
        if not smaller:
            return None
        added = min(smaller, key=lambda p: self.with_prior(child, parents ^ 1 << p))
        weights = self._fits[child, parents ^ 1 << added][0]
        place = 1 + sum(self._widths[p] for p in members(parents) if p < added)
        zeros = np.zeros((len(weights), self._widths[added]))
        return np.concatenate([weights[:, :place], zeros, weights[:, place:]], axis=1)


def contending_sets(
    required: int,
    optional: list[int],
    cost: Callable[[int], float],
    least_cost: Callable[[int, int], float],
) -> dict[int, float]:
    """The costs of some sets of parents, among them all that beat every one of their subsets.

    This is branch and bound. `least_cost(smallest, largest)` is a lower bound for the sets between
    those two. It prunes most if the strongest of the `optional` parents come first.
    """
    costs: dict[int, float] = {}
    best_within: dict[int, float] = {}

    def best_below(parents: int) -> float:
        return min((best_within.get(parents ^ 1 << p, math.inf) for p in members(parents)))

    def visit(parents: int, to_beat: float, first: int) -> None:
        costs[parents] = cost(parents)
        best_within[parents] = min(to_beat, costs[parents])
        for place in reversed(range(first, len(optional))):  # so that subsets come earlier
            grown = parents | 1 << optional[place]
            to_beat = best_below(grown)
            if least_cost(grown, grown | set_of(optional[place:])) < to_beat:
                visit(grown, to_beat, place + 1)

    visit(required, math.inf, 0)
    return costs
