"""The columns that its parents give a regression."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from bayestwostep.arrays import Floats, Numbers
from bayestwostep.counting.scales import Scale
from bayestwostep.networks.variables import Observations, Variable

Cells: TypeAlias = Mapping[int, Numbers]
"""By variable, its states' numbers or its normal scores. None is missing, and all broadcast."""


@dataclass(frozen=True)
class Line:
    """A measured parent's normal score."""

    parent: int
    width = 1

    def columns(self, cells: Numbers) -> list[Numbers]:
        return [cells]


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class Indicators:
    """One for each state of a categorical parent but the first."""

    parent: int
    width: int

    def columns(self, cells: Numbers) -> list[Numbers]:
        return [(cells == state).astype(float) for state in range(1, self.width + 1)]


Term: TypeAlias = Line | Amount | Indicators


def plain_terms(variables: Sequence[Variable], parents: Sequence[int]) -> tuple[Term, ...]:
    return tuple(
        Line(parent) if variables[parent].scale else Indicators(parent, variables[parent].width)
        for parent in parents
    )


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
