"""A network with its probabilities."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from bayestwostep.arrays import MISSING, Floats
from bayestwostep.errors import DataError
from bayestwostep.networks.constraints import number_names, refuse_cycle
from bayestwostep.networks.families.fitted import Family, TableFamily
from bayestwostep.networks.families.regression import Regression
from bayestwostep.networks.graphs import Graph, members, set_of
from bayestwostep.networks.variables import Nodes, Variable
from bayestwostep.records import record

if TYPE_CHECKING:
    from bayestwostep.preparation.lags import Lags
    from bayestwostep.preparation.preparation import FittedPreparation

MOST_PROBABILITIES = 10_000_000  # 200 MB of JSON
_ROUNDING = 0.02  # how far from 1 the sum of a row that was printed to two decimals may be
_PRINTED_IN_FULL = 1e-6  # a row that sums to 1 this closely is used as written, as other tools do


@record
class Network(Nodes):
    """Each node has one family.

    A network of categories has `tables` too, for exact inference. Each has an axis for each parent,
    in rising order, and then one for the child. Models of version 2 have them over bins.
    """

    graph: Graph
    tables: tuple[Floats, ...] = ()
    fitted: tuple[Family, ...] = ()  # unless the tables are all that is known
    compelled: Graph | None = None  # the arcs whose direction is known, if that was saved
    regressions: tuple[Regression, ...] = ()  # of every variable, in models of version 2
    preparation: "FittedPreparation | None" = None  # from a raw table to the nodes' values
    lags: "Lags | None" = None  # of a dynamic network
    batches: tuple[str, ...] = ()  # the columns that it was fitted within

    @property
    def notes(self) -> list[str]:
        """How the values of its nodes differ from raw ones."""
        steps = self.preparation.transforms if self.preparation else ()
        return [
            f"Values are on the model's normalised scale: {step.description}."
            for step in steps
            if step.over
        ]

    @cached_property
    def families(self) -> tuple[Family, ...]:
        return self.fitted or tuple(
            TableFamily(tuple(members(parents)), table)
            for parents, table in zip(self.graph, self.tables, strict=True)
        )

    @property
    def can_be_redrawn(self) -> bool:
        return all(family.can_be_redrawn for family in self.families)

    def with_families(self, families: Sequence[Family], graph: Graph | None = None) -> "Network":
        return network_of(self.variables, graph or self.graph, families, self.compelled)

    @cached_property
    def log_tables(self) -> list[Floats]:
        with np.errstate(divide="ignore"):
            return [np.log(table) for table in self.tables]


def network_of(
    variables: Sequence[Variable],
    graph: Graph,
    families: Sequence[Family],
    compelled: Graph | None = None,
) -> Network:
    tables = tuple(family.table for family in families if isinstance(family, TableFamily))
    are_all = len(tables) == len(families)
    return Network(tuple(variables), graph, tables if are_all else (), tuple(families), compelled)


def refuse_large_tables(
    variables: Sequence[Variable], graph: Graph, with_bins: bool = True
) -> None:
    """Stop before allocating tables that would not fit. Only `with_bins` has every node one."""
    families = (
        [variables[v] for v in members(own | 1 << child)] for child, own in enumerate(graph)
    )
    sizes = [
        math.prod(len(member.states) for member in family)
        * (with_bins or not any(member.scale for member in family))
        for family in families
    ]
    if sum(sizes) > MOST_PROBABILITIES:
        largest = variables[sizes.index(max(sizes))].name
        raise DataError(
            f"the model would hold {sum(sizes):,} probabilities, most of them for {largest!r}; "
            f"the limit is {MOST_PROBABILITIES:,}. Give that node fewer parents."
        )


def checked_graph(
    variables: Sequence[Variable], parents: Sequence[Sequence[str]]
) -> list[list[int]]:
    """Check the nodes and arcs of a model from a file, and number each node's parents."""
    names = [variable.name for variable in variables]
    if not names or len(set(names)) < len(names):
        raise DataError("a model needs at least one variable, and each name only once.")
    for variable in variables:
        _check_variable(variable)
    flat = iter(number_names((name for listed in parents for name in listed), names, "Parents"))
    numbered = [[next(flat) for _ in listed] for listed in parents]
    refuse_cycle([set_of(listed) for listed in numbered], names, "Its arcs")
    return numbered


def checked_table(
    variables: Sequence[Variable], child: int, listed: list[int], rows: Any
) -> Floats:
    """From a row for each configuration of the `listed` parents, with the last changing fastest."""
    name = variables[child].name
    shape = [len(variables[member].states) for member in (*listed, child)]
    table = np.array(rows, float)
    if table.shape != (math.prod(shape[:-1]), shape[-1]) or len(set(listed)) < len(listed):
        raise DataError(f"the table of {name!r} does not fit its states and parents.")
    totals = table.sum(axis=1, keepdims=True)
    if not ((table >= 0).all() and (abs(totals - 1) <= _ROUNDING).all()):
        raise DataError(f"the table of {name!r} has a row that is not a probability distribution.")
    totals[abs(totals - 1) < _PRINTED_IN_FULL] = 1
    parents_in_rising_order = (*np.argsort(listed), len(listed))
    checked: Floats = (table / totals).reshape(shape).transpose(parents_in_rising_order)
    return checked


def build_network(
    variables: Sequence[Variable], parents: Sequence[Sequence[str]], tables: Sequence[Any]
) -> Network:
    """Check a model of tables from a file."""
    numbered = checked_graph(variables, parents)
    graph = [set_of(listed) for listed in numbered]
    refuse_large_tables(variables, graph)
    checked = (
        checked_table(variables, child, listed, rows)
        for child, (listed, rows) in enumerate(zip(numbered, tables, strict=True))
    )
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
