"""A measured variable's own distribution, whatever its parents."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.counting.scales import Scale
from bayestwostep.networks.variables import Variable


@dataclass(frozen=True)
class Margin(Scale):
    """A scale that also knows how the rows lie on it. Models before version 3 have only a scale."""

    counts: tuple[int, ...]  # of the rows at the first value, between it and the next, at that...
    is_whole: bool

    @staticmethod
    def of(values: Floats, scores: Floats) -> "Margin":
        """A value that many rows share lies far from its neighbours' scores, so it is a knot."""
        scale, rising = Scale.through(values, scores), np.sort(values)
        ends = [np.searchsorted(rising, scale.values, side) for side in ("left", "right")]
        counts = np.diff(np.column_stack(ends).ravel())
        is_whole = bool((values == values.round()).all())
        return Margin(scale.values, scale.scores, tuple(counts.tolist()), is_whole)

    def quantile(self, shares: Floats) -> Floats:
        """The values that have these shares of the rows below them."""
        bounds = np.cumsum([0, *self.counts]) / sum(self.counts)
        values = np.interp(shares, bounds, np.repeat(self.values, 2))
        if not self.is_whole:
            return values
        # Rounding must not move the rows between two knots on to either.
        part = np.minimum(np.searchsorted(bounds, shares, "right"), len(self.counts)) - 1
        low, high = np.take(self.values, part // 2), np.take(self.values, (part + 1) // 2)
        whole: Floats = np.clip(values.round(), np.minimum(low + 1, high), np.maximum(high - 1, low))
        return whole


def values_of_bins(variable: Variable) -> tuple[tuple[str, float], ...]:
    """Each bin's label, with the middle of the bin. Without a scale, the outer bins have no end."""
    if variable.cuts is None:
        return ()
    if not variable.cuts:
        return ((variable.states[0], 0.0),)
    ends = variable.scale.values if variable.scale else (-np.inf, np.inf)
    middles = ((low + high) / 2 for low, high in pairwise([ends[0], *variable.cuts, ends[-1]]))
    return tuple(zip(variable.states, middles))
