"""The columns that its parents give a regression."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from bayestwostep.arrays import Floats, Numbers
from bayestwostep.counting.scales import Scale
from bayestwostep.networks.graphs import members
from bayestwostep.networks.variables import Observations, Variable
from bayestwostep.records import value_record

Cells: TypeAlias = Mapping[int, Numbers]
"""By variable, its states' numbers or its normal scores. None is missing, and all broadcast."""

# With a line, three follow a square, a hinge or a saturation. Each one more slows the search.
FEWEST_BUMPS, MOST_BUMPS = 3, 8
_OVERLAP = 1.4  # a bump's deviation, in steps between centres; narrower ones ripple
_FURTHEST_CENTRE = 2  # in standard deviations; beyond it are too few rows


def bump_count(data: Observations) -> int:
    """N^(1/5), a smoother's usual rate. With fewer, false arcs would take up the lack of fit."""
    return min(max(round(math.pow(len(data.weights), 1 / 5)), FEWEST_BUMPS), MOST_BUMPS)


@value_record
class Line:
    """A measured parent's score."""

    parent: int
    width = 1

    def columns(self, cells: Numbers) -> list[Numbers]:
        return [cells]


@value_record
class Bumps:
    """Gaussian radial basis functions of a measured parent's score, which bend its line."""

    parent: int
    width: int  # how many

    @staticmethod
    def of(data: Observations, parent: int) -> "Bumps":
        return Bumps(parent, bump_count(data))

    def columns(self, cells: Numbers) -> list[Numbers]:
        reach = min((self.width - 1) / 2, _FURTHEST_CENTRE)
        centres, step = np.linspace(-reach, reach, self.width, retstep=True)
        return [np.exp(-(((cells - centre) / step / _OVERLAP) ** 2) / 2) for centre in centres]


@value_record
class Amount:
    """A measured parent's own value, standardised as in training."""

    parent: int
    scale: Scale
    centre: float
    spread: float
    width = 1

    @staticmethod
    def of(data: Observations, parent: int) -> "Amount":
        scale = data.variables[parent].scale
        assert scale
        unit = max(map(abs, scale.values))  # so that no square overflows
        values = scale.value_of(data.scores[parent]) / unit
        return Amount(parent, scale, unit * float(values.mean()), unit * float(values.std() or 1))

    def columns(self, cells: Numbers) -> list[Numbers]:
        return [(self.scale.value_of(np.asarray(cells, float)) - self.centre) / self.spread]


@value_record
class Indicators:
    """One for each state of a categorical parent but the first."""

    parent: int
    width: int

    def columns(self, cells: Numbers) -> list[Numbers]:
        return [(cells == state).astype(float) for state in range(1, self.width + 1)]


Term: TypeAlias = Line | Bumps | Amount | Indicators


def plain_terms(variables: Sequence[Variable], parents: Sequence[int]) -> tuple[Term, ...]:
    return tuple(
        Line(parent) if variables[parent].scale else Indicators(parent, variables[parent].width)
        for parent in parents
    )


def terms_of(data: Observations, child: int, parents: int) -> tuple[Term, ...]:
    """With bumps for each of the parents whose link is one of `data.curves`."""
    bumps = (Bumps.of(data, v) for v in members(parents & data.curves.get(child, 0)))
    return *plain_terms(data.variables, members(parents)), *bumps


def _columns(terms: Sequence[Term], cells: Cells) -> Iterator[Numbers]:
    for term in terms:
        yield from term.columns(cells[term.parent])


def design_of(terms: Sequence[Term], cells: Cells, rows: int) -> Floats:
    """(columns, rows), with no constant."""
    columns = list(_columns(terms, cells))
    return np.array(columns, float).reshape(len(columns), rows)


def weighted_sum(weights: Floats, terms: Sequence[Term], cells: Cells) -> Floats:
    """w . (1, columns), in the shape of the cells.

    Column by column, since a matrix product would round a row differently in other company.
    """
    total = weights[0]
    for weight, column in zip(weights[1:], _columns(terms, cells), strict=True):
        total = total + weight * column
    return np.asarray(total)
