"""A network with its probabilities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from bayestwostep.arrays import MISSING, Floats
from bayestwostep.errors import DataError
from bayestwostep.networks.constraints import number_names, refuse_cycle
from bayestwostep.networks.families.regression import Regression
from bayestwostep.networks.graphs import Graph, members, set_of
from bayestwostep.networks.variables import Nodes, Variable

MOST_PROBABILITIES = 10_000_000  # 200 MB of JSON
_ROUNDING = 0.02  # how far from 1 the sum of a row that was printed to two decimals may be
_PRINTED_IN_FULL = 1e-6  # a row that sums to 1 this closely is used as written, as other tools do


@dataclass(frozen=True, eq=False)
class Network(Nodes):
    """Each table has an axis for each parent, in rising order, and then one for the child."""

    graph: Graph
    tables: tuple[Floats, ...]
    regressions: tuple[Regression, ...] = ()  # of every variable, if any is measured
    compelled: Graph | None = None  # the arcs whose direction is known, if that was saved

    @cached_property
    def log_tables(self) -> list[Floats]:
        with np.errstate(divide="ignore"):
            return [np.log(table) for table in self.tables]


def refuse_large_tables(variables: Sequence[Variable], graph: Graph) -> None:
    """Stop before allocating tables that would not fit."""
    sizes = [
        math.prod(len(variables[member].states) for member in members(parents | 1 << child))
        for child, parents in enumerate(graph)
    ]
    if sum(sizes) > MOST_PROBABILITIES:
        largest = variables[sizes.index(max(sizes))].name
        raise DataError(
            f"the model would hold {sum(sizes):,} probabilities, most of them for {largest!r}; "
            f"the limit is {MOST_PROBABILITIES:,}. Give that node fewer parents."
        )


def build_network(
    variables: Sequence[Variable], parents: Sequence[Sequence[str]], tables: Sequence[Any]
) -> Network:
    """Check a model from a file. A table has a row per configuration, last parent fastest."""
    names = [variable.name for variable in variables]
    if not names or len(set(names)) < len(names):
        raise DataError("a model needs at least one variable, and each name only once.")
    for variable in variables:
        _check_variable(variable)
    flat = iter(number_names((name for listed in parents for name in listed), names, "Parents"))
    numbered = [[next(flat) for _ in listed] for listed in parents]
    graph = [set_of(listed) for listed in numbered]
    refuse_cycle(graph, names, "Its arcs")
    refuse_large_tables(variables, graph)

    checked = []
    for variable, listed, rows in zip(variables, numbered, tables, strict=True):
        shape = [*(len(variables[parent].states) for parent in listed), len(variable.states)]
        table = np.array(rows, float)
        if table.shape != (math.prod(shape[:-1]), shape[-1]) or len(set(listed)) < len(listed):
            raise DataError(f"the table of {variable.name!r} does not fit its states and parents.")
        totals = table.sum(axis=1, keepdims=True)
        if not ((table >= 0).all() and (abs(totals - 1) <= _ROUNDING).all()):
            raise DataError(f"the table of {variable.name!r} has a row that is no distribution.")
        totals[abs(totals - 1) < _PRINTED_IN_FULL] = 1
        parents_in_rising_order = (*np.argsort(listed), len(listed))
        checked.append((table / totals).reshape(shape).transpose(parents_in_rising_order))
    return Network(tuple(variables), graph, tuple(checked))


def _rises(numbers: Sequence[float]) -> bool:
    return all(low < high for low, high in pairwise([-math.inf, *numbers, math.inf]))


def _check_variable(variable: Variable) -> None:
    name, states, cuts = variable.name, variable.states, variable.cuts
    if not all(isinstance(text, str) for text in (name, *states, *(variable.alleles or ()))):
        raise DataError(f"the name and states of {name!r} must be text.")
    if not 0 < len(set(states)) == len(states) <= MISSING:
        raise DataError(f"{name!r} must have 1 to {MISSING} distinct states.")
    if (scale := variable.scale) and not (
        cuts
        and len(scale.values) == len(scale.scores) > 1
        and all(map(_rises, (scale.values, scale.scores)))
    ):
        raise DataError(f"the scale of {name!r} must rise, and it needs cuts.")
    if cuts is not None and not (len(cuts) == len(states) - 1 and _rises(cuts)):
        raise DataError(f"the cuts of {name!r} must rise, and be one fewer than its states.")
